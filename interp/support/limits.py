"""Bounds that turn runaway input into an error, and the stack room to work within them."""

from __future__ import annotations

import gc
import sys
from _thread import allocate_lock

MAX_NESTING = 1000
"""Levels of regions, attributes, types or rule expressions inside one another."""

MAX_ALIAS_EXPANSION = 1 << 26
"""Characters that aliases may add to one attribute or type, beyond the size of the file."""

_RECURSION_LIMIT = 40 * MAX_NESTING


class _Headroom:
    """Raise the recursion limit and pause the garbage collector; re-entrant and thread-safe.

    Readers and printers recurse once for each level of nesting. The collector would scan the
    growing IR again and again, and find nothing to free.
    """

    def __init__(self) -> None:
        self._lock = allocate_lock()
        self._users = 0
        self._saved = (0, False)

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._saved = (sys.getrecursionlimit(), gc.isenabled())
                sys.setrecursionlimit(max(self._saved[0], _RECURSION_LIMIT))
                gc.disable()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                sys.setrecursionlimit(self._saved[0])
                if self._saved[1]:
                    gc.enable()


headroom = _Headroom()
