"""A copy of a study's lasting state under an S3 prefix, for steps whose disk does not last.

boto3 moves the bytes. s3fs could copy whole folders, but it is a second client with its own rules
for endpoints and credentials, and it downloads in place, where a kill leaves half a file.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from lesionseg.errors import UserError
from lesionseg.system.files import exclusive, hash_json, staged_file
from lesionseg.system.terminal import say

if TYPE_CHECKING:  # boto3 is slow to import, and most studies are local
    from lesionseg.system.s3 import Bucket


class Mirror:
    """Paths are files or folders below `root`. Without a prefix, nothing is copied."""

    def __init__(self, root: Path, prefix: str | None) -> None:
        self._root, self._prefix = root, prefix
        self._uploader = ThreadPoolExecutor(1)
        self._upload: Future[None] | None = None

    @cached_property
    def _bucket(self) -> "Bucket":
        from lesionseg.system.s3 import Bucket

        return Bucket(str(self._prefix))

    def _key(self, path: Path) -> str:
        return f"{self._bucket.key.strip('/')}/{path.relative_to(self._root).as_posix()}".strip("/")

    def _keys(self, path: Path) -> list[str]:
        if not self._prefix:
            return []
        start = self._key(path)
        keys = (item["Key"] for item in self._bucket.objects(start))
        return [k for k in keys if f"{k}/".startswith(f"{start}/") and ".." not in k.split("/")]

    def restore(self, path: Path) -> None:
        for key in self._keys(path):
            _download(self._bucket, key, path / key.removeprefix(self._key(path)).lstrip("/"))

    def keep(self, *paths: Path) -> None:
        """Upload in the order given. A file appears whole or not at all."""

        def upload(file: Path) -> None:
            # By handle, because the next checkpoint may replace it meanwhile.
            with file.open("rb") as content:
                self._bucket.client.upload_fileobj(content, self._bucket.name, self._key(file))

        for path in paths if self._prefix else ():
            for file in filter(Path.is_file, [path, *sorted(path.rglob("*"))]):
                self._bucket.ask(upload, file)

    def keep_soon(self, path: Path) -> None:
        """Upload in the background, unless the last upload is still going. It never raises."""

        def upload() -> None:
            try:
                self.keep(path)
            except UserError as error:
                say(f"{error}\nTraining goes on, and the next checkpoint will be tried.")

        if self._prefix and (self._upload is None or self._upload.done()):
            self._upload = self._uploader.submit(upload)

    def forget(self, path: Path) -> None:
        """Delete a file, here and there."""
        if self._upload:
            self._upload.result()
        for key in self._keys(path):
            self._bucket.ask(self._bucket.client.delete_object, Bucket=self._bucket.name, Key=key)
        path.unlink(missing_ok=True)


def fetch_file(address: str, cache: Path) -> Path:
    """A local copy of the object at an s3:// address, fetched again whenever that changes."""
    from lesionseg.system import s3

    def fetch(bucket: s3.Bucket) -> Path:
        head = bucket.ask(bucket.client.head_object, Bucket=bucket.name, Key=bucket.key)
        file = cache / hash_json([address, head["ETag"]])[:16] / Path(bucket.key).name
        if not file.exists():
            with exclusive(file, wait=True):
                _download(bucket, bucket.key, file)
        return file

    return s3.read(address, fetch)


def _download(bucket: "Bucket", key: str, file: Path) -> None:
    with staged_file(file) as partial:
        bucket.ask(bucket.client.download_file, bucket.name, key, str(partial))
