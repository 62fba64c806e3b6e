"""The `pdl` command. Each subcommand is a module with `add_arguments(parser)` and `run(args)`.

The first paragraph of the module's docstring describes the subcommand, and the rest is the end of
its help. Only the chosen module is imported.
"""

from __future__ import annotations

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, NoReturn

from interp.support.diagnostics import PdlError, error, suggestion
from interp.support.limits import own_process
from interp.support.signals import ending_cleanly
from interp.version import __version__
from pdl.cli.common import UsageError, discard_output, report, write_output

if TYPE_CHECKING:
    from _typeshed import SupportsWrite

_COMMANDS = {
    "rewrite": "apply rules and clean-ups to MLIR files",
    "find": "print where rules match, and change nothing",
    "compile": "compile rules to bytecode, or print a stage of the compiler",
    "explain": "say why a rule did or did not fire",
    "lint": "find faults in a set of rules",
    "fuzz": "test rules on generated IR",
    "prove": "prove rules right, or show an input on which they are wrong",
    "reduce": "shrink IR or rules while a test still finds them interesting",
    "profile": "measure rules on sample files, for 'compile --profile'",
    "dialect": "save the op table of a .td file",
}
_OPTIONS = """options:
  -h, --help     show this help
  --version      print the version
  --include-dir  print the folder of std.pdll and the libraries, for an editor
"""
_EXAMPLES = """examples:
  pdl rewrite -r stablehlo --dce --cse --dedup model.mlir
  pdl rewrite -r rules.pdll --diff input.mlir
  pdl explain -r rules.pdll input.mlir

'pdl COMMAND --help' says more. Exit status: 0 success, 1 bad input or a finding, 2 bad usage.
"""
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports those signals


def run() -> NoReturn:
    """Run the command as the whole of this process."""
    arguments = sys.argv[1:]
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
    own_process()
    # Our messages are in English, so argparse need not spend 2 ms looking for its translations.
    argparse._ = str  # type: ignore[attr-defined]
    is_short_lived = arguments[:1] in (["rewrite"], ["compile"])
    if is_short_lived:
        gc.disable()  # these keep nearly all that they allocate to the end
    else:
        gc.enable()
    with ending_cleanly():
        status = main(arguments)
    if is_short_lived and "--natives" not in " ".join(arguments) and status != _PIPE_CLOSED:
        sys.stderr.flush()
        os._exit(status)  # freeing a large module would take a tenth of the whole run
    sys.exit(status)


def main(arguments: Sequence[str]) -> int:
    try:
        status = _dispatch(arguments)
        write_output(None, "")  # flushes
        return status
    except PdlError as problem:
        report(problem)
        return 1
    except MemoryError:
        report(error("out of memory"))
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        discard_output()
        return _PIPE_CLOSED


def _dispatch(arguments: Sequence[str]) -> int:
    name = arguments[0] if arguments else ""
    if name not in _COMMANDS:
        return _without_command(name)
    command = import_module(f"pdl.cli.{name}")
    description, _, examples = (command.__doc__ or "").partition("\n\n")
    parser = _Parser(
        prog=f"pdl {name}",
        description=description,
        epilog=examples,
        formatter_class=_Formatter,
        allow_abbrev=False,  # or a new flag could break a script that shortens an old one
    )
    command.add_arguments(parser)
    try:
        status: int = command.run(_parsed(parser, arguments[1:]))
    except UsageError as problem:
        parser.error(str(problem))
    return status


def _parsed(parser: argparse.ArgumentParser, arguments: Sequence[str]) -> argparse.Namespace:
    """Files may stand between flags. That way of parsing takes 3 ms, so it is tried second."""
    parsed, left_over = parser.parse_known_args(arguments)
    return parser.parse_intermixed_args(arguments) if left_over else parsed


class _Parser(argparse.ArgumentParser):
    def print_help(self, file: SupportsWrite[str] | None = None) -> None:
        write_output(None, self.format_help())  # which reports a failure to write


class _Formatter(argparse.RawDescriptionHelpFormatter):
    def __init__(self, prog: str) -> None:
        super().__init__(prog, max_help_position=28, width=100)  # finding the width costs 10 ms


def _without_command(word: str) -> int:
    if word == "--version":
        write_output(None, f"pdl {__version__}\n")
        return 0
    if word == "--include-dir":
        from pdl.frontends import library

        write_output(None, f"{library.folder()}\n")
        return 0
    commands = "".join([f"  {name:9} {summary}\n" for name, summary in _COMMANDS.items()])
    usage = f"usage: pdl COMMAND ...\n\ncommands:\n{commands}\n{_OPTIONS}\n{_EXAMPLES}"
    if word in ("-h", "--help", "help"):
        write_output(None, usage)
        return 0
    sys.stderr.write(usage)
    if word:
        sys.stderr.write(f"\npdl: error: unknown command {word!r}{suggestion(word, _COMMANDS)}\n")
    return 2
