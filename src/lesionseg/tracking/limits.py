"""Limits for MLflow's scoring server, which reads any request whole and repeats a bad one back."""

import asyncio
import json
import re
import sys
from collections.abc import Awaitable, Callable, MutableMapping
from http import HTTPStatus
from typing import Any

from lesionseg.data.decode.memory import return_freed_memory

MAX_REQUEST = 100_000_000  # bytes
MAX_IMAGES = 256
MAX_REQUEST_PIXELS = 1_000_000_000  # bounds the time, and the size of the masks
# Parsing makes about ten copies of a bad request, so fewer bytes are parsed at once than may wait.
_MOST_PARSED, _MOST_WAITING = MAX_REQUEST, 5 * MAX_REQUEST
_LONGEST_MESSAGE = 500

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]


def is_starting_server() -> bool:
    server = sys.modules.get("mlflow.pyfunc.scoring_server.app")
    return server is not None and not hasattr(server, "app")


def limit_next_server() -> None:
    """`mlflow models serve` has no setting or hook for this. It makes its app after the model."""
    import fastapi

    plain = fastapi.FastAPI

    def limited(**options: Any) -> fastapi.FastAPI:
        fastapi.FastAPI = plain  # type: ignore[misc]
        app = plain(**options)
        app.add_middleware(Limits)
        return app

    fastapi.FastAPI = limited  # type: ignore[assignment,misc]


class _Refusal(Exception):
    """Its arguments are a status and a message."""


_TOO_LARGE = (
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
    f"A request may hold {MAX_REQUEST // 10**6} MB and {MAX_IMAGES} images. Send less at a time.",
)


class Limits:
    """ASGI middleware."""

    def __init__(self, app: App) -> None:
        self._app = app
        self._waiting = self._parsed = 0
        self._first_in_line, self._room = asyncio.Lock(), asyncio.Event()

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST":
            return await self._app(scope, receive, send)
        body = bytearray()
        try:
            try:
                await self._read(dict(scope["headers"]), receive, body)
                await self._answer(scope, body, receive, send)
            finally:  # before a refusal is sent, or the other uploads would be refused too
                self._waiting -= len(body)
                body.clear()
        except _Refusal as refusal:
            await _refuse(send, *refusal.args)

    async def _read(self, headers: dict[bytes, bytes], receive: Receive, body: bytearray) -> None:
        if int(headers.get(b"content-length", 0)) > MAX_REQUEST:
            raise _Refusal(*_TOO_LARGE)
        # A small Parquet file can unpack to any size, and CSV cannot hold bytes.
        if not headers.get(b"content-type", b"").startswith(b"application/json"):
            raise _Refusal(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Send JSON, as application/json.")
        more = True
        while more:
            message = await receive()
            chunk, more = message.get("body", b""), message.get("more_body", False)
            body += chunk
            self._waiting += len(chunk)
            if len(body) > MAX_REQUEST:
                raise _Refusal(*_TOO_LARGE)
            if self._waiting > _MOST_WAITING:
                raise _Refusal(HTTPStatus.SERVICE_UNAVAILABLE, "The server is busy. Try again.")

    async def _answer(self, scope: Message, body: bytearray, receive: Receive, send: Send) -> None:
        # One character beyond Latin-1 makes Python keep all of a string in up to four bytes each.
        size = len(body) * (4 if not body.isascii() or re.search(rb"\\u(?!00)", body) else 1)
        # Base64 has none of these, and each makes an object or a row of MLflow's table.
        if size > MAX_REQUEST or sum(map(body.count, b",[{")) > 3 * MAX_IMAGES + 32:
            raise _Refusal(*_TOO_LARGE)
        unread, status = True, HTTPStatus.OK

        async def replay() -> Message:
            nonlocal unread
            if not unread:
                return await receive()
            unread = False
            return {"type": "http.request", "body": bytes(body)}

        async def shorten(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            if status < HTTPStatus.BAD_REQUEST:
                await send(message)
            elif "body" in message:
                await _refuse(send, status, _cause(message["body"]))

        async with self._first_in_line:
            while self._parsed + size > _MOST_PARSED:
                self._room.clear()
                await self._room.wait()
            self._parsed += size
        try:
            await self._app(scope, replay, shorten)
        finally:
            if size > _MOST_PARSED // 16:
                return_freed_memory()
            self._parsed -= size
            self._room.set()


def _cause(answer: bytes) -> str:
    """What MLflow found wrong, without the request that it quotes."""
    try:
        text = json.loads(answer)["message"]
    except (ValueError, KeyError):
        text = answer.decode(errors="replace")
    text = text.rpartition("\nError: ")[2].partition("\nInput: ")[0]
    half = _LONGEST_MESSAGE // 2
    return text if len(text) <= _LONGEST_MESSAGE else f"{text[:half]} ... {text[-half:]}"


async def _refuse(send: Send, status: int, message: str) -> None:
    code = "INVALID_PARAMETER_VALUE" if status == 400 else HTTPStatus(status).name
    body = json.dumps({"error_code": code, "message": message}).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": int(status), "headers": headers})
    await send({"type": "http.response.body", "body": body})
