"""A test that is a program: it is given a file's path, and answers by its exit status."""

from __future__ import annotations

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from interp.support.diagnostics import error, file_error
from interp.support.files import encoded
from interp.support.processes import Process, command_words, kill, start
from interp.support.signals import postponing


class Command:
    """May be run from several threads. `close` ends every run, and all that each has started."""

    def __init__(self, line: str, timeout: float, file_name: str, beside: str | None = None):
        """Each candidate is a `file_name` in a new folder, or a hidden file in `beside`."""
        try:
            self.words = command_words(line)
        except ValueError as problem:
            raise error(f"cannot read the test command {line!r}: {problem}") from None
        if not self.words:
            raise error("the test command is empty")
        if os.path.isfile(self.words[0]) and os.access(self.words[0], os.X_OK):
            self.words[0] = os.path.abspath(self.words[0])  # as mlir-reduce finds its script
        self._timeout = timeout
        self._file_name = file_name
        self._beside = beside
        self._lock = threading.Lock()
        self._running: set[Process] = set()
        self._is_closed = False

    def status(self, text: str) -> int | None:
        """None if the time ran out."""
        with self._file(text) as path, self._started(path) as process:
            # `wait(timeout)` polls, which would delay each answer by up to 50 ms.
            expired = threading.Event()

            def expire() -> None:
                expired.set()
                kill(process)

            timer = threading.Timer(self._timeout, expire)
            timer.daemon = True
            timer.start()
            try:
                status = process.wait()
            finally:
                timer.cancel()
            return None if expired.is_set() else status

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for process in self._running:
                kill(process)

    @contextmanager
    def _started(self, path: str) -> Iterator[Process]:
        with postponing(), self._lock:  # until `close` would find the process
            if self._is_closed:
                raise error("the reduction was stopped")
            try:
                process = start([*self.words, path])
            except OSError as problem:
                raise error(f"cannot run the test {self.words[0]!r}: {problem.strerror}") from None
            self._running.add(process)
        try:
            yield process
        finally:
            with self._lock:
                self._running.remove(process)
            kill(process)
            process.wait()

    @contextmanager
    def _file(self, text: str) -> Iterator[str]:
        with tempfile.TemporaryDirectory(prefix="pdl-reduce-", ignore_cleanup_errors=True) as own:
            path = os.path.join(own, self._file_name)
            if self._beside is not None:
                path = os.path.join(self._beside, f".{os.path.basename(own)}-{self._file_name}")
            try:
                with open(path, "xb") as file:
                    file.writelines(encoded(text))
            except OSError as problem:
                raise file_error(path, f"cannot write a candidate: {problem.strerror}") from None
            try:
                yield path
            finally:
                with suppress(OSError):
                    os.unlink(path)
