"""Checking known ops against their tables. Each function returns what is wrong, or None.

These refuse only what MLIR refuses, and far from all of that.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

from interp.ir.attributes import Attribute, DenseArrayAttr, DialectAttr, TypeAttr
from interp.ir.core import Op, Region, Value
from interp.ir.groups import declared_sizes
from interp.ir.layouts import Outline
from interp.ir.opinfo import OPERAND_SEGMENTS, RESULT_SEGMENTS, SINGLE, VARIADIC, GroupInfo, OpInfo
from interp.ir.types import DYNAMIC, I32, ShapedType, Type, element_type, spell_types
from interp.support.diagnostics import counted, shorten
from interp.tables.constraints import passes
from interp.tables.hooks import hooks_of
from interp.tables.relations import (
    COUNTING_RULES,
    Types,
    attribute_types,
    derive,
    split_operands,
    split_results,
)

_Check = Callable[[Op], str | None]

_TYPE = attrgetter("type")
_TYPE_TRAITS = (
    "SameTypeOperands",
    "SameOperandsAndResultType",
    "SameOperandsAndResultElementType",
    "SameOperandsAndResultShape",
)


def check_form(op: Op) -> str | None:
    """Counts of operands, results, regions and successors, and required attributes."""
    info = op.signature.info
    if info is None:
        return None
    if split_operands(info, op.operands, op.attributes) is None:
        return _miscount(op, info, info.operands, len(op.operands), "operand", OPERAND_SEGMENTS)
    result_types = op.signature.result_types
    if split_results(info, result_types, op.attributes) is None:
        return _miscount(op, info, info.results, len(result_types), "result", RESULT_SEGMENTS)
    for groups, count, noun in (
        (info.regions, len(op.regions), "region"),
        (info.successors, len(op.successors), "successor"),
    ):
        if (groups or count) and declared_sizes(groups, count) is None:
            return _miscount(op, info, groups, count, noun)
    for entry in info.attributes:
        if entry.required and entry.name not in op.attributes:
            return f"'{op.name}' needs the attribute '{entry.name}'"
    return None


def _miscount(
    op: Op, info: OpInfo, groups: Sequence[GroupInfo], count: int, noun: str, key: str = ""
) -> str:
    if key in info.own_names:
        segments = op.attributes.get(key)
        if not (isinstance(segments, DenseArrayAttr) and segments.element is I32):
            return f"'{op.name}' needs '{key}', an array<i32: ...> of {len(groups)} sizes"
        names = ", ".join(group.name for group in groups)
        return f"'{key}' of '{op.name}' does not split {counted(count, noun)} into {names}"
    least = sum(group.arity == SINGLE for group in groups)
    if count < least or least == len(groups):
        bound = "at least " if least < len(groups) else ""
        wanted = bound + counted(least, noun)
    elif count > len(groups) and all(group.arity != VARIADIC for group in groups):
        wanted = f"at most {counted(len(groups), noun)}"
    else:
        wanted = f"{noun} groups of equal size"
    return f"'{op.name}' takes {wanted}, but has {count}"


def check_types(op: Op) -> str | None:
    """The constraints on the types and attributes of an op that passes `check_form`."""
    info = op.signature.info
    if info is None:
        return None
    operand_types = [operand.type for operand in op.operands]
    operands = split_operands(info, operand_types, op.attributes)
    results = split_results(info, op.signature.result_types, op.attributes)
    if operands is None or results is None:
        return None
    problem = (
        _check_groups(info, info.operands, operands, "operand")
        or _check_groups(info, info.results, results, "result")
        or _check_attributes(op, info)
        or _check_traits(info, operand_types, op.signature.result_types)
        or _check_relations(info, attribute_types(info, op.attributes) | operands | results)
    )
    return f"'{op.name}' {problem}" if problem else hooks_of(op.name).check_types(op)


class Verifier:
    """`check_form` and then `check_types`, for many ops. What has passed is not checked again."""

    def __init__(self) -> None:
        # The outlines and operand counts with which any op without regions or successors passes
        # `check_form`.
        self.plain_forms: set[tuple[Outline, int]] = set()
        self._valid: set[tuple[object, ...]] = set()
        self._well_formed: set[tuple[object, ...]] = set()
        # What is left to check of an op, if it differs from a valid one only in its types.
        self._type_checks: dict[tuple[object, ...], _Check] = {}

    def check(self, op: Op) -> str | None:
        signature = op.signature
        if signature.info is None:
            return None
        key = signature, len(op.regions), len(op.successors), *map(_TYPE, op.operands)
        if key in self._valid:
            return None
        problem = self.check_new(op)
        if problem is None:
            self._valid.add(key)
        return problem

    def check_new(self, op: Op) -> str | None:
        """`check`, for a caller who remembers the answer. Most ops are new only in their types."""
        signature = op.signature
        info = signature.info
        if info is None:
            return None
        attributes = signature.attributes
        if attributes.deferred:  # to compare it would decode it
            return self.check_form(op) or check_types(op)
        kind = signature.outline, attributes, len(op.operands), len(op.regions), len(op.successors)
        check = self._type_checks.get(kind)
        if check is None:
            if problem := self.check_form(op):
                return problem
            check = check_types if _check_attributes(op, info) else _type_check(info)
            self._type_checks[kind] = check
        return check(op)

    def check_form(self, op: Op) -> str | None:
        signature = op.signature
        info = signature.info
        # The values of attributes matter only if they are the sizes of groups.
        is_sized = info is not None and info.has_segment_sizes
        kind = signature if is_sized else signature.outline
        form = kind, len(op.operands), len(op.regions), len(op.successors)
        if form in self._well_formed:
            return None
        problem = check_form(op)
        if problem is None:
            self._well_formed.add(form)
            if info and not (is_sized or info.regions or op.regions or op.successors):
                self.plain_forms.add((signature.outline, len(op.operands)))
        return problem


def _type_check(info: OpInfo) -> _Check:
    """`check_types` for ops whose attributes are valid, without the steps that they lack."""
    if info.constrains_groups:
        return check_types
    by_hooks = hooks_of(info.name).check_types
    if info.traits.isdisjoint(_TYPE_TRAITS):
        return by_hooks

    def check(op: Op) -> str | None:
        if _check_traits(info, types_of(op.operands), op.signature.result_types):
            return check_types(op)
        return by_hooks(op)

    return check


def _is_opaque(subject: Type | Attribute) -> bool:
    """Whether it involves a dialect's type or attribute, which may implement any interface."""
    if isinstance(subject, Type):
        return "!" in subject.text
    if isinstance(subject, TypeAttr):
        return _is_opaque(subject.value)
    parts: list[Type | Attribute] = [*subject.children(), *filter(None, [subject.type])]
    return isinstance(subject, DialectAttr) or any(map(_is_opaque, parts))


