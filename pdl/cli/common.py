"""What the subcommands share: the flags that name rules, and input and output."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, TextIO

from interp.support.diagnostics import file_error
from interp.support.files import Content, encoded, is_replaceable, write_file

if TYPE_CHECKING:
    from interp.support.diagnostics import Source
    from interp.text.document import Binary
    from pdl.loading.ruleset import Path, RuleSet
    from pdl.running.job import Options

RULES_HELP = "a .pdll, .mlir or .pdlc file, or a library: stablehlo, arith, fastmath, layers"

_STYLES = {
    r"(?m)^\S.*?:\d+:\d+:": "bold",
    r"\berror(\[[\w-]+\])?:": "bold red",
    r"\bwarning(\[[\w-]+\])?:": "bold magenta",
    r"\bnote:": "bold cyan",
    r"(?m)^ *\^$": "bold green",
    r"(?m)^\+.*": "green",
    r"(?m)^-.*": "red",
    r"(?m)^@@.*": "cyan",
}


class UsageError(Exception):
    """The flags do not go together."""


def positive(text: str) -> int:
    """An argument type."""
    if not (text.isascii() and text.isdigit() and len(text) < 19 and int(text) > 0):
        raise argparse.ArgumentTypeError(f"expected a positive whole number, not {text!r}")
    return int(text)


def seconds(text: str) -> float:
    """An argument type."""
    with suppress(ValueError):
        if 0 < float(text) <= 1_000_000:
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a positive number of seconds, not {text!r}")


def _tolerance(text: str) -> float:
    """An argument type."""
    with suppress(ValueError):
        if 0 <= float(text) < float("inf"):
            return float(text)
    raise argparse.ArgumentTypeError(f"expected a number that is at least 0, not {text!r}")


def add_tolerance_arguments(add: Callable[..., object]) -> None:
    add(
        "--rtol", metavar="R", type=_tolerance, help="floats may differ by this share of their size"
    )
    add("--atol", metavar="A", type=_tolerance, help="and by this much more")


def add_include_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-I",
        dest="include_dirs",
        metavar="DIR",
        action="append",
        default=[],
        help="look for included files here",
    )


def add_natives_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--natives",
        metavar="FILE.py",
        action="append",
        default=[],
        help="run this file, and take native constraints and rewrites from it",
    )


def add_table_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--table",
        dest="tables",
        metavar="TABLE",
        action="append",
        default=[],
        help="know the ops of a table saved by 'pdl dialect'",
    )


def add_rule_arguments(parser: argparse.ArgumentParser, required: bool = False) -> None:
    """-r and the flags that go with it; `rule_set` reads them."""
    parser.add_argument(
        "-r",
        "--rules",
        metavar="RULES",
        action="append",
        default=[],
        required=required,
        help=RULES_HELP,
    )
    add_include_argument(parser)
    add_natives_argument(parser)
    add_table_argument(parser)
    parser.add_argument("--no-cache", action="store_true", help="compile the rules afresh")


def add_control_arguments(parser: argparse.ArgumentParser) -> None:
    """The flags that say when and where rules apply; `phases` and `job_options` read them."""
    group = parser.add_argument_group("control")
    group.add_argument(
        "--then",
        dest="rules",
        action="append_const",
        const=None,
        help="start a new phase: the rules so far reach their fixed point first",
    )
    group.add_argument("--once", action="store_true", help="try each op once, and no new op")
    add_function_argument(group)


def add_function_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--function",
        dest="functions",
        metavar="GLOB",
        action="append",
        help="try rules only in the functions with such a name",
    )


def phases(args: argparse.Namespace) -> list[RuleSet]:
    """The rules of each phase. There is always a first one."""
    names: list[list[str]] = [[]]
    for name in args.rules:
        if name is None:
            names.append([])
        else:
            names[-1].append(name)
    if len(names) > 1 and not all(names):
        raise UsageError("--then goes between rules, as in: -r first.pdll --then -r second.pdll")
    natives = args.natives
    if natives:
        from interp.natives.collect import NativesFile

        natives = list(map(NativesFile, natives))
    return [_load(of_phase, natives, args) for of_phase in names]


def rule_set(args: argparse.Namespace) -> RuleSet:
    return _load(args.rules, args.natives, args)


def _load(names: list[str], natives: Iterable[Path], args: argparse.Namespace) -> RuleSet:
    from pdl.loading.ruleset import contents_of, load_rules

    rules = load_rules(
        *names,
        include_dirs=args.include_dirs,
        natives=natives,
        tables=args.tables,
        cache=not args.no_cache,
    )
    contents = contents_of(rules)
    read = [*names, *contents.sources, *contents.dependencies, *args.natives, *args.tables]
    spare_inputs(getattr(args, "output", None), read)
    for warning in rules.warnings:
        report(warning)
    return rules


def would_overwrite(output: str | None, path: str) -> bool:
    """Whether writing `output` would replace the file read as `path`, under whatever name."""
    if output is None or output == "-" or not is_replaceable(output):
        return False
    try:
        read = os.fstat(sys.stdin.fileno()) if path == "-" else os.stat(path)
        return os.path.samestat(os.stat(output), read)
    except OSError:
        return False


def spare_inputs(output: str | None, inputs: Iterable[str], flag: str = "-o") -> None:
    if any(would_overwrite(output, path) for path in inputs):
        raise UsageError(f"{flag} would overwrite the input {output}")


def check_depfile(args: argparse.Namespace, inputs: Iterable[str]) -> None:
    if args.output is None:
        raise UsageError("--depfile needs -o, which is its target")
    spare_inputs(args.depfile, inputs, "--depfile")
    if os.path.realpath(args.depfile) == os.path.realpath(args.output):
        raise UsageError("--depfile and -o name the same file")


def job_options(args: argparse.Namespace) -> Options:
    """The options of a run that `rewrite` and `explain` both take."""
    return {
        "once": args.once,
        "functions": args.functions,
        "inline": args.inline,
        "dce": args.dce,
        "dce_collectives": args.dce_collectives,
        "cse": args.cse,
        "dedup": args.dedup,
        "ties": args.ties,
        "max_rewrites": args.max_rewrites,
        "opt_tool": args.opt_tool,
        "opt_timeout": args.opt_timeout,
    }


def input_paths(args: argparse.Namespace) -> list[str]:
    if not args.files and sys.stdin.isatty():
        raise UsageError("name an input file, or '-' for standard input")
    return list(args.files or ["-"])


def read_ir(path: str) -> Source | Binary:
    """A file of IR; `-` is standard input."""
    from interp.text.document import decode_input, read_input

    return decode_input("<stdin>", sys.stdin.buffer.read()) if path == "-" else read_input(path)


def write_output(path: str | None, content: Content) -> None:
    """To a file, or without one to standard output, byte for byte."""
    if path not in (None, "-"):
        write_file(str(path), content)
        return
    try:
        sys.stdout.flush()
        for piece in encoded(content):
            view = memoryview(piece)
            while view:  # a large write to a pipe can be partial
                view = view[sys.stdout.buffer.write(view) :]
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as problem:
        discard_output()
        raise file_error("<stdout>", f"cannot write: {problem.strerror}") from None


def discard_output() -> None:
    """Once standard output has failed, keep the flush at exit from failing too."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _is_colourful(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def show(text: str, stream: TextIO) -> None:
    """Write messages or a diff for a person, in colour on a terminal."""
    if not _is_colourful(stream):
        if stream is sys.stdout:
            write_output(None, text)
        else:
            stream.write(text)
        return
    from rich.console import Console
    from rich.text import Text

    styled = Text(text)
    for pattern, style in _STYLES.items():
        styled.highlight_regex(pattern, style)
    Console(file=stream, soft_wrap=True).print(styled, end="")


def report(message: object) -> None:
    """Write a diagnostic, or anything else that is not a result, to standard error."""
    show(f"{message}\n", sys.stderr)


@contextmanager
def progress(title: str, total: int | None) -> Iterator[Callable[[], None]]:
    """Gives a function to call after each step. On a terminal it moves a progress bar."""
    if not sys.stderr.isatty() or total == 1:
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda: bar.advance(task)
