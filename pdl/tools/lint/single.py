"""Faults that one rule has on its own: demands that conflict, and names that are not known."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from interp.ir.attributes import Attribute
from interp.ir.opinfo import SINGLE, VARIADIC, AttributeInfo, GroupInfo, OpInfo
from interp.ir.types import Type, element_type
from interp.support.diagnostics import counted, did_you_mean, shorten
from interp.tables.constraints import passes
from interp.tables.registry import Dialects
from interp.tables.relations import same_type_groups
from pdl.rules.constants import is_of_a_dialect
from pdl.rules.groups import shape_of
from pdl.rules.model import Node, OperationNode, Rule, RuleFile
from pdl.tools.cells import (
    OPERAND,
    SIDES,
    TYPE_EDGE,
    Cell,
    Edge,
    Side,
    attribute_edge,
)
from pdl.tools.lint.findings import Findings
from pdl.tools.lint.graph import RuleConflict, RuleGraph
from pdl.tools.quoting import listing, spell
from pdl.tools.similar_names import closest
from pdl.tools.written import Written


def check_file(file: RuleFile, rules: Sequence[Written], findings: Findings) -> None:
    """Report the unused variables and warnings that the front end found."""
    by_span = {rule.span: rule for rule in rules}
    for name, span, rule_span in file.unused:
        message = f"'{shorten(name)}' is never used; if that is meant, call it '_{shorten(name)}'"
        if rule_span in by_span:  # or else it is a second reading of an included file
            findings.add("unused-variable", message, [by_span[rule_span]], span)
    by_name = {rule.name: rule for rule in rules}
    for warning in file.warnings:
        owners = [by_name[warning.rule]] if warning.rule in by_name else []
        findings.add("compiler", warning.message, owners, warning.place)


def check(rule: Written, dialects: Dialects, findings: Findings) -> bool:
    """Says whether the rule can match at all."""
    first = rule.variants[0]
    for node in (*first.match, *first.rewrite):
        if isinstance(node, OperationNode) and node.name is not None:
            for code, message in _unknown_names(node, node.name, dialects):
                findings.add(code, message, [rule], node.span)
    faults = [next(_impossible(variant, dialects), None) for variant in rule.variants]
    if None in faults or faults[0] is None:
        return True
    reason, node = faults[0]
    findings.add("never-matches", f"the rule never matches{reason}", [rule], node.span)
    return False


def _unknown_names(node: OperationNode, name: str, dialects: Dialects) -> Iterator[tuple[str, str]]:
    info, dialect = dialects.op(name), name.partition(".")[0]
    if info is None:
        if known := dialects.names(dialect):
            message = f"the table of '{dialect}' has no op '{shorten(name)}'"
            yield "unknown-op", message + _guess(closest(name, known))
        return
    for key, _ in node.attributes:
        if key not in info.own_names and "." not in key:  # any op may carry another dialect's
            own = listing([f"'{own}'" for own in sorted(info.own_names)]) or "none"
            advice = _guess(closest(key, info.own_names)) or f"; it has {own}"
            yield "unknown-attribute", f"'{name}' has no attribute '{shorten(key)}'{advice}"


def _guess(name: str | None) -> str:
    return f"; {did_you_mean(name)}" if name else ""


def _impossible(rule: Rule, dialects: Dialects) -> Iterator[tuple[str, Node]]:
    try:
        graph = RuleGraph(rule, is_typical=False)
    except RuleConflict as conflict:
        yield f": {conflict}", conflict.node
        return
    for node in rule.match:
        if isinstance(node, OperationNode) and (info := dialects.op(node.name or "")):
            for reason in _against_table(node, graph.cells[node].final, info):
                yield f" valid IR: {reason}", node


def _against_table(node: OperationNode, op: Cell, info: OpInfo) -> Iterator[str]:
    demands: list[tuple[str, AttributeInfo | GroupInfo, Cell | None]] = [
        (f"the attribute '{entry.name}'", entry, op.parts.get(attribute_edge(entry.name)))
        for entry in info.attributes
    ]
    types: dict[str, Type] = {}
    for side in SIDES:
        groups = info.operands if side == OPERAND else info.results
        keys = info.operand_keys if side == OPERAND else info.result_keys
        entries = node.operands if side == OPERAND else node.types
        yield from _miscount(info, side, groups, entries, op)
        for index, group in enumerate(groups):
            if group.arity != SINGLE:
                break
            if value := op.parts.get(Edge(side, index)):
                type_ = value.part(TYPE_EDGE)
                demands.append((f"the type of {side} {index}", group, type_))
                if isinstance(type_.constant, Type):
                    types[keys[index]] = type_.constant
    for what, entry, cell in demands:
        constant = cell.constant if cell else None
        test = info.table.test_of(entry)
        if not isinstance(constant, Attribute | Type) or test is None:
            continue
        if is_of_a_dialect(constant):
            continue  # a dialect's type may implement any interface
        if not passes(test, constant):
            must = f"; it must be {entry.constraint}" if entry.constraint else ""
            yield f"{what} of '{info.name}' cannot be {spell(constant)}{must}"
    for names in same_type_groups(info):
        # Shapes need only be compatible.
        given = list({element_type(types[name]): None for name in names if types.get(name)})
        if len(given) > 1:
            yield f"'{info.name}' cannot have both {spell(given[0])} and {spell(given[1])}"


def _miscount(
    info: OpInfo, side: Side, groups: Sequence[GroupInfo], entries: Sequence[Node], op: Cell
) -> Iterator[str]:
    least = sum(group.arity == SINGLE for group in groups)
    is_open = any(group.arity == VARIADIC for group in groups)
    numbers = [number + 1 for number in op.numbered(side)]
    wanted = max([shape_of(entries).count(False), *numbers])
    if wanted > len(groups) and not is_open:
        has = ("at most " if least < len(groups) else "") + counted(len(groups), side)
    elif wanted < least and side in op.facts:
        has = ("at least " if least < len(groups) else "") + counted(least, side)
    else:
        return
    yield f"'{info.name}' has {has}, not {wanted}"
