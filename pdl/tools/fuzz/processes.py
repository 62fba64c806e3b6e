"""Fresh Python processes, each with a hash seed of its own, that all make the same calls.

Only our own requests and replies are pickled, over pipes that nothing else holds.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Self, TypeVar

from interp.support.processes import Process, kill, start

T = TypeVar("T")

_HASH_SEEDS = (1, 2, 3, 4)
_MAIN = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class ProcessError(Exception):
    """A call could not be sent, or it raised, or its process ended."""


class Processes:
    """They start at the first call, and end with the `with` block."""

    def __init__(self) -> None:
        self._running: list[Process] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._running:
            kill(process)
            with suppress(OSError), process:
                pass  # leaving closes its pipes, and waits
        self._running = []

    def call(self, function: Callable[..., T], *args: object) -> list[T]:
        """What a function at the top level of a module returns in each process."""
        try:
            request = pickle.dumps(pickle.dumps((function, args)))
        except (pickle.PicklingError, AttributeError, TypeError) as problem:
            raise ProcessError(str(problem)) from None
        self._running = self._running or [_start(seed) for seed in _HASH_SEEDS]
        replies = []
        try:
            for process in self._running:
                assert process.stdin is not None
                process.stdin.write(request)
                process.stdin.flush()
            for process in self._running:
                assert process.stdout is not None
                replies.append(pickle.load(process.stdout))  # noqa: S301
        except BaseException as problem:
            self.__exit__()  # their replies would be taken for those to the next call
            if isinstance(problem, OSError | EOFError):
                raise ProcessError("a fresh process ended without an answer") from None
            raise
        for is_failure, value in replies:
            if is_failure:
                raise ProcessError(value)
        return [value for _, value in replies]


def _start(hash_seed: int) -> Process:
    return start(
        [sys.executable, "-c", _MAIN, *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONHASHSEED": str(hash_seed)},
    )


def serve() -> None:
    """The main function of each process."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for stream in (0, 1):  # a native may print, or read
        os.dup2(os.open(os.devnull, os.O_RDWR), stream)
    while requests.peek(1):
        reply: tuple[bool, object]
        try:
            function, args = pickle.loads(pickle.load(requests))  # noqa: S301
            reply = False, function(*args)
        except Exception as problem:
            reply = True, f"{type(problem).__name__}: {problem}"
        pickle.dump(reply, replies)
        replies.flush()
