"""Run rules on a file as 'pdl rewrite' would, and say why each did or did not fire.

examples:
  pdl explain -r rules.pdll input.mlir                  the nearest misses of each silent rule
  pdl explain -r rules.pdll input.mlir --rule AddZero   one rule, even if it fired
  pdl explain -r stablehlo --dce model.mlir --line 12   what was tried at one op, and what won

No file is changed. The exit status is 1 if the run itself loops or fails.
"""

from __future__ import annotations

import argparse
import json
import sys

from interp.support.diagnostics import PdlError
from pdl.cli import common
from pdl.tools.explain import explain_input


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="MLIR; '-' is standard input")
    common.add_rule_arguments(parser, required=True)
    parser.add_argument("--rule", metavar="NAME", help="explain only this rule")
    parser.add_argument("--line", metavar="N", type=common.positive, help="start from this op")
    parser.add_argument("--json", action="store_true", help="print JSON, with every rule")
    common.add_control_arguments(parser)
    add = parser.add_argument_group("as for 'pdl rewrite'").add_argument
    for flag in ("--inline", "--dce", "--dce-collectives", "--cse", "--dedup"):
        add(flag, action="store_true")
    add("--ties", choices=("pdl", "mlir"), default="pdl")
    add("--max-rewrites", metavar="N", type=common.positive)
    add("--opt-tool", metavar="COMMAND")
    add("--opt-timeout", metavar="SECONDS", type=common.seconds)


def run(args: argparse.Namespace) -> int:
    options = common.job_options(args)
    rules, *later = common.phases(args)
    options["then"] = later
    explanation = explain_input(common.read_ir(args.file), rules, args.rule, args.line, options)
    if args.json:
        common.write_output(None, json.dumps(explanation.to_json(), indent=2) + "\n")
    else:
        common.show(f"{str(explanation) or 'There are no rules.'}\n", sys.stdout)
    if explanation.errors:
        raise PdlError(*explanation.errors)
    return 0
