"""A copy of a study's lasting state under an S3 prefix, for steps whose disk does not last."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from lesionseg.errors import UserError
from lesionseg.system.files import exclusive, hash_json, staged_file
from lesionseg.system.terminal import say


class Mirror:
    """Paths are files or folders below `root`. Without a prefix, nothing is copied."""

    def __init__(self, root: Path, prefix: str | None) -> None:
        self._root, self._prefix = root, prefix
        self._uploader = ThreadPoolExecutor(1)
        self._upload: Future[None] | None = None

    @cached_property
    def _bucket(self) -> Any:
        return _locate(str(self._prefix))[0]

    def _key(self, path: Path) -> str:
        start = str(self._prefix).removeprefix("s3://").partition("/")[2].strip("/")
        return f"{start}/{path.relative_to(self._root).as_posix()}".lstrip("/")

    def _objects(self, path: Path) -> dict[Path, Any]:
        key = self._key(path)
        return {
            path / item.key.removeprefix(key).lstrip("/"): item
            for item in self._bucket.objects.filter(Prefix=key)
            if (item.key == key or item.key.startswith(f"{key}/"))
            and not item.key.endswith("/")
            and ".." not in item.key.split("/")
        }

    def restore(self, path: Path) -> None:
        if self._prefix:
            with _plain_errors(self._prefix):
                for file, item in self._objects(path).items():
                    with staged_file(file) as partial:
                        self._bucket.download_file(item.key, str(partial))

    def keep(self, *paths: Path) -> None:
        """Upload in the order given. A file appears whole or not at all."""
        if self._prefix:
            with _plain_errors(self._prefix):
                for path in paths:
                    for file in sorted(path.rglob("*")) if path.is_dir() else [path]:
                        if file.is_file():
                            # By handle, because the next checkpoint may replace it meanwhile.
                            with file.open("rb") as content:
                                self._bucket.upload_fileobj(content, self._key(file))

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
        if self._prefix:
            with _plain_errors(self._prefix):
                for item in self._objects(path).values():
                    item.delete()
        path.unlink(missing_ok=True)


def fetch_file(address: str, cache: Path) -> Path:
    """A local copy of the object at an s3:// address, fetched again whenever that changes."""
    with _plain_errors(address):
        bucket, key = _locate(address)
        item = bucket.Object(key)
        file = cache / hash_json([address, item.e_tag])[:16] / Path(key).name
        if not file.exists():
            with exclusive(file, wait=True), staged_file(file) as partial:
                item.download_file(str(partial))
    return file


def _locate(address: str) -> tuple[Any, str]:
    import boto3  # slow to import, and most studies are local

    bucket, _, key = address.removeprefix("s3://").partition("/")
    return boto3.resource("s3").Bucket(bucket), key


@contextmanager
def _plain_errors(address: str) -> Iterator[None]:
    from boto3.exceptions import Boto3Error
    from botocore.exceptions import BotoCoreError, ClientError

    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        raise UserError(f"{address}: {error}. Check the address and the AWS settings.") from None
