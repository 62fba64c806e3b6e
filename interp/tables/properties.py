"""Giving a known op the properties that MLIR would give it."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

from interp.ir.attributes import EMPTY, Attribute, DenseArrayAttr, DictAttr
from interp.ir.groups import declared_sizes
from interp.ir.opinfo import OPERAND_SEGMENTS, RESULT_SEGMENTS, SINGLE, GroupInfo, OpInfo
from interp.ir.types import I32, Type
from interp.support.diagnostics import counted

_OLD_NAMES = {"operand_segment_sizes": OPERAND_SEGMENTS, "result_segment_sizes": RESULT_SEGMENTS}


@lru_cache(maxsize=1024)
def table_attribute(text: str) -> Attribute:
    """An attribute that a table spells."""
    from interp.tables.literals import parse_attribute

    return parse_attribute(text)


@lru_cache(maxsize=1024)
def table_type(text: str) -> Type:
    """A type that a table spells."""
    from interp.tables.literals import parse_type

    return parse_type(text)


def normalise(
    info: OpInfo, properties: DictAttr, attributes: DictAttr
) -> tuple[DictAttr, DictAttr]:
    """Move the op's own attributes among its properties, and add the missing defaults.

    As in MLIR, a property wins over an attribute of the same name.
    """
    own = info.own_names
    if not own:
        return properties, attributes
    is_simple = not (info.defaulted_attributes or info.has_segment_sizes or info.plain_attributes)
    if is_simple and properties is EMPTY and own.issuperset(attributes.layout.keys):
        return attributes, EMPTY  # as most rules and custom forms give them
    held, others = dict(properties.items()), dict(attributes.items())
    for old, new in _OLD_NAMES.items():
        for entries in (held, others):
            if old in entries and new in own:
                entries.setdefault(new, entries.pop(old))
    for key in attributes:
        name = _OLD_NAMES.get(key, key)
        if name in own and name in others:
            held.setdefault(name, others.pop(name))
    for entry in info.attributes:
        if entry.default is not None and entry.name not in held:
            held[entry.name] = table_attribute(entry.default)
    if info.plain_attributes:
        return EMPTY, DictAttr(others | held)
    return DictAttr(held), DictAttr(others) if others else EMPTY


def with_segment_sizes(
    info: OpInfo, attributes: DictAttr, operand_sizes: Sequence[int], result_sizes: Sequence[int]
) -> DictAttr:
    """Add the segment sizes that an op built by a rule needs, unless the rule gives them.

    The sizes are those of the entries of the rule's lists. Raises ValueError if they do not
    say how the values fall into the op's groups.
    """
    if not info.has_segment_sizes:
        return attributes
    for key, groups, sizes, noun in (
        (OPERAND_SEGMENTS, info.operands, operand_sizes, "operand"),
        (RESULT_SEGMENTS, info.results, result_sizes, "result"),
    ):
        if key in info.own_names and key not in attributes:
            segments = DenseArrayAttr(_segments(info, groups, list(sizes), noun), I32)
            attributes = DictAttr({**dict(attributes.items()), key: segments})
    return attributes


def _segments(info: OpInfo, groups: Sequence[GroupInfo], sizes: list[int], noun: str) -> list[int]:
    total = sum(sizes)
    if declared_sizes(groups, total, DenseArrayAttr(sizes, I32)) == sizes:
        return sizes
    variable = sum(group.arity != SINGLE for group in groups)
    spare = total - len(groups) + variable
    names = ", ".join(group.name for group in groups)
    if variable > 1 and spare > 0:
        raise ValueError(
            f"cannot tell how to split {counted(total, noun)} among the groups of '{info.name}' "
            f"({names}); give one entry for each group"
        )
    found = declared_sizes(groups, total)
    if found is None:
        raise ValueError(f"'{info.name}' cannot take {counted(total, noun)} ({names})")
    return found
