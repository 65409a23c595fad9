"""Work on many files with every core. Decoders and hashes release the GIL, so threads do."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from lesionseg.errors import UserError
from lesionseg.system.process import core_count
from lesionseg.system.terminal import progress


def map_files[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], label: str, problems: list[str]
) -> Iterator[tuple[Item, Result]]:
    """Yield each item with its result, in order and with few held in memory.

    An item that raises a UserError is left out, and its message is added to `problems`.
    """
    workers = min(core_count(), 16)  # each may hold a full-size photograph
    ahead = 8 * workers
    with ThreadPoolExecutor(workers) as pool, progress() as bar:
        pending: deque[Future[Result]] = deque(pool.submit(work, item) for item in items[:ahead])
        for index, item in enumerate(bar.track(items, description=label)):
            if index + ahead < len(items):
                pending.append(pool.submit(work, items[index + ahead]))
            try:
                yield item, pending.popleft().result()
            except UserError as error:
                problems.append(str(error))
