"""Files behind an https:// or s3:// address, read from any offset."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote, urlsplit

import requests
import urllib3

from lesionseg.data import names
from lesionseg.errors import UserError
from lesionseg.system import s3
from lesionseg.system.retries import TIMEOUT_SECONDS, Interrupted, for_status, with_retries
from lesionseg.system.secrets import shown, with_tokens

_CHUNK = 1 << 16


@dataclass(frozen=True)
class RemoteFile:
    address: str  # without its query, which may be a credential
    name: str
    size: int | None
    version: str
    # Takes the offset that is wanted. Gives the offset that the server starts at, and the bytes.
    read: Callable[[int], tuple[int, Iterator[bytes]]]


def list_remote(address: str, children: list[str]) -> list[RemoteFile]:
    """The named `children` of an address, or else the file there, or all below an S3 prefix."""
    if children:
        base = urlsplit(address)
        below = [
            base._replace(path=f"{base.path.rstrip('/')}/{name}").geturl() for name in children
        ]
        return [file for child in below for file in list_remote(child, [])]
    if address.startswith("s3://"):
        return s3.read(address, _list_s3)
    return with_retries(partial(_list_http, address), shown(address))


@contextmanager
def _plain_errors(address: str) -> Iterator[None]:
    try:
        yield
    except requests.exceptions.SSLError:
        raise UserError(f"{shown(address)}: its TLS certificate could not be verified.") from None
    except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
        raise Interrupted(type(error).__name__) from None


def _get(address: str, headers: dict[str, str]) -> requests.Response:
    with _plain_errors(address):
        # Some hosts, Dataverse among them, refuse the User-Agent of a bare Python script.
        headers = headers | {"Accept-Encoding": "identity", "User-Agent": "lesionseg"}
        response = requests.get(
            with_tokens(address), headers=headers, stream=True, timeout=TIMEOUT_SECONDS
        )
    if response.ok and "html" not in response.headers.get("Content-Type", ""):
        return response
    response.close()
    if not response.ok:
        raise for_status(response.status_code, address)
    raise UserError(
        f"{shown(address)} is a web page, not an archive. Give the file's direct address, "
        "or download it in a browser and give its path."
    )


def _chunks(body: Any, plain_errors: AbstractContextManager[None]) -> Iterator[bytes]:
    with plain_errors, closing(body):
        yield from iter(partial(body.read, _CHUNK), b"")


def _http_version(response: requests.Response) -> str:
    return response.headers.get("ETag") or response.headers.get("Last-Modified") or ""


def _list_http(address: str) -> list[RemoteFile]:
    with _get(address, {}) as first:  # many servers refuse HEAD, and the body is never read
        version, length = _http_version(first), first.headers.get("Content-Length")

    def read(offset: int) -> tuple[int, Iterator[bytes]]:
        response = _get(address, {"Range": f"bytes={offset}-"} if offset else {})
        if _http_version(response) not in (version, ""):
            response.close()
            raise for_status(412, address)
        # A server that ignores Range answers 200 and starts again.
        start = offset if response.status_code == 206 else 0
        return start, _chunks(response.raw, _plain_errors(address))

    name = PurePosixPath(unquote(urlsplit(address).path)).name or "download"
    return [RemoteFile(shown(address), name, int(length) if length else None, version, read)]


def _list_s3(bucket: s3.Bucket) -> list[RemoteFile]:
    def remote(key: str, name: str, size: int, version: str) -> RemoteFile:
        def read(offset: int) -> tuple[int, Iterator[bytes]]:
            wanted = {"Range": f"bytes={offset}-"} if offset else {}
            with bucket.plain_errors():
                reply = client.get_object(Bucket=bucket.name, Key=key, IfMatch=version, **wanted)
            start = offset if "ContentRange" in reply else 0
            return start, _chunks(reply["Body"], bucket.plain_errors())

        return RemoteFile(f"s3://{bucket.name}/{key}", name, size, version, read)

    client, key = bucket.client, bucket.key
    if names.is_archive(PurePosixPath(key)):
        head = bucket.ask(client.head_object, Bucket=bucket.name, Key=key)
        return [remote(key, PurePosixPath(key).name, head["ContentLength"], head["ETag"])]
    prefix = f"{key.rstrip('/')}/" if key else ""
    # Litter includes '..', so no key leads out of the download folder.
    files = [
        remote(item["Key"], name, item["Size"], item["ETag"])
        for item in bucket.objects(prefix)
        if (name := item["Key"].removeprefix(prefix).lstrip("/"))
        and not any(map(names.is_litter, name.split("/")))
    ]
    if not files:
        raise UserError(f"{bucket.address} holds no files. Give an archive, or a dataset's folder.")
    return files
