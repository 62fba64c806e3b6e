"""Prove that rules keep the results of a program, or show an input on which one does not.

examples:
  pdl prove rules.pdll
  pdl prove arith --rule AddiZero
  pdl prove rules.pdll --natives natives.py --json -o findings

Each rule is proved, refuted, unknown or unsupported. The exit status is 1 if a rule is refuted.
This needs the solver: pip install bitwuzla
"""

from __future__ import annotations

import argparse
import json
import sys
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack

from interp.support.diagnostics import counted
from pdl.cli import common
from pdl.tools.prove import STEPS, Proof, prove


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("rules", metavar="RULES", nargs="+", help="a .pdll or .mlir file, or a library's name")
    add("--rule", metavar="NAME", action="append", default=[], help="prove only this rule")
    common.add_include_argument(parser)
    common.add_natives_argument(parser)
    common.add_table_argument(parser)
    add(
        "--steps",
        metavar="N",
        type=common.positive,
        default=STEPS,
        help="how far the solver may go on one query (default: %(default)s)",
    )
    add("--json", action="store_true", help="print the verdicts as JSON")
    add(
        "-o",
        dest="output",
        metavar="DIR",
        default="prove-findings",
        help="save counterexamples here (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    with ExitStack() as stack:
        bars: list[Callable[[], None]] = []

        def tell(proof: Proof, total: int) -> None:
            if not args.json:  # the verdicts themselves show the progress
                common.show(f"{proof}\n", sys.stdout)
            if args.json or not sys.stdout.isatty():
                if not bars:
                    bars.append(stack.enter_context(common.progress("proving", total)))
                bars[0]()

        proofs = prove(
            *args.rules,
            only=args.rule,
            natives=args.natives,
            include_dirs=args.include_dirs,
            tables=args.tables,
            steps=args.steps,
            output=args.output,
            progress=tell,
        )
    if args.json:
        data = {"rules": [proof.to_json() for proof in proofs]}
        common.write_output(None, json.dumps(data, indent=2) + "\n")
    counts = Counter(proof.verdict for proof in proofs)
    if len(proofs) != 1:
        tally = "".join([f", {count} {verdict}" for verdict, count in sorted(counts.items())])
        common.report(counted(len(proofs), "rule") + tally)
    return 1 if counts["refuted"] else 0
