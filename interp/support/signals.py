"""Cleaning up when the process is told to end. Only the command and its workers set handlers."""

from __future__ import annotations

from _thread import _local
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import signal
else:
    import _signal as signal  # the same, without the enums that take a millisecond to build


class _Postponement(_local):
    """Handlers run in the main thread, so only its state counts."""

    is_active = False
    is_interrupted = False


_postponement = _Postponement()


@contextmanager
def postponing() -> Iterator[None]:
    """What `interrupting` would raise inside is raised at the end."""
    _postponement.is_interrupted = False
    _postponement.is_active = True
    try:
        yield
    finally:
        _postponement.is_active = False
        if _postponement.is_interrupted:
            raise KeyboardInterrupt


@contextmanager
def interrupting() -> Iterator[list[int]]:
    """Inside, SIGTERM and SIGHUP act as Ctrl-C does, so that workers, tools and temporary files go.

    Gives a list that gets the signal's number.
    """
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        if number != signal.SIGINT:
            if received:
                return  # a second one must not cut the cleaning short
            received.append(number)
        if not _postponement.is_active:
            raise KeyboardInterrupt
        _postponement.is_interrupted = True

    numbers = _heeded()
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        numbers.append(signal.SIGINT)  # only so that it can be postponed
    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """As `interrupting`, but the signal then ends the process, as its sender expects."""
    with interrupting() as received:
        try:
            yield
        finally:
            if received:
                end_at_once()
                signal.raise_signal(received[0])


def end_at_once() -> None:
    """From now on, these signals end the process without any cleaning."""
    for number in _heeded():
        signal.signal(number, signal.SIG_DFL)


def _heeded() -> list[int]:
    """One that the caller ignores, as `nohup` does, stays ignored."""
    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    return [number for number in numbers if signal.getsignal(number) != signal.SIG_IGN]
