"""Compile rules to bytecode, or print a stage of the compiler.

examples:
  pdl compile rules.pdll -o rules.pdlc --depfile rules.d
  pdl compile rules.pdll --emit=tree
  pdl compile rules.pdll --emit=dot | dot -Tsvg -o matcher.svg
  pdl compile rules.pdll --emit=stubs -o natives.py
"""

from __future__ import annotations

import argparse
import os
import sys

from interp.support.diagnostics import read_bytes
from interp.support.files import write_file
from pdl.cli import common
from pdl.cli.common import UsageError
from pdl.tools.build import FORMS, Build


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("rules", metavar="RULES", nargs="+", help=common.RULES_HELP)
    add("-o", dest="output", metavar="OUT", help="write here, not to standard output")
    common.add_include_argument(parser)
    add("--emit", choices=FORMS, default="bytecode", help="what to write (default: bytecode)")
    add("--print", choices=("custom", "generic"), default="custom", help="the form of emitted MLIR")
    add("--profile", metavar="FILE", help="order the tests by a profile from 'pdl profile'")
    add("-d", "--depfile", metavar="FILE", help="write the files that OUT depends on, for Make")
    common.add_natives_argument(parser)
    common.add_table_argument(parser)


def run(args: argparse.Namespace) -> int:
    if args.emit == "bytecode" and args.output is None and sys.stdout.isatty():
        raise UsageError("bytecode is not text: name a file with -o, or choose another --emit")
    build = Build(args.rules, args.include_dirs, args.tables, args.natives, args.profile)
    common.spare_inputs(args.output, build.inputs())
    if args.depfile:
        common.check_depfile(args, build.inputs())
    for warning in build.warnings(args.emit):
        common.report(warning)
    content, warnings = build.emit(args.emit, generic=args.print == "generic")
    for warning in warnings:
        common.report(warning)
    if args.emit == "stubs" and _holds_other_text(args.output, content):
        raise UsageError(f"{args.output} exists and may hold your work; remove it, or name another")
    common.write_output(args.output, content)
    if args.depfile:
        write_file(args.depfile, build.make_rule(args.output))
    return 0


def _holds_other_text(path: str | None, content: str | bytes) -> bool:
    if path is None or not os.path.isfile(path):
        return False
    return read_bytes(path).decode(errors="replace") not in ("", content)
