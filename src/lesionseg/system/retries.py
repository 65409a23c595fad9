"""Which failures of a web or S3 server are worth another try, and trying again."""

import time
from collections.abc import Callable

from lesionseg.errors import UserError
from lesionseg.system.secrets import shown

CONNECTIONS = 8
TIMEOUT_SECONDS = 30
_WAITS = (0.2, 0.5, 1, 3, 10)
_ADVICE = {
    401: "It needs credentials.",
    403: "It is not there, or it needs other credentials.",
    404: "It is not there. Check the address.",
    412: "It changed during the download. Run again.",
}


class Interrupted(Exception):
    """A failure that another try may get past."""


class Refused(UserError):
    """The server's answer, which another try would not change."""


def for_status(status: int, address: str, code: str = "") -> Exception:
    if status >= 500 or status in (408, 429):
        return Interrupted(f"HTTP {status}")
    answer = f"{status} {code}".strip()
    return Refused(f"{shown(address)} answered HTTP {answer}. {_ADVICE.get(status, '')}")


def with_retries[Result](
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
                    f"{address} could not be reached ({error}). Check the address and the "
                    "network, then run again: downloads resume."
                ) from None
            time.sleep(wait)
