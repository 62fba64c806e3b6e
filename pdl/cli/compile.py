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
import re
import sys
from typing import TYPE_CHECKING

from interp.bytecode import pdlc
from interp.bytecode.program import Program
from interp.support.diagnostics import error, read_bytes
from interp.support.files import write_file
from interp.support.limits import headroom
from interp.tables.table import Table
from pdl.cli import common
from pdl.cli.common import UsageError
from pdl.loading import read as loading
from pdl.loading.contents import Contents
from pdl.loading.ruleset import ONE_MATCHER

if TYPE_CHECKING:
    from pdl.rules.model import RuleFile

_FORMS = ("bytecode", "asm", "pdl", "pdl-interp", "predicates", "tree", "dot", "stubs")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("rules", metavar="RULES", nargs="+", help=common.RULES_HELP)
    add("-o", dest="output", metavar="OUT", help="write here, not to standard output")
    common.add_include_argument(parser)
    add("--emit", choices=_FORMS, default="bytecode", help="what to write (default: bytecode)")
    add("--print", choices=("custom", "generic"), default="custom", help="the form of emitted MLIR")
    add("--profile", metavar="FILE", help="order the tests by a profile from 'pdl profile'")
    add("-d", "--depfile", metavar="FILE", help="write the files that OUT depends on, for Make")
    common.add_natives_argument(parser)
    table_help = "know the ops of a table saved by 'pdl dialect'"
    add("--table", dest="tables", metavar="TABLE", action="append", default=[], help=table_help)


def run(args: argparse.Namespace) -> int:
    if args.depfile and args.output is None:
        raise UsageError("--depfile needs -o, which is its target")
    if args.emit == "bytecode" and args.output is None and sys.stdout.isatty():
        raise UsageError("bytecode is not text: name a file with -o, or choose another --emit")
    paths = [loading.resolve(rules) for rules in args.rules]
    tables = [Table.load(path) for path in args.tables]
    read, *others = loading.read_rules(loading.open_rules(paths), args.include_dirs, tables)
    if others:
        raise error(ONE_MATCHER)
    paths += () if isinstance(read, Program) else read.dependencies
    paths += [*args.tables, *filter(None, [args.profile])]
    inputs = set(map(os.path.realpath, paths + args.natives))
    for flag, path in (("-o", args.output), ("--depfile", args.depfile)):
        if path and os.path.realpath(path) in inputs:
            raise UsageError(f"{flag} would overwrite the input {path}")
    if not isinstance(read, Program):
        _warn(args, read)
    with headroom:
        content = _emit(args, read)
    if args.emit == "stubs" and _holds_other_text(args.output, content):
        raise UsageError(f"{args.output} exists and may hold your work; remove it, or name another")
    common.write_output(args.output, content)
    if args.depfile:
        write_file(args.depfile, _make_rule(args.output, paths))
    return 0


def _warn(args: argparse.Namespace, read: RuleFile) -> None:
    """Bytecode keeps no C++ bodies, so this is the last chance to say that one is shadowed."""
    shadowed = tuple(loading.shadowed_natives(read)) if args.emit == "bytecode" else ()
    compiled = loading.Compiled((), read.warnings, shadowed=shadowed)
    for warning in Contents(compiled, args.natives if shadowed else ()).warnings:
        common.report(warning)


def _holds_other_text(path: str | None, content: str | bytes) -> bool:
    if path is None or not os.path.isfile(path):
        return False
    return read_bytes(path).decode(errors="replace") not in ("", content)


def _emit(args: argparse.Namespace, read: RuleFile | Program) -> str | bytes:
    profile = None
    if args.profile:
        if isinstance(read, Program):
            raise error("--profile needs rules from source; this matcher is already built")
        from pdl.tools.profile import Profile

        profile = Profile.load(args.profile)
    if args.emit == "bytecode":
        return pdlc.dumps(loading.compile_read([read], profile).programs[0])
    if args.emit == "stubs":
        from pdl.loading.missing import stubs_for_missing

        return stubs_for_missing(read, args.natives)
    from pdl.tools.emit import emit

    priority = None
    if profile is not None and not isinstance(read, Program):
        from pdl.compiler.profiles import guide

        priority = guide.priority(read, profile)
    text, warnings = emit(args.emit, read, args.print == "generic", priority)
    for warning in warnings:
        common.report(warning)
    return text


def _make_rule(target: str, prerequisites: list[str]) -> str:
    def escaped(path: str) -> str:
        if "\n" in path:
            raise error(f"Make cannot name the file {path!r}")
        return re.sub(r"([ \t#:])", r"\\\1", path).replace("$", "$$")

    return f"{escaped(target)}: {' '.join(map(escaped, dict.fromkeys(prerequisites)))}\n"
