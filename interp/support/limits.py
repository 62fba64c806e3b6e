"""Bounds that turn runaway input into an error, and the stack room to work within them.

Readers and printers recurse once for each level of nesting, so deep input needs more stack than
Python allows. The `pdl` command owns its process, and just raises the limit. In another program's
process we leave the limit and the garbage collector alone, and take room only for deep input.
"""

from __future__ import annotations

import gc
import sys
from _thread import _local, allocate_lock
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

MAX_NESTING = 1000
"""Levels of regions, attributes, types or rule expressions inside one another."""

ORDINARY_NESTING = 24
"""Levels that fit well within Python's default recursion limit."""

MAX_ALIAS_EXPANSION = 1 << 26
"""Characters that aliases may add to one attribute or type, beyond the size of the file."""

_RECURSION_LIMIT = 40 * MAX_NESTING

_P = ParamSpec("_P")
_T = TypeVar("_T")


class _Shared:
    """A setting of the whole process, in force for as long as any thread is inside."""

    def __init__(self, change: Callable[[], Callable[[], None]]) -> None:
        """`change` gives the function that undoes it."""
        self._change = change
        self._undo: Callable[[], None] = lambda: None
        self._lock = allocate_lock()
        self._users = 0

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._undo = self._change()

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if self._users == 0:
                self._undo()


def _pause_collector() -> Callable[[], None]:
    undo = gc.enable if gc.isenabled() else gc.disable
    gc.disable()
    return undo


def _raise_limit() -> Callable[[], None]:
    old = sys.getrecursionlimit()
    sys.setrecursionlimit(max(old, _RECURSION_LIMIT))
    return lambda: sys.setrecursionlimit(old)


_paused_collector = _Shared(_pause_collector)
_raised_limit = _Shared(_raise_limit)


@contextmanager
def _deep_stack() -> Iterator[None]:
    """Room for deep recursion, in a way that cannot crash the other threads.

    From Python 3.12, the C stack has a guard of its own, so a high limit is safe. In 3.11 the limit
    is that guard. There we leave it, and lower this thread's count of its own depth.
    """
    if sys.version_info >= (3, 12) or sys.implementation.name != "cpython":
        with _raised_limit:
            yield
        return
    from ctypes import pythonapi

    levels = range(_RECURSION_LIMIT - sys.getrecursionlimit())
    for _ in levels:
        pythonapi.Py_LeaveRecursiveCall()
    try:
        yield
    finally:
        for _ in levels:
            pythonapi.Py_EnterRecursiveCall(b"")


class _Headroom(_local):
    """Marks work on IR or rules. It is re-entrant, and each thread has its own state.

    In the command, it pauses the collector, which would scan the growing IR again and again and
    find nothing to free. Elsewhere, it says how long the room that `deepen` takes is kept.
    """

    owns_process = False

    def __init__(self) -> None:
        self.is_deep = False
        self._entries = 0
        self._held = ExitStack()

    def __enter__(self) -> None:
        self._entries += 1
        if self._entries == 1 and self.owns_process:
            self._held.enter_context(_paused_collector)

    def __exit__(self, *_: object) -> None:
        self._entries -= 1
        if self._entries == 0:
            self.is_deep = False
            self._held.close()

    def deepen(self) -> None:
        """Make room for `MAX_NESTING` levels, until the outermost `with headroom` ends."""
        if self._entries and not (self.is_deep or self.owns_process):
            self._held.enter_context(_deep_stack())
            self.is_deep = True


headroom = _Headroom()


def own_process() -> None:
    """Say that the process runs nothing but us, so that its settings are ours to change."""
    _Headroom.owns_process = True
    _raise_limit()


def with_headroom(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """For a function of the API: all of it is inside `headroom`.

    Readers see most nesting coming, but not all: rules can build it. So a call that runs out of
    stack starts again with more, and must not use up its arguments.
    """

    @wraps(function)
    def call(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        if headroom.owns_process:
            return function(*args, **kwargs)
        with headroom:
            try:
                return function(*args, **kwargs)
            except Exception as problem:
                if headroom.is_deep or not _ran_out_of_stack(problem):
                    raise
            headroom.deepen()
            return function(*args, **kwargs)

    return call


def _ran_out_of_stack(problem: BaseException | None) -> bool:
    """It may have happened in a native, and be reported as that native's failure."""
    while problem is not None and not isinstance(problem, RecursionError):
        problem = problem.__context__
    return problem is not None
