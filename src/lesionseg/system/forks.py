"""Work on thousands of small files in processes, since it is mostly Python and holds the GIL."""

import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from lesionseg.errors import UserError
from lesionseg.system.parallel import map_files
from lesionseg.system.process import core_count
from lesionseg.system.terminal import progress

LEAST_ITEMS = 400  # below this, forking costs more than it saves
_BATCH = 24
_MOST_WORKERS = 8
# Work that needs more falls to the parent, so that its one budget covers all large pictures.
_WORKER_BYTES = 96 << 20


def map_small_files[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], label: str, problems: list[str]
) -> Iterator[tuple[Item, Result]]:
    """As `map_files`, for work that can be done twice and whose results are small."""
    workers = min(core_count(), _MOST_WORKERS)
    # Elsewhere than on Linux, the system's libraries do not survive a fork.
    if sys.platform != "linux" or workers == 1 or len(items) < LEAST_ITEMS:
        yield from map_files(work, items, label, problems)
        return
    batches = [items[start : start + _BATCH] for start in range(0, len(items), _BATCH)]
    context = multiprocessing.get_context("fork")
    readers: list[Connection] = []
    with ExitStack() as stack:
        for number in range(workers):
            reader, writer = context.Pipe(duplex=False)
            readers.append(stack.enter_context(reader))
            share = (work, batches[number::workers], writer, readers)
            process = context.Process(target=_serve, args=share)
            process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
            writer.close()
        bar = stack.enter_context(progress())
        for number, batch in enumerate(bar.track(batches, description=label)):
            try:
                results = readers[number % workers].recv()
            except (EOFError, OSError):  # a worker that died is not worth the whole run
                results = [None] * len(batch)
            for item, done in zip(batch, results, strict=True):
                try:
                    result = done[0] if done else work(item)
                except UserError as error:
                    problems.append(str(error))
                else:
                    yield item, result


def _serve(
    work: Callable[[Any], object],
    batches: list[Sequence[Any]],
    writer: Connection,
    readers: list[Connection],
) -> None:
    """Whatever fails here is tried again by the parent, which reports it."""
    import resource  # not on Windows

    with suppress(OSError, ValueError):  # a lower limit may be in force
        held = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_DATA, (held + _WORKER_BYTES,) * 2)
    gc.freeze()  # searching the parent's objects would copy their pages
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for reader in readers:  # so that the pipe breaks, and this ends, if the parent is killed
        reader.close()

    def attempt(item: object) -> tuple[object] | None:
        try:
            return (work(item),)
        except Exception:
            return None

    with suppress(BrokenPipeError):
        for batch in batches:
            writer.send(list(map(attempt, batch)))
    os._exit(0)
