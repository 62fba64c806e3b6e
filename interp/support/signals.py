"""Cleaning up when the process is told to end. Only the command and its workers use this."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager

ENDING = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


@contextmanager
def ending_cleanly() -> Iterator[None]:
    """Inside, SIGTERM and SIGHUP act as Ctrl-C does, so that workers, tools and temporary files go.

    On the way out, the signal then ends the process, as its sender expects.
    """
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        if not received:  # a second one must not cut the cleaning short
            received.append(number)
            raise KeyboardInterrupt

    handled = [number for number in ENDING if signal.getsignal(number) != signal.SIG_IGN]
    for number in handled:
        signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
