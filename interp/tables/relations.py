"""The types of an op's groups, and how some follow from others.

Inference, verification and the custom forms all work on one map from a group's name to its types.
"""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

from interp.ir.attributes import DictAttr
from interp.ir.groups import declared_sizes, split
from interp.ir.opinfo import OPERAND_SEGMENTS, RESULT_SEGMENTS, SINGLE, GroupInfo, OpInfo
from interp.ir.types import (
    I1,
    ComplexType,
    DialectType,
    FunctionType,
    ShapedType,
    Type,
    element_type,
)
from interp.tables.properties import table_type

T = TypeVar("T")
Types = tuple[Type, ...]

COUNTING_RULES = ("to_elements", "to_inputs", "to_results")
"""These give all the types of a group. The others give one type, which each of its values has."""

_MOST_ELEMENTS = 1 << 24  # more operands than any file has


def split_operands(
    info: OpInfo, items: Sequence[T], attributes: DictAttr
) -> dict[str, tuple[T, ...]] | None:
    """Operands, or their types, by group; None if they do not fit the groups."""
    return _split(info, info.operands, info.operand_keys, OPERAND_SEGMENTS, items, attributes)


def split_results(
    info: OpInfo, items: Sequence[T], attributes: DictAttr
) -> dict[str, tuple[T, ...]] | None:
    return _split(info, info.results, info.result_keys, RESULT_SEGMENTS, items, attributes)


def _split(
    info: OpInfo,
    groups: Sequence[GroupInfo],
    keys: Sequence[str],
    segments_name: str,
    items: Sequence[T],
    attributes: DictAttr,
) -> dict[str, tuple[T, ...]] | None:
    if info.has_fixed_groups:  # as most ops have
        return dict(zip(keys, zip(items), strict=True)) if len(items) == len(keys) else None
    is_sized = segments_name in info.own_names
    segments = attributes.get(segments_name) if is_sized else None
    sizes = declared_sizes(groups, len(items), segments)
    if sizes is None:
        return None
    if is_sized and tuple(sizes) != getattr(segments, "values", (0,) * len(sizes)):
        return None
    return dict(zip(keys, split(items, sizes), strict=True))


def attribute_types(info: OpInfo, attributes: DictAttr) -> dict[str, Types]:
    """The types of the op's own attributes, which relations may name."""
    found = [(entry.name, attributes.get(entry.name)) for entry in info.attributes]
    return {name: (value.type,) for name, value in found if value and value.type}


def derive(rule: str, source: Type) -> Types | None:
    """The types that a relation gives from one type; None if it cannot."""
    if rule == "same":
        return (source,)
    if isinstance(source, DialectType):
        return None  # it may or may not have a shape
    if rule == "to_i1":
        return (source.with_element(I1) if isinstance(source, ShapedType) else I1,)
    if rule == "to_element":
        return (element_type(source),)
    if rule == "to_component" and isinstance(source, ComplexType):
        return (source.element,)
    if rule == "to_elements" and isinstance(source, ShapedType):
        count = source.count
        return None if count is None or count > _MOST_ELEMENTS else (source.element,) * count
    if rule in ("to_inputs", "to_results") and isinstance(source, FunctionType):
        return source.inputs if rule == "to_inputs" else source.results
    return None


def _implied_groups(info: OpInfo) -> list[list[str]]:
    """The names of the groups that have one type because of a trait."""
    implied = []
    if "SameOperandsAndResultType" in info.traits:
        implied.append([*info.operand_keys, *info.result_keys])
    if "SameTypeOperands" in info.traits:
        implied.append(info.operand_keys)
    return implied


def same_type_groups(info: OpInfo, compatible: bool = False) -> list[list[str]]:
    """Lists of operand groups, result groups and attributes, by name, that each share one type.

    With `compatible`, also those whose types may differ in how much of the shape they give.
    """
    groups = [names for rule, *names in info.relations if rule == "same"]
    groups += _implied_groups(info)
    if compatible and "CompatibleOperandsAndResultType" in info.traits:
        groups.append([*info.operand_keys, *info.result_keys])
    return groups


class Derivation(NamedTuple):
    """How the group `target` gets its types. The rule "fixed" has a type's text as its source."""

    rule: str
    source: str
    target: str


def derivations(info: OpInfo, known: set[str]) -> list[Derivation]:
    """The steps that give types to more groups than the `known` ones."""
    known = set(known)
    keys = info.operand_keys + info.result_keys
    groups = dict(zip(keys, info.operands + info.results, strict=True))
    relations = [*info.relations, *[["same", *names] for names in _implied_groups(info)]]
    steps = []
    for key, group in groups.items():
        if group.type and key not in known:
            steps.append(Derivation("fixed", group.type, key))
            known.add(key)
    has_grown = True
    while has_grown:
        has_grown = False
        for rule, *names in relations:
            if rule == "same":
                sources, targets = names, names
            elif rule.startswith("to_") and rule != "to_unknown":
                sources, targets = names[:1], names[1:]
            else:
                continue
            sources = [name for name in sources if name in known]
            if not sources:
                continue
            # A group of variable size may be empty, so one of fixed size is the better source.
            source = min(sources, key=lambda name: name in groups and groups[name].arity != SINGLE)
            for target in targets:
                if target in groups and target not in known:
                    steps.append(Derivation(rule, source, target))
                    known.add(target)
                    has_grown = True
    return steps


def follow(steps: Sequence[Derivation], types: dict[str, Types]) -> None:
    """Add to `types` what the steps give."""
    for rule, source, target in steps:
        if rule == "fixed":
            types[target] = (table_type(source),)
        elif types.get(source) and (found := derive(rule, types[source][0])) is not None:
            types[target] = found
