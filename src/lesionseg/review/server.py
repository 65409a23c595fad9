"""The review page's server. It answers only its own page, on this machine."""

import json
import secrets
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from lesionseg.errors import UserError
from lesionseg.records import Record
from lesionseg.review.session import Decision, Session

_PAGE = Path(__file__).parent / "page"
_MOST_BYTES = 8 << 20  # of a decision, whose strokes take kilobytes
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",  # no photograph stays in the browser's folder
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Server:
    """Listens from the moment that it is made, and answers once it runs."""

    def __init__(self, session: Session, port: int = 0) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise UserError(f"Port {port}: {error.strerror}. Choose another --port.") from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._session, self._token = session, secrets.token_urlsafe(24)
        self._ticket: str | None = secrets.token_urlsafe(24)
        root = f"http://127.0.0.1:{self._socket.getsockname()[1]}"
        self.address = f"{root}/{self._token}/"
        # Other users can read a browser's command line, so the address that goes there works once.
        self.invitation = f"{root}/{self._ticket}"
        config = uvicorn.Config(
            self._app(),
            log_config=None,
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
        )
        self._uvicorn = uvicorn.Server(config)

    def run(self) -> None:
        """Until Ctrl-C, or `stop`."""
        try:
            self._uvicorn.run([self._socket])
        finally:
            self._session.close()

    def stop(self) -> None:
        self._uvicorn.should_exit = True

    async def _guard(self, request: Request, answer: RequestResponseEndpoint) -> Response:
        host, first = request.headers.get("host", ""), request.scope["path"][1:].partition("/")[0]
        name, _, port = host.partition(":")  # any port, since ssh may forward another
        from_elsewhere = request.headers.get("origin", f"http://{host}") != f"http://{host}" or (
            request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
            and request.headers.get("sec-fetch-dest") != "document"
        )
        if name not in ("127.0.0.1", "localhost") or port.strip("0123456789") or from_elsewhere:
            response: Response = PlainTextResponse("Only the review page may ask this.", 403)
        elif _matches(first, self._token):
            response = await answer(request)
        elif self._ticket and _matches(first, self._ticket):
            self._ticket, response = None, RedirectResponse(f"/{self._token}/")
        else:
            response = PlainTextResponse("Open the address that `lesionseg review` printed.", 403)
        response.headers.update(_HEADERS)
        return response

    def _app(self) -> Starlette:
        session = self._session

        def picture(request: Request) -> Response:
            content = session.picture(request.path_params["id"], "sharp" in request.query_params)
            return Response(content, media_type="image/jpeg")

        async def decide(request: Request) -> Response:
            if int(request.headers.get("content-length", _MOST_BYTES)) >= _MOST_BYTES:
                return PlainTextResponse(f"A decision is under {_MOST_BYTES:,} bytes.", 413)
            decision = Decision.model_validate_json(await request.body())
            return _json(
                await run_in_threadpool(session.decide, request.path_params["id"], decision)
            )

        routes = [
            Route("/queue", lambda _: _json(session.queue())),
            Route("/outlines/{id:int}", lambda got: _json(session.detail(got.path_params["id"]))),
            Route("/pictures/{id:int}", picture),
            Route("/decisions/{id:int}", decide, methods=["POST"]),
            Mount("/", StaticFiles(directory=_PAGE, html=True)),
        ]
        return Starlette(
            routes=[Mount(f"/{self._token}", routes=routes)],
            middleware=[Middleware(BaseHTTPMiddleware, self._guard)],
            exception_handlers={
                UserError: _refusal(409),
                OSError: _refusal(507),
                ValidationError: lambda *_: PlainTextResponse("That is not a decision.", 400),
            },
        )


def _matches(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _json(record: Record) -> Response:
    # Pydantic's own JSON refuses a file's name that is not UTF-8.
    return Response(json.dumps(record.model_dump()), media_type="application/json")


def _refusal(status: int) -> Callable[[Request, Exception], Response]:
    return lambda _, error: PlainTextResponse(str(error).encode(errors="replace"), status)
