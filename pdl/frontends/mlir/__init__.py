"""MLIR's `pdl` and `pdl_interp` dialects, in and out.

`ops` defines each op once; `parse` and `spell` follow those definitions. `patterns` converts
between `pdl` ops and rules, and `read_interp` and `write_interp` between `pdl_interp` and blocks.
"""

from __future__ import annotations

from attrs import evolve

from interp.bytecode.program import Program
from interp.ir.attributes import UNIT
from interp.ir.core import Module, Op, Registry
from interp.ir.opinfo import SINGLE
from interp.support.diagnostics import Diagnostic, PdlError, Source, error, shorten, warning
from interp.support.limits import headroom
from interp.tables.misspellings import misspelling_warnings
from interp.tables.registry import Dialects
from interp.tables.table import Table
from pdl.compiler.assemble import assemble
from pdl.compiler.rewriters import replaced_ops
from pdl.frontends.mlir.codecs import STRING
from pdl.frontends.mlir.parse import InvalidOpError, read_ops
from pdl.frontends.mlir.patterns import read_pattern
from pdl.frontends.mlir.read_interp import read_functions, symbols
from pdl.rules.model import OperationNode, Rule, RuleFile
from pdl.rules.verify import verify


def read_dialect(source: Source, tables: tuple[Table, ...] = ()) -> RuleFile | Program:
    """The verified rules of a file of `pdl` ops, or the program in a file of `pdl_interp` ops."""
    with headroom:
        module = read_ops(source, tables)
        try:
            if not any(op.name.startswith("pdl_interp.") for op in module.ops()):
                return _read_patterns(module, tables)
            for op in module.ops():
                if op.name == "pdl.pattern":
                    raise InvalidOpError(op, "a file can hold patterns or pdl_interp, but not both")
            return assemble(evolve(read_functions(module), tables=tables))
        except InvalidOpError as problem:
            raise PdlError(_diagnostic(problem, module)) from None


def _diagnostic(problem: InvalidOpError, module: Module) -> Diagnostic:
    owner: Op | None = problem.op
    while owner is not None and owner.name != "pdl.pattern":
        owner = owner.parent
    name = owner.attributes.get("sym_name") if owner else None
    return Diagnostic(problem.message, module.place(problem.op), STRING.decode(name or UNIT))


def _read_patterns(module: Module, tables: tuple[Table, ...]) -> RuleFile:
    symbols(module.root)  # refuses a name that is defined twice
    ops = [op for block in module.root.regions[0].blocks for op in block]
    others = [inner for op in ops if op.name != "pdl.pattern" for inner in op.walk()]
    for op in others:
        if op.name.startswith("pdl."):
            raise InvalidOpError(
                op, "patterns must be at the top level, or in the file's one module"
            )
    rules, problems = [], []
    for op in ops:
        if op.name != "pdl.pattern":
            continue
        try:
            rules.append(read_pattern(op, module.source))
        except InvalidOpError as problem:
            problems.append(_diagnostic(problem, module))
    if problems:
        raise PdlError(*problems)
    if others and not rules:
        raise InvalidOpError(others[0], "this file has no rules: no 'pdl' or 'pdl_interp' ops")
    verify(rules)
    loaded = {"builtin", *(op.name.partition(".")[0] for op in others)}
    for rule in rules:
        _check_result_types(rule, loaded, module.dialects)
    ignored = [
        warning(f"'{shorten(op.name)}' is not a pattern, and is ignored", module.place(op))
        for op in others[:1]
    ]
    misspelled = misspelling_warnings(module, Dialects(tables))
    return RuleFile(tuple(rules), tables=tables, warnings=(*ignored, *misspelled))


def _check_result_types(rule: Rule, loaded: set[str], dialects: Registry) -> None:
    """MLIR checks a new op's types only if the file has an op of its dialect, which loads it."""
    replaced = replaced_ops(rule)
    for node in rule.rewrite:
        if not isinstance(node, OperationNode) or node.types or node in replaced:
            continue
        name = node.name or ""
        info = dialects.op(name) if name.partition(".")[0] in loaded else None
        if info and not info.infers_results and any(g.arity == SINGLE for g in info.results):
            message = f"'{name}' has results whose types cannot be inferred; write them"
            raise error(message, node.span, rule.title)
