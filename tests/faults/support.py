"""Running a command in a process of its own, and making something go wrong in it."""

import faulthandler
import multiprocessing
import os
import resource
import sys
import threading
import time
from dataclasses import dataclass
from importlib import import_module

from tests.support import SMALL_NETWORK, TINY, write_pairs, write_params

STEPS = {
    "download": "data/raw",
    "prepare": "data/prepared",
    "train": "outputs/train",
    "evaluate": "outputs/evaluate",
    "export": "outputs/export",
    "register": "outputs/register",
}
SETTINGS = {
    "data": {"name": "custom", "source": "photos"},
    "model": {"name": "net.py"},
    "train": TINY | {"epochs": 3, "learning_rate": 0.03},
}

# Importing takes longer than these steps do, so each process is forked from one that has.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload(
    [
        *(f"lesionseg.steps.{step}" for step in STEPS),
        "lesionseg.tracking.packaging",
        "mlflow.store.tracking.sqlalchemy_store",
        "onnxscript.optimizer",
        "torch._dynamo",
        "tests.support",
    ]
)


def write_study(folder, images=12):
    write_pairs(folder / "photos", images)
    (folder / "net.py").write_text(SMALL_NETWORK)
    write_params(folder, **SETTINGS)


@dataclass
class Ending:
    status: int
    output: str
    changes: int = 0  # how often it opened a file to write, renamed one or removed one
    seconds: float = 0


def start(folder, *arguments, **fault):
    """Returns a function that waits for the command's ending."""
    reader, writer = _PROCESSES.Pipe(duplex=False)
    process = _PROCESSES.Process(
        target=_child, args=(folder, arguments, dict(os.environ), writer), kwargs=fault
    )
    process.start()
    writer.close()

    def wait():
        with os.fdopen(os.dup(reader.fileno())) as stream:
            output, _, counts = stream.read().partition("\0")
        process.join()
        changes, seconds = counts.split()[:2] or (0, 0)
        return Ending(process.exitcode, output, int(changes), float(seconds))

    return wait


def run(folder, *arguments, **fault):
    return start(folder, *arguments, **fault)()


def _child(
    folder,
    arguments,
    environment,
    pipe,
    signal=None,
    at_change=None,
    after_seconds=None,
    largest_file=None,
):
    os.chdir(folder)
    os.environ.update(environment)
    for stream in (1, 2):
        os.dup2(pipe.fileno(), stream)
    faulthandler.dump_traceback_later(120, exit=True)  # a hang must fail, and say where
    changes, started = 0, time.monotonic()

    def count(event, details):
        nonlocal changes
        writes = event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR)
        if writes or event in ("os.rename", "os.remove"):
            changes += 1
            if changes == at_change:
                os.kill(os.getpid(), signal)

    sys.addaudithook(count)
    if after_seconds is not None:
        timer = threading.Timer(after_seconds, os.kill, (os.getpid(), signal))
        timer.daemon = True
        timer.start()
    if largest_file is not None:  # writes fail as on a full disk, and it needs no mount
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    sys.argv = ["lesionseg", *map(str, arguments)]
    try:
        import_module("lesionseg.cli").main()
    except SystemExit as stop:
        if not stop.code:
            print(f"\0{changes} {time.monotonic() - started} ", flush=True)
        raise
