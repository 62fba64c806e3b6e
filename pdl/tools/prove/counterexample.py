"""Confirming what the solver found, without it, and writing it as MLIR on which the rule fires."""

from __future__ import annotations

from collections.abc import Sequence
from typing import cast

from attrs import frozen

from interp.dialects.arith.examples import CONSTANT as DEFAULT_CONSTANT
from interp.ir.attributes import Attribute, DictAttr
from interp.ir.core import Module, Op, Value
from interp.ir.dense import nest
from interp.ir.strings import quote
from interp.ir.types import FloatType, IntegerType, Type, element_type, spell_types
from interp.support.diagnostics import Source
from interp.symbolic.ops import shape_of
from interp.symbolic.terms import FALSE, TRUE, Term
from interp.symbolic.values import Element, parts_of
from interp.text.printer import print_module
from interp.text.reader import read_module
from pdl.rules.model import CallNode
from pdl.rules.reference import Match, matches
from pdl.tools.main_function import main_function
from pdl.tools.prove.case import Case
from pdl.tools.prove.meanings import NoMatchError, bundled_ops
from pdl.tools.prove.refinement import Refinement, refinement
from pdl.tools.prove.solver import Model


@frozen
class Counterexample:
    """The values are spelled for a person. `ir` is a function on which the rule fires."""

    inputs: tuple[str, ...]
    before: str
    after: str
    ir: str


def confirmed(unsolved: Case, model: Model) -> Counterexample | None:
    """None unless evaluation shows the fault, and the rule's own natives let it fire."""
    case = unsolved.given(model)
    try:
        case.match()
    except NoMatchError:
        return None
    found = refinement(case)
    shows = any(fault.difference & fault.matters is TRUE for fault in found.faults)
    if not shows or found.premises or found.inexact is not FALSE:
        return None
    inputs = [value for value in case.names if value.op is None or not value.op.operands]
    lines = tuple([f"%{case.names[value]} = {_spell(case, [value])}" for value in inputs])
    before, after = _spell(case, case.matched[-1].results), _outcome(case, found)
    comments = [
        f"{case.plan.rule.title} is wrong here.",
        *lines,
        f"before: {before}",
        f"after: {after}",
    ]
    header = "".join([f"// {line}\n" for comment in comments for line in comment.splitlines()])
    for reuse in (False, True):
        source = Source("<counterexample>", as_function(case, reuse))
        module = read_module(source, case.meanings.dialects)
        if real_match(case, module):
            return Counterexample(lines, before, after, header + print_module(module, "custom"))
    return None


def _outcome(case: Case, found: Refinement) -> str:
    if found.breakage:
        return f"broken IR: {found.breakage}"
    return "undefined behaviour" if found.undefined is TRUE else _spell(case, case.replacement)


def _spell(case: Case, values: Sequence[Value]) -> str:
    spelled = []
    for value in values:
        items = [_spell_element(element, value.type) for element in case.elements(value)]
        spelled.append(f"{nest(items, shape_of(value.type)) if items else '[]'} : {value.type}")
    return ", ".join(spelled)


def _spell_element(element: Element, type_: Type) -> str:
    if element.poison is TRUE:
        return "poison"
    parts = [_spell_number(part, element_type(type_)) for part in parts_of(element.number, type_)]
    return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"


def _spell_number(number: Term, element: Type) -> str:
    if isinstance(number.sort, FloatType):
        return repr(number.sort.format.decode(number.number))
    if element is IntegerType(1):
        return "true" if number.number else "false"
    return str(cast("IntegerType", element).wrap(number.number))


def as_function(case: Case, reuse: bool = False) -> str:
    """It returns the root's results, and with `reuse` every other value too."""

    def names(values: Sequence[Value]) -> str:
        return ", ".join([f"%{case.names[value]}" for value in values])

    def types(values: Sequence[Value]) -> str:
        return spell_types([value.type for value in values])

    def line(
        name: str, operands: Sequence[Value], attributes: object, results: Sequence[Value]
    ) -> str:
        call = f"{quote(name)}({names(operands)}) {attributes}"
        return f"{names(results)} = {call} : ({types(operands)}) -> ({types(results)})"

    def typed(values: Sequence[Value]) -> dict[str, Type]:
        return {names([value]): value.type for value in values}

    inputs = [value for value in case.names if value.op is None]
    arguments = [value for value in inputs if case.is_constant(value) is FALSE]
    body = [
        line(_constant_op(case), (), f"{{value = {case.numbers(it).attribute()}}}", [it])
        for it in inputs
        if it not in arguments
    ]
    for op in case.matched:
        attributes = DictAttr(cast("dict[str, Attribute]", case.ops[op].attributes))
        body.append(line(op.name, op.operands, attributes, op.results))
    shown = list(case.names) if reuse else case.matched[-1].results
    returned = [value for value in shown if case.is_used(value) is TRUE]
    return main_function(typed(arguments), body, typed(returned))


def _constant_op(case: Case) -> str:
    """That of the root's dialect, if that has one for tensors."""
    own = bundled_ops(case.matched[-1].name.partition(".")[0]).values()
    for_tensors = [it.name for it in own if it.is_constant and it.tensors_only]
    return for_tensors[0] if for_tensors else DEFAULT_CONSTANT.name


def real_match(case: Case, module: Module) -> Match | None:
    """The rule's match in the case's function, by the reference matcher and the real natives."""
    rule, written, natives = case.plan.rule, case.plan.written, case.meanings.natives
    calls = [node for node in written.match if isinstance(node, CallNode)]
    if not all(natives.find(call.name, False) for call in calls):
        return None
    bound = {call.name: case.meanings.constraint(call) for call in calls}
    root: Op = [op for op in module.root.walk() if op.name == case.matched[-1].name][-1]
    match = next(matches([rule], root, bound), None)
    if match is None or rule is written:
        return match
    # The first option that fits is taken, and that may be another spelling's.
    first = next(matches([written], root, bound), None)
    return match if first and _rewrite_inputs(first) == _rewrite_inputs(match) else None


def _rewrite_inputs(match: Match) -> list[object]:
    used = [it for node in match.rule.rewrite for it in node.inputs]
    return [match.bindings.get(node, getattr(node, "constant", None)) for node in used]
