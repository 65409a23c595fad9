"""Timing a command."""

import subprocess
import sys
import time

import psutil

LESIONSEG = (sys.executable, "-m", "lesionseg")


def timed(folder, *command):
    """A command's seconds and peak gigabytes."""
    started, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(command, cwd=folder, **quiet)
    # The system's own peak would count this process's memory, from before the command started.
    while process.poll() is None:
        peak = max(peak, process.memory_info().rss)
        time.sleep(0.01)
    assert process.returncode == 0, command
    return time.perf_counter() - started, peak / 1e9
