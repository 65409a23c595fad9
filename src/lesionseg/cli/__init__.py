"""The command line. A module of this folder that has an `app` adds its commands.

Each command imports what it needs, so that the others start quickly.
"""

import atexit
import pkgutil
import signal
import sys
from importlib import import_module
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from lesionseg import __version__
from lesionseg.errors import UserError
from lesionseg.steps.pipeline import STEPS
from lesionseg.system.process import skip_last_collection

# A command that is not named here comes last.
_SECTIONS = {
    "Use a model": ("predict", "review", "assess", "score"),
    "Work in a study": ("init", "promote", "rollback", "ui", "upgrade", "models"),
    "The steps that `dvc repro` runs": ("fingerprint", *STEPS),
}


class _Commands(TyperGroup):
    """Lists the commands by purpose."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        _keep_summaries_whole(self)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        rest = {name: each.short_help for name, each in self.commands.items() if not each.hidden}
        for title, names in (*_SECTIONS.items(), ("Papers and clusters", tuple(rest))):
            with formatter.section(title):
                formatter.write_dl([(name, rest.pop(name) or "") for name in names if name in rest])


def _keep_summaries_whole(group: Any) -> None:
    """A summary that is derived from the docstring is cut off at the edge of the terminal."""
    for command in getattr(group, "commands", {}).values():
        command.short_help = command.short_help or (command.help or "").partition("\n\n")[0]
        _keep_summaries_whole(command)


app = typer.Typer(
    cls=_Commands,
    help="Outline skin lesions in dermoscopy images. Research software, not a medical device.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for _module in pkgutil.iter_modules(__path__):
    if _commands := getattr(import_module(f"{__name__}.{_module.name}"), "app", None):
        app.add_typer(_commands)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        print(f"lesionseg {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    atexit.register(skip_last_collection)
    try:
        app()
    except (UserError, OSError) as error:  # the system's own messages name the file and the cause
        sys.exit(f"Error: {error}")
    except SystemExit as stop:
        if stop.code == 128 + signal.SIGINT:
            print("Interrupted. Run the same command to go on.", file=sys.stderr)
        raise
