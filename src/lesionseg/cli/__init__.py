"""The command line. A module of this folder that has an `app` adds its commands.

Each command imports what it needs, so that the others start quickly.
"""

import pkgutil
import signal
import sys
from importlib import import_module

import typer

from lesionseg.errors import UserError
from lesionseg.system.process import collect_garbage_less

app = typer.Typer(
    help="Outline skin lesions in dermoscopy images. Research software, not a medical device.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _module in pkgutil.iter_modules(__path__):
    if _commands := getattr(import_module(f"{__name__}.{_module.name}"), "app", None):
        app.add_typer(_commands)


def main() -> None:
    collect_garbage_less()
    try:
        app()
    except (UserError, OSError) as error:  # the system's own messages name the file and the cause
        sys.exit(f"Error: {error}")
    except SystemExit as stop:
        if stop.code == 128 + signal.SIGINT:
            print("Interrupted. Run the same command to go on.", file=sys.stderr)
        raise
