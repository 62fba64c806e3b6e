"""Reading PDLL from a string, and rules in a form that can be compared."""

import pytest
from attrs import fields

from interp.support.diagnostics import PdlError, Source
from pdl.frontends.pdll import read_pdll
from pdl.rules.model import Node

ARITH = '#include "mlir/Dialect/Arith/IR/ArithOps.td"\n'


def read(text):
    return read_pdll(Source("rules.pdll", text))


def only_rule(text):
    (rule,) = read(text).rules
    return rule


def refusals(text):
    with pytest.raises(PdlError) as caught:
        read(text)
    return caught.value.diagnostics


def shape(rule):
    """All that a rule means, with each node's references as positions."""
    nodes = (*rule.match, *rule.rewrite)
    positions = {node: position for position, node in enumerate(nodes)}

    def plain(value):
        if isinstance(value, Node):
            return positions[value]
        return tuple(map(plain, value)) if isinstance(value, tuple) else value

    def described(node):
        names = [it.name for it in fields(type(node)) if it.name not in ("span", "label")]
        return type(node).__name__, *(plain(getattr(node, name)) for name in names)

    return rule.name, rule.benefit, len(rule.match), plain(rule.root), [*map(described, nodes)]
