"""Copying a rule with changes. Nodes are frozen, so all that refer to a changed one are copied."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import cast

from attrs import evolve, fields

from pdl.rules.model import CallNode, Node, Rule


def copy_rule(
    rule: Rule,
    changes: Mapping[Node, Mapping[str, object]],
    dropped: Mapping[Node, Node] | None = None,
) -> Rule:
    """A rule of new nodes.

    `changes` gives some nodes other values for their fields, in terms of the old nodes. `dropped`
    maps each node to leave out to the earlier node that takes its place.
    """
    stand_ins = dropped or {}
    copies: dict[Node, Node] = {}

    def renewed(value: object) -> object:
        if isinstance(value, Node):
            return copies[value]
        return tuple(map(renewed, value)) if type(value) is tuple else value

    def copied(node: Node) -> Node:
        values = {field.name: getattr(node, field.name) for field in fields(type(node))}
        values.update(changes.get(node, {}))
        make: Callable[..., Node] = type(node)
        return make(**{name: renewed(value) for name, value in values.items()})

    for node in (*rule.match, *rule.rewrite):
        copies[node] = copies[stand_ins[node]] if node in stand_ins else copied(node)
    return evolve(
        rule,
        match=tuple(copies[node] for node in rule.match if node not in stand_ins),
        root=copies[rule.root] if rule.root else None,
        rewrite=tuple(copies[node] for node in rule.rewrite if node not in stand_ins),
        external=cast("CallNode", copied(rule.external)) if rule.external else None,
    )
