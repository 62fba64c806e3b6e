"""Find faults in rules that are used together. It needs no IR.

examples:
  pdl lint rules.pdll
  pdl lint stablehlo extra.pdll --json

The exit status is 1 if there is a finding. To silence one, put its code in a comment in or above
any rule that it names, or use allow-file(...) anywhere in the file:
  // pdl-lint: allow(overlap, unused-variable)
"""

from __future__ import annotations

import argparse
import json
import sys

from interp.support.diagnostics import counted
from pdl.cli import common
from pdl.tools.lint import lint


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("rules", metavar="RULES", nargs="+", help="a .pdll or .mlir file, or a library's name")
    common.add_include_argument(parser)
    common.add_table_argument(parser)
    add("--mlir", action="store_true", help="the rules must also run in MLIR 22: be stricter")
    add("--json", action="store_true", help="print the findings as JSON")


def run(args: argparse.Namespace) -> int:
    findings = lint(*args.rules, include_dirs=args.include_dirs, tables=args.tables, mlir=args.mlir)
    if args.json:
        data = {"findings": [finding.to_json() for finding in findings]}
        common.write_output(None, json.dumps(data, indent=2) + "\n")
    elif findings:
        advice = f"to silence one, put '// pdl-lint: allow({findings[0].code})' above its rule"
        lines = [*findings, f"{counted(len(findings), 'finding')}; {advice}"]
        common.show("".join([f"{line}\n" for line in lines]), sys.stdout)
    return 1 if findings else 0
