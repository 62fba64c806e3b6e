"""Print where rules match in MLIR files. Their rewrites are ignored, and nothing is changed.

examples:
  pdl find -r rules.pdll *.mlir
  pdl find -r stablehlo --count model.mlir
  pdl find -r rules.pdll --json input.mlir

The exit status is 0 with or without matches, and 1 if a file could not be searched.
"""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterator

from interp.support.diagnostics import Diagnostic, PdlError
from pdl.cli import common
from pdl.running.batch import parts_of
from pdl.running.stats import add_to, count_lines
from pdl.tools.find import Finder, Matches


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", metavar="FILE", nargs="*", help="MLIR; '-' or none: standard input")
    common.add_rule_arguments(parser, required=True)
    add("--count", action="store_true", help="print only the number of matches of each rule")
    add("--json", action="store_true", help="print JSON, with the variables of each match")
    add = parser.add_argument_group("as for 'pdl rewrite'").add_argument
    common.add_function_argument(parser)
    add("--opt-tool", metavar="COMMAND")
    add("--opt-timeout", metavar="SECONDS", type=common.seconds)
    add("--split-input-file", action="store_true")


def run(args: argparse.Namespace) -> int:
    rules = common.rule_set(args)
    finder = Finder(rules, args.functions, args.opt_tool, args.opt_timeout)
    counts = dict.fromkeys(rules.names, 0)
    matches = []
    notes: dict[Diagnostic, None] = {}
    faults: list[Diagnostic] = []
    for found in _search(finder, args, faults):
        add_to(counts, found.counts)
        notes |= dict.fromkeys(found.notes)
        if args.count:
            continue
        if args.json:
            matches += [match.to_json() for match in found.matches]
        else:
            common.show("".join([f"{match}\n" for match in found.matches]), sys.stdout)
    if args.json:
        data = {"counts": counts} if args.count else {"matches": matches}
        common.write_output(None, json.dumps(data, indent=2) + "\n")
    elif args.count:
        common.write_output(None, "".join([f"{line}\n" for line in count_lines(counts)]))
    for remark in notes:
        common.report(remark)
    if faults:
        raise PdlError(*faults)
    return 0


def _search(
    finder: Finder, args: argparse.Namespace, faults: list[Diagnostic]
) -> Iterator[Matches]:
    """A bad input adds to `faults`, and the search goes on."""
    for path in common.input_paths(args):
        try:
            given = common.read_ir(path)
        except PdlError as problem:
            faults += problem.diagnostics
            continue
        for part, _ in parts_of(given, args.split_input_file):
            try:
                yield finder.search(part, args.json and not args.count)
            except PdlError as problem:
                faults += problem.diagnostics
