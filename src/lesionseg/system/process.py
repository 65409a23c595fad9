"""This machine's cores, and how a process of ours manages its memory."""

import ctypes
import gc
import math
import os
import platform
import re
import sys
from contextlib import suppress
from pathlib import Path


def core_count() -> int:
    """The cores that this process may use. A container sees its node's, and may have a quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    with suppress(OSError, ValueError):  # it reads 'max' where there is none
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores or 1, math.ceil(quota / period))
    return cores or 1


def cpu_name() -> str:
    with suppress(OSError):
        if found := re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text()):
            return found[1]
    return platform.processor() or "a CPU"


def skip_last_collection() -> None:
    """Collecting garbage as Python exits takes a quarter of a short command, for no gain."""
    if "torch" not in sys.modules:  # whose Triton would print a page about leaks
        gc.freeze()


def keep_freed_memory() -> None:
    """Stop glibc from handing large arrays back to the system, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # from malloc.h
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_max, 0)
        libc.mallopt(trim_threshold, 2**31 - 1)
