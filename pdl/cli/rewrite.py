"""Apply rules and clean-ups to MLIR files until nothing changes.

examples:
  pdl rewrite -r stablehlo --dce --cse --dedup model.mlir -o smaller.mlir
  pdl rewrite -r rules.pdll --natives natives.py --diff input.mlir
  pdl rewrite -r rules.pdlc --in-place -j 4 *.mlir
  mlir-opt input.mlir | pdl rewrite -r arith --stats
"""

from __future__ import annotations

import argparse
import os
import sys
import time

from interp.support.diagnostics import Diagnostic, PdlError, Source, note
from interp.support.files import keep_original, write_file
from interp.text.document import Binary
from interp.text.printer import STYLES
from pdl.cli import common
from pdl.cli.common import UsageError
from pdl.loading.ruleset import contents_of
from pdl.running import batch
from pdl.running.job import Options
from pdl.running.stats import Stats, describe, total


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="*", help="MLIR; '-' or none: standard input"
    )
    common.add_rule_arguments(parser)
    add = parser.add_argument_group("clean-ups").add_argument
    add("--inline", action="store_true", help="inline the calls of private functions")
    add("--dce", action="store_true", help="remove dead ops and unreachable private symbols")
    add(
        "--dce-collectives",
        action="store_true",
        help="as --dce, and unused collectives across partitions too",
    )
    add("--cse", action="store_true", help="merge equal effect-free ops")
    add("--dedup", action="store_true", help="merge equal private functions and executables")
    add = parser.add_argument_group("output").add_argument
    add("-o", dest="output", metavar="OUT", help="write here, not to standard output")
    add("-i", "--in-place", action="store_true", help="replace each file that changes")
    add("--diff", action="store_true", help="print the changes as a unified diff")
    add("--print", choices=STYLES, default="keep", help="keep (default) changes only what it must")
    add("--stats", action="store_true", help="say how often each rule fired, and what took time")
    add("--json", action="store_true", help="as --stats, in JSON")
    add("--trace", action="store_true", help="show each rewrite")
    add = parser.add_argument_group("other").add_argument
    add(
        "--ties", choices=("pdl", "mlir"), default="pdl", help="mlir: the first match recorded wins"
    )
    add("--max-rewrites", metavar="N", type=common.positive, help="report a loop after so many")
    add("--opt-tool", metavar="COMMAND", help="an mlir-opt for other dialects, 'jaxlib' or 'none'")
    add("--opt-timeout", metavar="SECONDS", type=common.seconds, help="how long to wait for it")
    add("--split-input-file", action="store_true", help="treat text between '// -----' lines apart")
    add("-j", dest="jobs", metavar="N", type=common.positive, default=1, help="files at a time")


def run(args: argparse.Namespace) -> int:
    paths = _paths(args)
    if paths != ["-"] and common.would_overwrite(args.output, paths[0]):
        args.in_place = True  # with all the care that this takes
    else:
        common.spare_inputs(args.output, paths)
    began = time.perf_counter()
    rules = common.rule_set(args)
    contents_of(rules).checked_natives()  # so that a missing one is reported once, and first
    loading = Stats({}, {}, {"load": time.perf_counter() - began})
    inputs = _read_all(paths)
    plan = batch.Plan(rules, _options(args), args.split_input_file, binary=args.in_place)
    outcomes = []
    with common.progress("rewriting", len(inputs)) as advance:
        for outcome in batch.run_all(plan, inputs, args.jobs):
            outcomes.append(outcome)
            advance()
    if faults := [fault for outcome in outcomes for fault in outcome.faults]:
        raise PdlError(*dict.fromkeys(faults))
    results = [result for outcome in outcomes for result in outcome.results]
    for remark in {one: None for result in results for one in result.notes}:
        common.report(remark)
    _write(args, inputs, outcomes)
    if args.stats or args.json:
        _report_stats(total([loading, *[result.stats for result in results]]), args.json)
    return 0


def _paths(args: argparse.Namespace) -> list[str]:
    paths: list[str] = args.files or ["-"]
    if [args.output is not None, args.in_place, args.diff].count(True) > 1:
        raise UsageError("choose one of -o, --in-place and --diff")
    if args.output is not None and len(paths) > 1:
        raise UsageError("-o takes one input file; for several, use --in-place or --diff")
    if args.in_place and "-" in paths:
        raise UsageError("--in-place needs files, not standard input")
    if not args.files and sys.stdin.isatty():
        raise UsageError("name an input file, or '-' for standard input")
    return paths


def _read_all(paths: list[str]) -> list[Source | Binary]:
    inputs = []
    faults: list[Diagnostic] = []
    for path in paths:
        try:
            inputs.append(common.read_ir(path))
        except PdlError as problem:
            faults.extend(problem.diagnostics)
    if faults:
        raise PdlError(*faults)
    return inputs


def _options(args: argparse.Namespace) -> Options:
    options = common.job_options(args)
    options["style"] = args.print
    options["trace"] = common.report if args.trace else None
    return options


def _write(
    args: argparse.Namespace, inputs: list[Source | Binary], outcomes: list[batch.Outcome]
) -> None:
    if args.in_place:
        _write_in_place(inputs, outcomes)
    elif args.diff:
        _show_diffs(inputs, outcomes)
    else:
        common.write_output(args.output, batch.joined([outcome.content for outcome in outcomes]))


def _write_in_place(inputs: list[Source | Binary], outcomes: list[batch.Outcome]) -> None:
    changed: list[Diagnostic] = []
    try:
        for given, outcome in zip(inputs, outcomes, strict=True):
            if batch.is_unchanged(given, outcome.content):
                continue
            if outcome.through_tool and isinstance(given, Source):
                common.report(keep_original(given.name))
            write_file(given.name, outcome.content)
            changed.append(note(f"{given.name} was already changed"))
    except PdlError as problem:
        raise PdlError(*problem.diagnostics, *changed) from None
    except KeyboardInterrupt:
        for one in changed:
            common.report(one)
        raise


def _show_diffs(inputs: list[Source | Binary], outcomes: list[batch.Outcome]) -> None:
    from pdl.running.diff import diff_pieces

    for given in inputs:
        if isinstance(given, Binary):
            raise UsageError(f"--diff needs text, and {given.name} is in MLIR's binary format")
    for given, outcome in zip(inputs, outcomes, strict=True):
        assert isinstance(given, Source)
        for piece in diff_pieces(given.name.replace(os.sep, "/"), given.text, str(outcome.content)):
            common.show(piece, sys.stdout)


def _report_stats(stats: Stats, as_json: bool) -> None:
    if as_json:
        import json

        sys.stderr.write(json.dumps(stats.to_json(), indent=2) + "\n")
    else:
        common.report(describe(stats))