def _check_groups(
    info: OpInfo, groups: Sequence[GroupInfo], types: dict[str, Types], noun: str
) -> str | None:
    for group, found in zip(groups, types.values(), strict=True):
        test = info.table.test_of(group)
        for type_ in dict.fromkeys(found):
            if test and not passes(test, type_) and not _is_opaque(type_):
                name = f"its {noun} '{group.name}'" if group.name else f"its {noun}"
                wanted = group.type or group.constraint
                must = f"; it must be {wanted}" if wanted else ""
                return f"cannot have {shorten(type_.text)} as the type of {name}{must}"
    return None


def _check_attributes(op: Op, info: OpInfo) -> str | None:
    attributes = op.signature.attributes
    for entry, test in info.attribute_tests:
        value = attributes.get(entry.name)
        if value and not passes(test, value) and not _is_opaque(value):
            wanted = f"; it must be {entry.constraint}" if entry.constraint else ""
            return f"has a wrong value for its attribute '{entry.name}'{wanted}"
    return None


def _check_traits(info: OpInfo, operands: Sequence[Type], results: Sequence[Type]) -> str | None:
    traits = info.traits
    if traits.isdisjoint(_TYPE_TRAITS):
        return None
    both = list(dict.fromkeys((*operands, *results)))
    if "SameTypeOperands" in traits and len(set(operands)) > 1:
        return f"needs operands of one type, but has {list_types(operands)}"
    if len(both) < 2:
        return None
    problem = _check_likeness(traits, both)
    return problem if problem and not any(map(_is_opaque, both)) else None


