"""Tuning the allocator for work that makes and drops large arrays."""

import ctypes
import platform


def keep_freed_memory() -> None:
    """Stop glibc from handing large arrays back to the system, only to fault them in again."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_max = -1, -4  # from malloc.h
        libc = ctypes.CDLL(None)
        libc.mallopt(mmap_max, 0)
        libc.mallopt(trim_threshold, 2**31 - 1)
