"""Save the op table of a .td file, for machines without LLVM.

examples:
  pdl dialect ToyOps.td -I include -o toy.json
  pdl rewrite --table toy.json -r rules.pdll input.mlir

A rule file can also say #include "toy.json".
"""

from __future__ import annotations

import argparse

from interp.tables.tblgen.run import run_tblgen
from pdl.cli import common


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="OPS.td", help="the TableGen file that defines the ops")
    common.add_include_argument(parser)
    parser.add_argument(
        "-o", dest="output", metavar="TABLE", help="write here, not to standard output"
    )


def run(args: argparse.Namespace) -> int:
    definitions = run_tblgen(args.file, args.include_dirs)
    common.spare_inputs(args.output, definitions.files)
    common.write_output(args.output, definitions.table.dumps())
    return 0
