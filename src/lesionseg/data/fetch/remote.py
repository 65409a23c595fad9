"""Files behind an https:// or s3:// address, read from any offset."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import PurePosixPath
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

import boto3
import botocore
import botocore.config
import botocore.exceptions
import botocore.session
import requests
import urllib3

from lesionseg.data import names
from lesionseg.errors import UserError
from lesionseg.system.secrets import shown, with_tokens

Result = TypeVar("Result")

CONNECTIONS = 8
_CHUNK = 1 << 16
_TIMEOUT_SECONDS = 30
_WAITS = (0.2, 0.5, 1, 3, 10)


class Interrupted(Exception):
    """A failure that another try may get past."""


@dataclass(frozen=True)
class RemoteFile:
    address: str  # without its query, which may be a credential
    name: str
    size: int | None
    version: str
    # Takes the offset that is wanted. Gives the offset that the server starts at, and the bytes.
    read: Callable[[int], tuple[int, Iterator[bytes]]]


def with_retries(
    attempt: Callable[[], Result], address: str, reached: Callable[[], int] = int
) -> Result:
    """Try until several attempts in a row have got no further than the best before them."""
    waits, furthest = iter(_WAITS), reached()
    while True:
        try:
            return attempt()
        except Interrupted as error:
            if reached() > furthest:
                waits, furthest = iter(_WAITS), reached()
            if (wait := next(waits, None)) is None:
                raise UserError(
                    f"{address} could not be read ({error}). Check the address and the network, "
                    "then run again: downloads resume."
                ) from None
            time.sleep(wait)


def list_remote(address: str, children: list[str]) -> list[RemoteFile]:
    """The named `children` of an address, or else the file there, or all below an S3 prefix."""
    if children:
        base = urlsplit(address)
        below = [
            base._replace(path=f"{base.path.rstrip('/')}/{name}").geturl() for name in children
        ]
        return [file for child in below for file in list_remote(child, [])]
    describe = _list_s3 if address.startswith("s3://") else _list_http
    return with_retries(partial(describe, address), shown(address))


@contextmanager
def _plain_errors(address: str) -> Iterator[None]:
    """Sort the libraries' failures into those worth another try, and the user's to fix."""
    try:
        yield
    except botocore.exceptions.ClientError as error:
        raise _for_status(error.response["ResponseMetadata"]["HTTPStatusCode"], address) from None
    except (
        requests.exceptions.SSLError,
        botocore.exceptions.SSLError,
    ):
        raise UserError(f"{shown(address)}: its TLS certificate could not be verified.") from None
    except (
        requests.RequestException,
        urllib3.exceptions.HTTPError,
        botocore.exceptions.ConnectionError,
        botocore.exceptions.HTTPClientError,
        botocore.exceptions.IncompleteReadError,
    ) as error:
        raise Interrupted(type(error).__name__) from None
    except botocore.exceptions.BotoCoreError as error:
        raise UserError(f"{address}: {error}. Check the address and your AWS settings.") from None


def _for_status(status: int, address: str) -> Exception:
    if status >= 500 or status in (408, 429):
        return Interrupted(f"HTTP {status}")
    advice = {
        401: "It needs credentials.",
        403: "It is not there, or it needs other credentials.",
        404: "It is not there. Check the address.",
        412: "It changed during the download. Run again.",
    }
    return UserError(f"{shown(address)} answered HTTP {status}. {advice.get(status, '')}")


def _get(address: str, headers: dict[str, str]) -> requests.Response:
    with _plain_errors(address):
        headers = headers | {"Accept-Encoding": "identity"}
        response = requests.get(
            with_tokens(address), headers=headers, stream=True, timeout=_TIMEOUT_SECONDS
        )
    if response.ok and "html" not in response.headers.get("Content-Type", ""):
        return response
    response.close()
    if not response.ok:
        raise _for_status(response.status_code, address)
    raise UserError(
        f"{shown(address)} is a web page, not an archive. Give the file's direct address, "
        "or download it in a browser and give its path."
    )


def _chunks(address: str, body: Any) -> Iterator[bytes]:
    with _plain_errors(address), closing(body):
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
            raise _for_status(412, address)
        # A server that ignores Range answers 200 and starts again.
        return offset if response.status_code == 206 else 0, _chunks(address, response.raw)

    name = PurePosixPath(unquote(urlsplit(address).path)).name or "download"
    return [RemoteFile(shown(address), name, int(length) if length else None, version, read)]


@cache
def _s3_client(access: str, endpoint: str | None) -> Any:
    session = botocore.session.get_session()
    if access == "local":
        session.get_component("credential_provider").remove("iam-role")
    signed = access != "public" and session.get_credentials() is not None
    config = botocore.config.Config(
        signature_version=None if signed else botocore.UNSIGNED,
        max_pool_connections=CONNECTIONS,
        connect_timeout=_TIMEOUT_SECONDS,
        read_timeout=_TIMEOUT_SECONDS,
        retries={"total_max_attempts": 1},  # with_retries does it, and also resumes
    )
    return boto3.Session(botocore_session=session).client(
        "s3", endpoint_url=endpoint, config=config
    )


def _list_s3(address: str) -> list[RemoteFile]:
    bucket, _, key = address.removeprefix("s3://").partition("/")
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    if bucket == "isic-archive":
        endpoint = os.environ.get("LESIONSEG_PUBLIC_S3_URL") or endpoint
        return _list_objects(_s3_client("public", endpoint), bucket, key)
    try:
        return _list_objects(_s3_client("local", endpoint), bucket, key)
    except UserError:
        # Only now is the cloud's metadata service asked whether this machine has a role.
        return _list_objects(_s3_client("role", endpoint), bucket, key)


def _list_objects(client: Any, bucket: str, key: str) -> list[RemoteFile]:
    def remote(key: str, name: str, size: int, version: str) -> RemoteFile:
        address = f"s3://{bucket}/{key}"

        def read(offset: int) -> tuple[int, Iterator[bytes]]:
            with _plain_errors(address):
                wanted = {"Range": f"bytes={offset}-"} if offset else {}
                reply = client.get_object(Bucket=bucket, Key=key, IfMatch=version, **wanted)
            return offset if "ContentRange" in reply else 0, _chunks(address, reply["Body"])

        return RemoteFile(address, name, size, version, read)

    with _plain_errors(f"s3://{bucket}/{key}"):
        if names.is_archive(PurePosixPath(key)):
            head = client.head_object(Bucket=bucket, Key=key)
            return [remote(key, PurePosixPath(key).name, head["ContentLength"], head["ETag"])]
        prefix = f"{key.rstrip('/')}/" if key else ""
        pages = client.get_paginator("list_objects_v2").paginate(Bucket=bucket, Prefix=prefix)
        objects = [item for page in pages for item in page.get("Contents", [])]
    # Litter includes '..', so no key leads out of the download folder.
    files = [
        remote(item["Key"], name, item["Size"], item["ETag"])
        for item in objects
        if (name := item["Key"].removeprefix(prefix).lstrip("/"))
        and not name.endswith("/")
        and not any(map(names.is_litter, name.split("/")))
    ]
    if not files:
        raise UserError(
            f"s3://{bucket}/{prefix} holds no files. Give an archive, or a dataset's folder."
        )
    return files
