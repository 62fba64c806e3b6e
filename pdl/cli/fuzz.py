"""Try rules on generated IR: find loops, invalid IR, and results that vary or depend on order.

examples:
  pdl fuzz -r rules.pdll --natives natives.py
  pdl fuzz -r rules.pdll --run    # also compare what the IR computes
  pdl fuzz -r stablehlo --seed 7 --examples 5000 --skip order
  pdl fuzz -r rules.pdll --replay fuzz-findings/order-5f0e21.mlir
  pdl fuzz                # test the compiler itself
"""

from __future__ import annotations

import argparse
import shlex
import sys

from interp.support.diagnostics import Source, read_bytes
from pdl.cli import common
from pdl.cli.common import UsageError
from pdl.loading.ruleset import contents_of
from pdl.tools.fuzz import default_examples, fuzz
from pdl.tools.fuzz.findings import (
    INVALID,
    KINDS,
    LOOP,
    RESULT,
    FuzzFinding,
    FuzzReport,
    Saved,
    save,
    summary,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    common.add_rule_arguments(parser)
    add = parser.add_argument
    add("--seed", metavar="N", type=int, default=0, help="the same seed gives the same findings")
    add(
        "--examples",
        metavar="N",
        type=common.positive,
        help="inputs to try (default: 200, or 5 for each rule)",
    )
    add(
        "--skip",
        metavar="KIND",
        choices=KINDS,
        action="append",
        default=[],
        help=f"leave out one kind of finding: {', '.join(KINDS)}",
    )
    add(
        "-o",
        dest="folder",
        metavar="DIR",
        default="fuzz-findings",
        help="save the findings' inputs here (default: fuzz-findings)",
    )
    add("--run", action="store_true", help="run each example before and after, and compare")
    common.add_tolerance_arguments(add)
    add("--replay", metavar="FILE", help="examine this IR, and generate none")
    add("--property", metavar="NAME", help="with --replay: check this property of the compiler")


def run(args: argparse.Namespace) -> int:
    if not args.run and (args.rtol, args.atol) != (None, None):
        raise UsageError("--rtol and --atol need --run")
    if args.run and (not args.rules or args.property is not None or RESULT in args.skip):
        raise UsageError(f"--run needs rules (-r), and neither --property nor --skip {RESULT}")
    if args.property is not None:
        report = _replay_property(args)
    elif args.replay is not None:
        report = _replay(args)
    else:
        if not args.rules and (args.natives or args.tables or args.include_dirs or args.skip):
            raise UsageError("--natives, --table, -I and --skip need rules (-r)")
        rules = common.rule_set(args) if args.rules else None
        examples = args.examples or default_examples(rules)
        with common.progress("fuzzing", examples) as advance:
            report = fuzz(
                rules or (),
                seed=args.seed,
                examples=examples,
                skip=args.skip,
                progress=advance,
                run=args.run,
                rtol=args.rtol,
                atol=args.atol,
            )
    for finding in report.findings:
        common.show(f"{finding}\n", sys.stdout)
        if finding.input is not None and args.replay is None:
            command = _replay_command(finding, save(finding, args.folder), args)
            common.show(f"replay: {shlex.join(command)}\n\n", sys.stdout)
    common.report(summary(report))
    return 0 if report.ok else 1


def _replay(args: argparse.Namespace) -> FuzzReport:
    from interp.text.document import Document
    from pdl.tools.fuzz.campaign import replay
    from pdl.tools.fuzz.results import Running

    if not args.rules:
        raise UsageError("--replay needs rules (-r)")
    rules = common.rule_set(args)
    document = Document.read(common.read_ir(args.replay), contents_of(rules).dialects)
    for remark in document.notes():
        common.report(remark)
    return replay(rules, document, args.skip, Running(args.rtol, args.atol) if args.run else None)


def _replay_property(args: argparse.Namespace) -> FuzzReport:
    from pdl.tools.fuzz.processes import Processes
    from pdl.tools.fuzz.properties import Case
    from pdl.tools.fuzz.selftest import PROPERTIES, check

    if args.property not in PROPERTIES:
        raise UsageError(f"--property must be one of {', '.join(PROPERTIES)}")
    if args.replay is None or len(args.rules) != 1:
        raise UsageError("--property needs --replay and one file of rules (-r)")
    case = Case(Source.read(args.replay).text, read_bytes(args.rules[0]), args.rules[0])
    with Processes() as processes:
        finding = check(args.property, case, processes)
    return FuzzReport((finding,) if finding else (), 1, {})


def _replay_command(finding: FuzzFinding, saved: Saved, args: argparse.Namespace) -> list[str]:
    """The command that shows a finding again."""
    if saved.rules is not None:
        return ["pdl", "fuzz", "-r", saved.rules, "--property", finding.kind, "--replay", saved.ir]
    flags = {
        "-r": args.rules,
        "-I": args.include_dirs,
        "--natives": args.natives,
        "--table": args.tables,
    }
    words = [word for flag, values in flags.items() for value in values for word in (flag, value)]
    if finding.kind in (LOOP, INVALID):
        return ["pdl", "rewrite", *words, saved.ir]
    words += [word for kind in args.skip for word in ("--skip", kind)]
    if finding.kind == RESULT:
        limits = {"--rtol": args.rtol, "--atol": args.atol}
        words += ["--run", *[f"{flag}={it}" for flag, it in limits.items() if it is not None]]
    return ["pdl", "fuzz", *words, "--replay", saved.ir]
