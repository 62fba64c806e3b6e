"""Starting other programs, and ending them together with all that they have started."""

from __future__ import annotations

import os
import shlex
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress

from interp.support.signals import postponing

Process = subprocess.Popen[bytes]


def command_words(line: str) -> list[str]:
    """A file's path as it is, or else words split as a shell splits them. Raises ValueError."""
    return [line] if os.path.isfile(line) else shlex.split(line)


def start(
    command: Sequence[str],
    stdin: int = subprocess.DEVNULL,
    stdout: int = subprocess.DEVNULL,
    stderr: int = subprocess.DEVNULL,
    env: Mapping[str, str] | None = None,
) -> Process:
    """The process leads a group of its own, so that `kill` reaches its children."""
    return subprocess.Popen(
        command, stdin=stdin, stdout=stdout, stderr=stderr, env=env, start_new_session=True
    )


def kill(process: Process) -> None:
    """End a process from `start` and its children, which would hold its output open."""
    with suppress(OSError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()


def run(
    command: Sequence[str], timeout: float, data: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    """Give a program `data` and collect its output. Raises OSError or TimeoutExpired."""
    with ExitStack() as stack:
        with postponing():  # the program runs before `start` returns
            process = start(command, subprocess.PIPE, subprocess.PIPE, subprocess.PIPE)
            stack.enter_context(process)
            stack.callback(_end, process)
        output, errors = process.communicate(data, timeout)
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def _end(process: Process) -> None:
    if process.returncode is None:
        kill(process)
        process.wait()  # which `Popen` does not do after an interrupt
