"""Carrying a study's own network files to the pods, in a field of the form."""

import base64
import json
import os
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

from lesionseg.errors import UserError
from lesionseg.kubeflow.values import texts_in

# A pod gets its parameters in one argument, which Linux limits to 128 KB, and the first step
# hands these to three others.
_LIMIT = 24_000


def packed(values: object) -> str:
    """The files that settings name by a relative path. An absolute one must be in the pod.

    They are encoded, so that Kubeflow takes nothing in them for a placeholder of its own.
    """
    names = {text for _, _, text in texts_in(values) if text.endswith(".py")}
    # Latin-1 stands for the bytes themselves, whatever the file's encoding.
    sources = {
        name: _inside(name).read_bytes().decode("latin-1")
        for name in sorted(names)
        if os.path.isfile(name) and not os.path.isabs(name)
    }
    text = base64.b64encode(zlib.compress(json.dumps(sources).encode())).decode()
    if len(text) > _LIMIT:
        raise UserError(
            f"{', '.join(sources)}: {len(text):,} bytes when compressed, and a form holds "
            f"{_LIMIT:,}. Put the network in the image or on a volume, and give its absolute path."
        )
    return text if sources else ""


@contextmanager
def unpacked(text: str) -> Iterator[None]:
    """Work in a folder where the files have the names that the settings know them by."""
    if not text:
        yield
        return
    try:
        sources = dict(json.loads(zlib.decompress(base64.b64decode(text))))
    except (ValueError, TypeError, zlib.error):
        raise UserError("networks: leave this field as `lesionseg kubeflow` filled it.") from None
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, source in sources.items():
            _inside(name).parent.mkdir(parents=True, exist_ok=True)
            _inside(name).write_bytes(source.encode("latin-1"))
        yield


def _inside(name: str) -> Path:
    if Path(name).is_absolute() or ".." in Path(name).parts:
        raise UserError(f"{name} lies outside the study, so it cannot go to a pod. Move it inside.")
    return Path(name)
