"""Apply rules and clean-ups to MLIR files until nothing changes.

examples:
  pdl rewrite -r stablehlo --dce --cse --dedup model.mlir -o smaller.mlir
  pdl rewrite -r rules.pdll --natives natives.py --diff input.mlir
  pdl rewrite -r lower.pdll --then -r arith --function 'kernel_*' input.mlir
  pdl rewrite -r rules.pdlc --in-place -j 4 *.mlir
  mlir-opt input.mlir | pdl rewrite -r arith --stats
"""

from __future__ import annotations

import argparse
import os
import re
import stat
import sys
import time
from contextlib import suppress

from interp.support.diagnostics import Diagnostic, PdlError, Source, note
from interp.support.files import keep_original, write_file
from interp.text.document import Binary
from interp.text.printer import STYLES
from pdl.cli import common
from pdl.cli.common import UsageError
from pdl.loading.ruleset import RuleSet, contents_of
from pdl.running import batch
from pdl.running.job import Options
from pdl.running.stats import Stats, describe, total

_FOR_FILECHECK = r"//[ \t]*(?:CHECK[\w{}-]*:|RUN:.{0,1000}FileCheck)"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", metavar="FILE", nargs="*", help="MLIR; '-' or none: standard input"
    )
    common.add_rule_arguments(parser)
    common.add_control_arguments(parser)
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
    add("--diff-printed", action="store_true", help="as --diff, against a print of the input")
    add("--emit-bytecode", action="store_true", help="write MLIR's binary format")
    add("--strip-comments", action="store_true", help="drop comments, as FileCheck needs")
    add("-d", "--depfile", metavar="FILE", help="write the files that OUT depends on, for Make")
    add("--print", choices=STYLES, default="keep", help="keep (default) changes only what it must")
    add("--stats", action="store_true", help="say how often each rule fired, and what took time")
    add("--json", action="store_true", help="as --stats, in JSON")
    add("--trace", action="store_true", help="show each rewrite")
    add = parser.add_argument_group("validation").add_argument
    add("--validate", action="store_true", help="run the IR before and after; fail if it differs")
    common.add_tolerance_arguments(add)
    add("--seed", metavar="N", type=int, help="another seed gives other inputs")
    add = parser.add_argument_group("other").add_argument
    add(
        "--illegal",
        metavar="NAME",
        action="append",
        help="fail, and list what is left, unless this dialect or op is gone at the end",
    )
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
    phases = common.phases(args)
    for phase in phases:
        contents_of(phase).checked_natives()  # so that a missing one is reported once, and first
    make_rule = _make_rule(args, phases) if args.depfile else None
    loading = Stats({}, {}, {"load": time.perf_counter() - began})
    inputs = _read_all(paths)
    options = _options(args) | {"then": phases[1:]}
    plan = batch.Plan(phases[0], options, args.split_input_file, args.in_place, args.diff_printed)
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
    if make_rule is not None:
        write_file(args.depfile, make_rule)
    if args.stats or args.json:
        _report_stats(total([loading, *[result.stats for result in results]]), args.json)
    return 0


def _paths(args: argparse.Namespace) -> list[str]:
    paths = common.input_paths(args)
    if [args.output is not None, args.in_place, args.diff, args.diff_printed].count(True) > 1:
        raise UsageError("choose one of -o, --in-place and --diff (or --diff-printed)")
    if not args.validate and (args.rtol, args.atol, args.seed) != (None, None, None):
        raise UsageError("--rtol, --atol and --seed need --validate")
    if args.emit_bytecode:
        _check_binary_output(args, paths)
    if args.output is not None and len(paths) > 1:
        raise UsageError("-o takes one input file; for several, use --in-place or --diff")
    if args.in_place and "-" in paths:
        raise UsageError("--in-place needs files, not standard input")
    return paths


