"""`lesionseg review`."""

import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


@app.command()
def review(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that predict wrote.")],
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 0,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    """Check and correct outlines in a browser.

    The page is for this machine alone, and saves each decision at once.
    """
    import threading
    import webbrowser

    from lesionseg.review.server import Server
    from lesionseg.review.session import Session
    from lesionseg.system.terminal import say

    session = Session(folder)
    server = Server(session, port)
    say("Open this address in a browser on this machine. Press Ctrl-C here when you have finished.")
    print(server.address, flush=True)
    # Without a desktop, Python would start a text browser in this terminal.
    desktop = sys.platform == "darwin" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if browser and desktop and sys.stdout.isatty():
        threading.Thread(target=webbrowser.open, args=[server.invitation], daemon=True).start()
    with suppress(KeyboardInterrupt):
        server.run()
    statuses = session.statuses()
    reviewed = len(statuses) - statuses.count("predicted")
    say(f"{reviewed} of {len(statuses)} outlines are reviewed.")
    if reviewed:
        say(f"To learn from them: lesionseg init study --data {shlex.quote(str(folder))}")
