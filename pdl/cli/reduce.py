"""Shrink IR, or a file of rules, while a test still finds it interesting.

examples:
  pdl reduce model.mlir --test 'grep -q stablehlo.tanh' -o small.mlir
  pdl reduce crash.mlir --test ./crashes.sh --invert -j 4
  pdl reduce rules.pdll --test './still-loops.sh input.mlir'

The test gets a candidate's path as its last argument. It is split into words as a shell would, but
no shell runs it. The best result so far is always in OUT, or else in NAME.reduced.mlir here.
"""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from interp.support.diagnostics import counted, file_error
from interp.support.files import is_replaceable, write_file
from interp.support.signals import interrupting
from pdl.cli import common
from pdl.cli.common import UsageError
from pdl.tools.reduce import NOT_INTERESTING, Reduction, open_subject, shrink
from pdl.tools.reduce.command import Command
from pdl.tools.reduce.paths import candidate_name, folder_of_includes, unused_result_name
from pdl.tools.reduce.spans import RuleText

_DEFAULT_SECONDS = 60.0
_CANNOT_RUN = (126, 127)  # as a shell reports a program that is not executable, or not found


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", metavar="FILE", help="MLIR or PDLL; it is never changed")
    add("--test", metavar="COMMAND", required=True, help="exits with 0 if a file is interesting")
    add("--invert", action="store_true", help="a test that fails is interesting, as in mlir-reduce")
    add(
        "--timeout",
        metavar="SECONDS",
        type=common.seconds,
        default=_DEFAULT_SECONDS,
        help=f"a longer run is ended, and is not interesting (default {_DEFAULT_SECONDS:g})",
    )
    add("-o", dest="output", metavar="OUT", help="write here, not to standard output")
    add("-j", dest="jobs", metavar="N", type=common.positive, default=1, help="tests at a time")
    add("--opt-tool", metavar="COMMAND", help="an mlir-opt that must accept each candidate")
    common.add_rule_arguments(parser)


def run(args: argparse.Namespace) -> int:
    given = common.read_ir(args.file)
    name = candidate_name(args.file, given)
    best_path = _best_path(args, name)
    subject = open_subject(given, common.rule_set(args), args.include_dirs, args.opt_tool)
    noun = "rule" if isinstance(subject, RuleText) else "op"
    command = Command(args.test, args.timeout, name, folder_of_includes(given))
    common.spare_inputs(args.output, command.words)

    def is_interesting(status: int | None) -> bool:
        return status not in (None, *_CANNOT_RUN) and (status != 0) == args.invert

    with interrupting(), closing(command):
        if not is_interesting(status := command.status(subject.start.shown)):
            raise file_error(given.name, f"{NOT_INTERESTING}: {_reason(status, args)}")
        with _watching(best_path, noun) as progress:
            result = shrink(
                subject, lambda text: is_interesting(command.status(text)), args.jobs, progress
            )
    if best_path != args.output:
        common.write_output(args.output, result.text)
    common.report(f"{_summary(result, noun)}; the result is in {best_path}")
    return 0


def _best_path(args: argparse.Namespace, name: str) -> str:
    """Where the best result so far is kept: OUT if that can be written again and again."""
    output: str | None = args.output
    if output is not None and output != "-":
        if common.would_overwrite(output, args.file):
            raise UsageError("-o names the input, which is never overwritten")
        if os.path.isdir(output):
            raise UsageError("-o names a folder")
        if is_replaceable(output):
            return output
    return unused_result_name(name)


def _reason(status: int | None, args: argparse.Namespace) -> str:
    if status is None:
        return f"the test did not end in {args.timeout:g} s (see --timeout)"
    if status in _CANNOT_RUN:
        return f"the test exits with status {status}, which means that it could not run a program"
    ending = f"was ended by signal {-status}" if status < 0 else f"exits with status {status}"
    wanted = "with --invert, any status but 0" if args.invert else "without --invert, only 0"
    return f"the test {ending}; {wanted} is interesting"


def _summary(result: Reduction, noun: str) -> str:
    sizes = f"{counted(result.original_size, noun)} to {result.size}"
    return f"{sizes} in {counted(result.runs, 'test run')}"


@contextmanager
def _watching(path: str, noun: str) -> Iterator[Callable[[Reduction], None]]:
    """Gives a function that saves each new best case, and says how far the search is."""
    saved: str | None = None
    size: int | None = None
    with _status_line() as show:

        def progress(result: Reduction) -> None:
            nonlocal saved, size
            if result.text is not saved:
                write_file(path, result.text)
            if show is not None:
                show(_summary(result, noun))
            elif size is not None and result.size < size:
                common.report(f"{counted(result.size, noun)} after {counted(result.runs, 'run')}")
            saved, size = result.text, result.size

        try:
            yield progress
        except KeyboardInterrupt:
            if saved is not None:
                common.report(f"interrupted; the best result so far is in {path}")
            raise


@contextmanager
def _status_line() -> Iterator[Callable[[str], None] | None]:
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console

    with Console(stderr=True).status("reducing") as status:
        yield status.update
