"""Trying a rule at an op with the reference matcher, and measuring how near a miss came."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple

from attrs import evolve

from interp.ir.attributes import Attribute
from interp.ir.core import Op, Value
from interp.ir.structure import sources_of
from interp.natives.binding import Natives
from interp.natives.std.constants import constant_value
from interp.rewrite.rewriter import RewriteError
from interp.support.diagnostics import PdlError
from pdl.rules.copying import copy_rule
from pdl.rules.misses import (
    Entity,
    FailedConstraint,
    Miss,
    WrongName,
)
from pdl.rules.model import (
    AnyOfNode,
    CallNode,
    Node,
    OperationNode,
    ResultNode,
    ResultsNode,
    Rule,
    ThroughNode,
)
from pdl.rules.reference import Constraint, Match, attempts
from pdl.rules.roots import traversal

_SWAP_COST = 0.5
_WALK_COST = 8
_CONSTANT_TESTS = ("IsSplatOf", "IsNear", "IsWithin")


class NearMiss(NamedTuple):
    """The smaller `distance`, the nearer: how much is wrong, then how early the walk failed."""

    distance: tuple[float, ...]
    rule: Rule
    root: Op
    miss: Miss


class MissFinder:
    """`work` counts what has been done so far, in comparisons.

    `failed` has the name and the arguments of each call of a constraint that gave an error.
    """

    def __init__(self, natives: Natives | None) -> None:
        self.work = 0
        self.failed: set[tuple[str, tuple[Entity, ...]]] = set()
        self._natives = natives
        self._prepared: dict[Rule, tuple[OperationNode, dict[str, Constraint]]] = {}

    def _prepare(self, rule: Rule) -> tuple[OperationNode, dict[str, Constraint]]:
        if rule not in self._prepared:
            calls = [node for node in rule.match if isinstance(node, CallNode)]
            self._prepared[rule] = traversal(rule).root, {c.name: self._bound(c) for c in calls}
        return self._prepared[rule]

    def _bound(self, call: CallNode) -> Constraint:
        kinds = tuple([str(arg.kind) for arg in call.args])

        def constraint(*args: Entity) -> tuple[Entity, ...] | None:
            assert self._natives is not None
            try:
                return self._natives.bind(call.name, False, kinds, call.result_kinds)(*args)
            except (RewriteError, PdlError):
                self.failed.add((call.name, args))
                return None  # the run reports this, if it makes the same call

        return constraint

    def matches(self, rule: Rule, op: Op) -> list[Match]:
        return [one for one in attempts(rule, op, self._prepare(rule)[1]) if isinstance(one, Match)]

    def nearest(self, variants: Iterable[Rule], op: Op, within: float = inf) -> NearMiss | None:
        """None if the rule matches, or if it is plain that no miss is nearer than `within`."""
        best = None
        for rule in variants:
            root, natives = self._prepare(rule)
            wrong = _Comparison().op(root, op)
            outcomes = attempts(rule, op, natives) if wrong < within else []
            self.work += 1 + _WALK_COST * len(outcomes)
            for outcome in outcomes:
                if isinstance(outcome, Match):
                    return None
                distance = _distance(rule, outcome, wrong)
                if best is None or distance < best.distance:
                    best = NearMiss(distance, rule, op, outcome)
        return best


def _distance(rule: Rule, miss: Miss, wrong: float) -> tuple[float, ...]:
    """A walk stops at its first failure, so each constraint that it did not pass counts a bit."""
    calls: list[Node] = [node for node in rule.match if isinstance(node, CallNode)]
    is_last_step = isinstance(miss.reason, FailedConstraint)
    passed = calls.index(miss.node) if is_last_step else 0
    untested = (len(calls) - passed) / (len(calls) + 1)
    wrong = max(wrong, 0 if is_last_step else _SWAP_COST)
    if _splat_tested(miss) is not None and tested_constant(miss) is None:
        wrong += 1  # as a producer of another name would be
    # An op of another name is bound too, but is further off than one that fails after its name.
    return wrong + untested, -len(miss.bindings) + 0.5 * isinstance(miss.reason, WrongName)


def _splat_tested(miss: Miss) -> Entity:
    """The value that a test of constants refused, or None if the miss has another reason."""
    if isinstance(miss.reason, FailedConstraint) and miss.reason.name in _CONSTANT_TESTS:
        return miss.reason.args[0]
    return None


def tested_constant(miss: Miss) -> Attribute | None:
    """The constant behind the value that such a test refused, if there is one."""
    value = _splat_tested(miss)
    return constant_value(value) if isinstance(value, Value) else None


class _Comparison:
    """Counts all that is wrong below an op, where the reference matcher stops at the first."""

    def __init__(self) -> None:
        self._known: dict[tuple[Node, Op | Value | None], float] = {}

    def op(self, node: Node, op: Op | None) -> float:
        """With None, how much the rule asks of that op."""
        if (node, op) not in self._known:
            assert isinstance(node, OperationNode)
            self._known[node, op] = self._compare(node, op)
        return self._known[node, op]

    def _compare(self, node: OperationNode, op: Op | None) -> float:
        wrong = 0.0 + (op is None or node.name not in (None, op.name))
        for key, entry in node.attributes:
            found = op.attributes.get(key) if op else None
            wrong += found is None or getattr(entry, "constant", None) not in (None, found)
        operands = op.operands if op else ()
        cost = self._operands(node, operands)
        if cost and len(operands) == len(node.operands) == 2:
            swap_cost = 0 if node.any_order else _SWAP_COST
            cost = min(cost, self._operands(node, operands[::-1]) + swap_cost)
        return wrong + cost

    def _operands(self, node: OperationNode, operands: tuple[Value, ...]) -> float:
        return sum(
            self._value(entry, operands[index] if index < len(operands) else None)
            for index, entry in enumerate(node.operands)
        )

    def _value(self, entry: Node, value: Value | None) -> float:
        """A choice counts as its best option."""
        if isinstance(entry, (ResultNode, ResultsNode)):
            return self.op(entry.parent, value.op if value else None)
        if not isinstance(entry, (AnyOfNode, ThroughNode)):
            return 0
        if (entry, value) not in self._known:
            names = entry.names if isinstance(entry, ThroughNode) else ()
            sources: Sequence[Value | None] = sources_of(value, names) if value else [None]
            options = [self._value(inner, source) for inner in entry.inputs for source in sources]
            self._known[entry, value] = min(options)
        return self._known[entry, value]


def edited(rule: Rule, target: Node, **changes: object) -> Rule:
    """The match of a rule, with other fields in one node."""
    return copy_rule(evolve(rule, rewrite=(), external=None), {target: changes})
