"""Downloads that run in parallel, retry, and resume after a kill."""

import shutil
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from rich.progress import DownloadColumn, TransferSpeedColumn

from lesionseg.data.fetch.remote import RemoteFile
from lesionseg.errors import UserError
from lesionseg.system.files import hash_json, require_space
from lesionseg.system.retries import CONNECTIONS, Interrupted, with_retries
from lesionseg.system.terminal import progress, say


class _Download:
    def __init__(self, remote: RemoteFile, folder: Path) -> None:
        self.remote = remote
        self.target = folder / remote.name
        # Named after the remote version, so that bytes of two versions are never joined.
        self.notes = folder / ".transfers" / hash_json(remote.name)[:16]
        self.partial = self.notes / f"{hash_json([remote.size, remote.version])[:16]}.partial"
        self.done = self.partial.with_suffix(".done")

    def is_done(self) -> bool:
        return self.done.exists() and self.target.exists()

    def received(self) -> int:
        return self.partial.stat().st_size if self.partial.exists() else 0

    def run(self, on_bytes: Callable[[int], None]) -> None:
        if not self.partial.exists():
            shutil.rmtree(self.notes, ignore_errors=True)
            self.notes.mkdir(parents=True)
            self.partial.touch()
        with_retries(lambda: self._continue(on_bytes), self.remote.address, self.received)
        self.target.parent.mkdir(parents=True, exist_ok=True)
        self.partial.replace(self.target)
        self.done.touch()

    def _continue(self, on_bytes: Callable[[int], None]) -> None:
        size, offset = self.remote.size, self.received()
        if offset == size:
            return
        start, chunks = self.remote.read(offset if size and offset < size else 0)
        on_bytes(start - offset)
        with self.partial.open("r+b") as file:
            file.truncate(file.seek(start))
            for chunk in chunks:
                on_bytes(file.write(chunk))
                file.flush()
        if size is not None and self.received() != size:
            raise Interrupted(f"received {self.received():,} of {size:,} bytes")


def download(files: list[RemoteFile], folder: Path) -> None:
    """Bring `folder` up to date with `files`. The caller keeps other processes out of it."""
    pending = [job for file in files if not (job := _Download(file, folder)).is_done()]
    if not pending:
        return
    folder.mkdir(parents=True, exist_ok=True)
    remaining = sum(max(0, (job.remote.size or 0) - job.received()) for job in pending)
    require_space(folder, remaining, "The download")
    say(f"Downloading {len(pending)} files, {remaining / 1e6:,.0f} MB, to {folder}")

    stopping = threading.Event()
    with (
        progress(DownloadColumn(), TransferSpeedColumn()) as bar,
        ThreadPoolExecutor(CONNECTIONS) as pool,
    ):
        task = bar.add_task("Downloading", total=remaining or None)

        def on_bytes(count: int) -> None:
            if stopping.is_set():
                raise UserError("stopped")
            bar.advance(task, count)

        try:
            for future in as_completed([pool.submit(job.run, on_bytes) for job in pending]):
                future.result()
        finally:  # after a failure or Ctrl-C, do not wait for gigabytes to arrive
            stopping.set()
            pool.shutdown(cancel_futures=True)
