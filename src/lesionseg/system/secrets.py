"""Keeping secrets out of addresses, because dvc.lock, MLflow and Kubeflow record every setting."""

import os
import re
from urllib.parse import parse_qsl, urlsplit

from lesionseg.errors import UserError

# No other variable is read, so that an address cannot send a pod's credentials elsewhere.
_VARIABLE = re.compile(r"\$(LESIONSEG_TOKEN\w*)")
_SECRET_NAME = re.compile("token|sig|secret|key|auth|pass|pwd|credential", re.IGNORECASE)
_LONGEST_PLAIN_VALUE = 15


def secret_in(address: str) -> str | None:
    """What kind of secret the address seems to hold, in words that do not give it away."""
    parts = urlsplit(address)
    # A database has a user's name there. A web server takes it as a token.
    if parts.password or (parts.username and parts.scheme in ("http", "https", "s3")):
        return "a password"
    for name, value in parse_qsl(_VARIABLE.sub("", parts.query), keep_blank_values=True):
        is_long = max(len(name), len(value)) > _LONGEST_PLAIN_VALUE
        if (value and _SECRET_NAME.search(name)) or (is_long and parts.scheme.startswith("http")):
            return "a token"
    return None


def with_tokens(address: str) -> str:
    """The address to request, with each $LESIONSEG_TOKEN in its query filled in."""

    def value(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise UserError(f"{shown(address)} needs the environment variable {variable[1]}.")
        return os.environ[variable[1]]

    start, mark, query = address.partition("?")
    return start + mark + _VARIABLE.sub(value, query)


def shown(address: str) -> str:
    """Without the parts that may be secret."""
    return re.sub(r"//[^/]*@", "//", address.partition("?")[0], count=1)
