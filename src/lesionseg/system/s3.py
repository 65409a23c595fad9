"""The one S3 client, for datasets, weights and a study's state alike."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import boto3
import botocore.config
import botocore.session
import urllib3
from botocore import exceptions

from lesionseg.errors import UserError
from lesionseg.system.retries import (
    CONNECTIONS,
    TIMEOUT_SECONDS,
    Interrupted,
    Refused,
    for_status,
    with_retries,
)

_PUBLISHERS = {"isic-archive": "us-east-1"}  # public buckets, and their regions


class Bucket:
    """The bucket of an s3:// address. `key` is the rest of the address."""

    def __init__(self, address: str, *, ask_for_role: bool = True) -> None:
        self.address = address
        self.name, _, self.key = address.removeprefix("s3://").partition("/")
        is_public = self.name in _PUBLISHERS
        with self.plain_errors():
            session = botocore.session.get_session()
            if not ask_for_role:
                session.get_component("credential_provider").remove("iam-role")
            signed = not is_public and session.get_credentials() is not None
            config = botocore.config.Config(
                signature_version=None if signed else botocore.UNSIGNED,
                max_pool_connections=CONNECTIONS,
                connect_timeout=TIMEOUT_SECONDS,
                read_timeout=TIMEOUT_SECONDS,
                retries={"mode": "standard"},
                # AWS_ENDPOINT_URL and the region describe the user's own S3, not a publisher's.
                ignore_configured_endpoint_urls=is_public or None,
                region_name=_PUBLISHERS.get(self.name),
            )
            mirror = os.environ.get("LESIONSEG_PUBLIC_S3_URL") if is_public else None
            self.client = boto3.Session(botocore_session=session).client(
                "s3", endpoint_url=mirror or None, config=config
            )

    def ask[Result](
        self, request: Callable[..., Result], *arguments: object, **named: object
    ) -> Result:
        """Make a request of `client`, with retries and plain errors."""
        attempt = self.plain_errors()(partial(request, *arguments, **named))
        return with_retries(attempt, self.address)

    def objects(self, prefix: str) -> list[Any]:
        pages = self.client.get_paginator("list_objects_v2")
        found = self.ask(lambda: list(pages.paginate(Bucket=self.name, Prefix=prefix)))
        items = (item for page in found for item in page.get("Contents", []))
        return [item for item in items if not item["Key"].endswith("/")]

    @contextmanager
    def plain_errors(self) -> Iterator[None]:
        """Sort the library's failures into those worth another try, and the user's to fix."""
        try:
            yield
        except exceptions.ClientError as error:
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            code = error.response["Error"].get("Code", "").strip("0123456789")
            raise for_status(status, self.address, code) from None
        except exceptions.SSLError:
            raise UserError(f"{self.address}: its TLS certificate could not be verified.") from None
        except (
            urllib3.exceptions.HTTPError,
            exceptions.ConnectionError,
            exceptions.HTTPClientError,
            exceptions.IncompleteReadError,
            boto3.exceptions.RetriesExceededError,
        ) as error:
            raise Interrupted(type(error).__name__) from None
        except (exceptions.BotoCoreError, ValueError) as error:
            raise UserError(f"{self.address}: {error}. Check your AWS settings.") from None


def read[Result](address: str, reader: Callable[[Bucket], Result]) -> Result:
    """The bucket may be public, so only a refusal has us ask the cloud for this machine's role."""
    try:
        return reader(Bucket(address, ask_for_role=False))
    except Refused:
        return reader(Bucket(address))
