"""The memory that a process may give to full-size pictures. A small file can hold a huge one."""

import ctypes
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# With the libraries and a model beside it, a process stays under 2 GB.
BUDGET = 1_300_000_000

_taken = 0
_changed = threading.Condition()
_first_in_line = threading.Lock()  # so that a stream of small pictures cannot starve a large one
_this_thread = threading.local()


@contextmanager
def reserve(amount: int) -> Iterator[None]:
    """Wait until `amount` bytes of the budget are free, and hold them for the block.

    Within a thread's outer reservation this does nothing, since waiting there could deadlock.
    """
    global _taken
    if getattr(_this_thread, "holds", False):
        yield
        return
    amount = min(amount, BUDGET)
    with _first_in_line, _changed:
        _changed.wait_for(lambda: _taken + amount <= BUDGET)
        _taken += amount
    _this_thread.holds = True
    try:
        yield
    finally:
        _this_thread.holds = False
        if amount > BUDGET // 16:
            return_freed_memory()
        with _changed:
            _taken -= amount
            _changed.notify()


def return_freed_memory() -> None:
    """glibc keeps what a thread frees for that thread, so each would come to hold a full budget."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