def _check_likeness(traits: frozenset[str], both: Sequence[Type]) -> str | None:
    same_elements = len(set(map(element_type, both))) == 1
    if "SameOperandsAndResultType" in traits and not (same_elements and _compatible(both)):
        return f"needs one type for its operands and results, but has {list_types(both)}"
    if "SameOperandsAndResultElementType" in traits and not same_elements:
        return f"needs one element type for its operands and results, but has {list_types(both)}"
    if "SameOperandsAndResultShape" in traits and not _compatible(both):
        return f"needs one shape for its operands and results, but has {list_types(both)}"
    return None


def _compatible(types: Sequence[Type]) -> bool:
    """Whether the last type's shape could be each other's once all sizes are known."""
    shaped = [type_ for type_ in types if isinstance(type_, ShapedType)]
    if len(shaped) != len(types):
        return not shaped
    last = shaped[-1].shape
    return last is None or all(
        len(type_.shape) == len(last)
        and all(a == b or DYNAMIC in (a, b) for a, b in zip(type_.shape, last, strict=True))
        for type_ in shaped
        if type_.shape is not None
    )


def _check_relations(info: OpInfo, types: dict[str, Types]) -> str | None:
    for rule, *names in info.relations:
        found = [type_ for name in names for type_ in types.get(name, ())]
        if rule == "same" and len(set(found)) > 1:
            return f"needs one type for {', '.join(names)}, but has {list_types(found)}"
        if rule.startswith("to_") and len(types.get(names[0], ())) == 1 and names[1] in types:
            wanted, actual = derive(rule, found[0]), types[names[1]]
            if rule not in COUNTING_RULES and wanted:
                wanted *= len(actual)
            if wanted is not None and wanted != actual and not _is_opaque(found[0]):
                has = list_types(actual)
                return f"needs ({list_types(wanted)}) for {names[1]}, but has ({has})"
    return None


def list_types(types: Iterable[Type]) -> str:
    return shorten(spell_types(types), 200)


def check_context(op: Op) -> str | None:
    """What an op must agree on with its parent, its blocks and its successors.

    The op must pass `check_form`, and its parent must be whole.
    """
    info = op.signature.info
    if info is None:
        return None
    if info.parents and (parent := op.parent) is not None and parent.name not in info.parents:
        return f"'{op.name}' must be directly inside {' or '.join(map(repr, info.parents))}"
    is_terminator = "Terminator" in info.traits
    if is_terminator and op.next is not None:
        return f"'{op.name}' must be the last op of its block"
    problem = hooks_of(op.signature.name).check_context(op)
    if problem is None and op.regions and not is_terminator:
        return _check_regions(op, info)
    return problem


def check_given(terminator: Op, wanted: Types, who_wants: str) -> str | None:
    """For hooks: a terminator's operands must have these types."""
    given = types_of(terminator.operands)
    if given == wanted:
        return None
    gives = list_types(given)
    return f"'{terminator.name}' gives ({gives}), but {who_wants} ({list_types(wanted)})"


def check_taken(region: Region, wanted: Types) -> str | None:
    """For hooks: a region's arguments must have these types, if it has a block."""
    given = types_of(region.blocks[0].arguments) if region.blocks else wanted
    if given == wanted or region.op is None:
        return None
    takes = list_types(given)
    return f"a body of '{region.op.name}' must take ({list_types(wanted)}), not ({takes})"


def types_of(values: Iterable[Value]) -> Types:
    return tuple(map(_TYPE, values))


def _check_regions(op: Op, info: OpInfo) -> str | None:
    ending = info.terminator if "SingleBlockImplicitTerminator" in info.traits else None
    for region in op.regions:
        if "SingleBlock" in info.traits and len(region.blocks) > 1:
            return f"a region of '{op.name}' may have only one block"
        if "NoTerminator" in info.traits:
            continue
        for block in region.blocks:
            last = block.last
            if last is None or (last.signature.info and not last.has_trait("Terminator")):
                return f"a block of '{op.name}' does not end with a terminator"
            if ending not in (None, last.name):
                return f"a block of '{op.name}' must end with '{info.terminator}'"
    return None