def _check_binary_output(args: argparse.Namespace, paths: list[str]) -> None:
    if args.diff or args.diff_printed or args.split_input_file:
        raise UsageError("--emit-bytecode does not go with a diff or with --split-input-file")
    if len(paths) > 1 and not args.in_place:
        raise UsageError("--emit-bytecode takes one input file")
    if args.output in (None, "-") and not args.in_place and sys.stdout.isatty():
        raise UsageError("bytecode is not text: name a file with -o")


def _make_rule(args: argparse.Namespace, phases: list[RuleSet]) -> str:
    from pdl.loading.read import resolve
    from pdl.tools.build import make_rule

    read = [path for path in args.files if path != "-"]
    read += [resolve(name) for name in args.rules if name is not None]
    read += [path for phase in phases for path in contents_of(phase).dependencies]
    read += [*args.natives, *args.tables]
    common.check_depfile(args, [*read, *common.input_paths(args)])
    return make_rule(args.output, read)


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
    options["illegal"] = args.illegal
    options["style"] = args.print
    options["strip_comments"] = args.strip_comments
    options["emit_bytecode"] = args.emit_bytecode
    options["validate"] = args.validate
    options["rtol"] = args.rtol
    options["atol"] = args.atol
    options["seed"] = args.seed or 0
    options["trace"] = common.report if args.trace else None
    return options


def _write(
    args: argparse.Namespace, inputs: list[Source | Binary], outcomes: list[batch.Outcome]
) -> None:
    if args.in_place:
        _write_in_place(inputs, outcomes)
    elif args.diff:
        _show_diffs(inputs, outcomes)
    elif args.diff_printed:
        for given, outcome in zip(inputs, outcomes, strict=True):
            _show_diff(f"{given.name}.printed", outcome.reprinted, outcome)
    else:
        keeps_comments = args.print == "keep" and not (args.strip_comments or args.emit_bytecode)
        if keeps_comments and args.output in (None, "-") and _is_piped():
            _warn_of_checks(inputs, outcomes)
        common.write_output(args.output, batch.joined([outcome.content for outcome in outcomes]))


def _is_piped() -> bool:
    with suppress(OSError):
        return stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)
    return False


def _warn_of_checks(inputs: list[Source | Binary], outcomes: list[batch.Outcome]) -> None:
    for given, outcome in zip(inputs, outcomes, strict=True):
        if isinstance(given, Binary) or "//" not in given.text:
            continue
        found = re.search(_FOR_FILECHECK, given.text)
        if found and re.search(_FOR_FILECHECK, str(outcome.content)):
            message = (
                "the output keeps its comments, so in FileCheck each check would match itself; "
                "pass --strip-comments"
            )
            common.report(Diagnostic(message, given.place(found.start()), severity="warning"))


def _write_in_place(inputs: list[Source | Binary], outcomes: list[batch.Outcome]) -> None:
    changed: list[Diagnostic] = []
    try:
        for given, outcome in zip(inputs, outcomes, strict=True):
            if batch.is_unchanged(given, outcome.content):
                continue
            loses_text = outcome.through_tool or isinstance(outcome.content, bytes)
            if loses_text and isinstance(given, Source):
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
    for given in inputs:
        if isinstance(given, Binary):
            problem = f"--diff needs text, and {given.name} is in MLIR's binary format"
            raise UsageError(f"{problem}; try --diff-printed")
    for given, outcome in zip(inputs, outcomes, strict=True):
        assert isinstance(given, Source)
        if outcome.through_tool and not batch.is_unchanged(given, outcome.content):
            common.report(note("--diff-printed leaves out what only the tool's printing changed"))
        _show_diff(given.name, given.text, outcome)


def _show_diff(name: str, before: str, outcome: batch.Outcome) -> None:
    from pdl.running.diff import diff_pieces

    for piece in diff_pieces(name.replace(os.sep, "/"), before, str(outcome.content)):
        common.show(piece, sys.stdout)


def _report_stats(stats: Stats, as_json: bool) -> None:
    if as_json:
        import json

        sys.stderr.write(json.dumps(stats.to_json(), indent=2) + "\n")
    else:
        common.report(describe(stats))
