"""Run rules over sample files, report what is hot, and save a profile for the compiler.

examples:
  pdl profile -r rules.pdll samples/*.mlir -o rules.profile
  pdl compile rules.pdll --profile rules.profile -o rules.pdlc
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator

from interp.support.diagnostics import Source, printable
from interp.text.document import Binary
from pdl.cli import common
from pdl.tools.profile import measure_files


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="MLIR; '-' is standard input")
    common.add_rule_arguments(parser, required=True)
    parser.add_argument("-o", dest="output", metavar="OUT", help="save the profile here")
    parser.add_argument("--opt-tool", metavar="COMMAND", help="as for 'pdl rewrite'")


def run(args: argparse.Namespace) -> int:
    def inputs() -> Iterator[Source | Binary]:
        with common.progress("profiling", len(args.files)) as advance:
            for file in args.files:
                yield common.read_ir(file)
                advance()

    common.spare_inputs(args.output, args.files)
    profile = measure_files(common.rule_set(args), inputs(), {"opt_tool": args.opt_tool})
    if args.output is not None:
        profile.save(args.output)
    common.write_output(None, printable(f"{profile}\n"))
    return 0
