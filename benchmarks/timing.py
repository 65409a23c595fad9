"""Timing a command."""

import re
import subprocess
import sys
import threading
import time
from collections import defaultdict
from contextlib import suppress

import psutil

LESIONSEG = (sys.executable, "-m", "lesionseg")
_POLL_SECONDS = 0.05


def timed(folder, *command):
    """A command's seconds and peak gigabytes, with those of the processes that it starts."""
    return timed_by_stage(folder, None, *command)["all"]


def timed_by_stage(folder, marker, *command):
    """The same under "all", and for each stage. A line that matches `marker` names a new stage."""
    starts, peaks, lines = {"start-up": time.perf_counter()}, defaultdict(int), []
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    process = psutil.Popen(command, cwd=folder, **pipes)

    # The system's own peak would count this process's memory, from before the command started.
    def watch():
        while process.returncode is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                stage = list(starts)[-1]
                peaks[stage] = max(peaks[stage], sum(p.memory_info().rss for p in family))
            time.sleep(_POLL_SECONDS)

    threading.Thread(target=watch, daemon=True).start()
    for line in process.stdout:
        lines.append(line)
        if marker and (found := re.search(marker, line)):
            starts[found[1]] = time.perf_counter()
    assert process.wait() == 0, "".join(lines)
    ends = [*list(starts.values())[1:], time.perf_counter()]
    return {
        stage: (end - start, peaks[stage] / 1e9)
        for (stage, start), end in zip(starts.items(), ends, strict=True)
    } | {"all": (ends[-1] - starts["start-up"], max(peaks.values()) / 1e9)}
