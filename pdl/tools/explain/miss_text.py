"""A miss in the rule's own terms: what it expected, where, and what was there instead."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple, assert_never, cast

from interp.ir.core import Op, Value
from interp.ir.groups import Shape, operand_group, result_group
from interp.ir.structure import body_of, terminator_of
from interp.support.diagnostics import counted, shorten
from pdl.frontends import is_pdll
from pdl.rules.groups import LONE_RANGE, shape_of
from pdl.rules.misses import (
    Entity,
    FailedConstraint,
    MissingAttribute,
    MissingResult,
    NoProducer,
    NotInRegion,
    NotTheSame,
    NoUser,
    Values,
    WrongConstant,
    WrongName,
    WrongOperands,
    WrongResult,
    WrongResults,
)
from pdl.rules.model import (
    ArgumentNode,
    AttributeNode,
    CallNode,
    CallResultNode,
    Node,
    OperandNode,
    OperationNode,
    OrElseNode,
    ResultNode,
    ResultsNode,
    YieldsNode,
)
from pdl.rules.reference import first_value, type_of
from pdl.rules.roots import traversal
from pdl.tools.explain.current_ir import CurrentIr
from pdl.tools.explain.mistakes import hint_for
from pdl.tools.explain.near_misses import MissFinder, NearMiss
from pdl.tools.explain.report import Verdict
from pdl.tools.explain.structure import as_matched, stands_for
from pdl.tools.quoting import listing, source_text


class _Words(NamedTuple):
    """`node` is the part of the rule to point at, and `op` that of the IR."""

    message: str
    expected: str
    found: str
    node: Node
    op: Op | None


def describe_miss(near: NearMiss, ir: CurrentIr, finder: MissFinder) -> Verdict:
    """The verdict for a miss. Call this before the IR changes again."""
    words = _Wording(near, ir, finder).words()
    hint, notes = hint_for(near, ir, finder)
    if words.op is not None and words.op is not near.root and not notes:
        notes = [ir.note("found here", words.op)]
    return Verdict(
        near.rule.title,
        "missed",
        near.root.name,
        ir.place(near.root),
        words.message,
        words.node.span.place,
        words.expected,
        words.found,
        hint=hint,
        notes=tuple(notes),
    )


class _Wording:
    def __init__(self, near: NearMiss, ir: CurrentIr, finder: MissFinder) -> None:
        self.rule, self.miss, self.spell = near.rule, near.miss, ir.spell
        self.owner = f"'{shorten(near.miss.op.name)}'"
        self._finder = finder

    def words(self) -> _Words:
        reason, op = self.miss.reason, self.miss.op
        match reason:
            case WrongName():
                return self._name()
            case WrongOperands():
                return self._count(reason.shape, len(op.operands), "operand")
            case WrongResults():
                return self._count(reason.shape, len(op.results), "result")
            case MissingAttribute():
                return self._missing_attribute(reason.name)
            case WrongConstant():
                return self._constant(reason)
            case NotTheSame():
                return self._same(reason)
            case NoProducer():
                return self._producer(reason.operand)
            case WrongResult():
                return self._which_result(reason)
            case MissingResult():
                found = counted(len(op.results), "result")
                return self._contrast(f"{self.owner}: ", f"a result {reason.index}", found)
            case NoUser():
                expected = f"{_op_words(self.miss.node)} to use {self.spell(reason.value)}"
                return self._contrast("", expected, "no user")
            case NotInRegion():
                return self._region()
            case FailedConstraint():
                return self._constraint(reason.args)
            case _:
                assert_never(reason)

    def _contrast(
        self, subject: str, expected: str, found: str, node: Node | None = None
    ) -> _Words:
        message = f"{subject}expected {expected}, found {found}"
        return _Words(message, expected, found, node or self.miss.node, self.miss.op)

    def _operand(self, used: Node) -> str:
        """Where a matched op has this value, or a result of this op."""
        bindings = self.miss.bindings
        for node, op in bindings.items():
            if isinstance(node, OperationNode) and isinstance(op, Op):
                for words, entry, _ in _entries(as_matched(node, bindings), op, "operand"):
                    if entry in bindings and used in stands_for(entry):
                        return f"{words} of '{shorten(op.name)}': "
        for node in self.rule.match:
            if isinstance(node, YieldsNode) and used in stands_for(node.value):
                owner = bindings.get(node.op)
                if isinstance(owner, Op):
                    return f"yielded value {node.index} of '{shorten(owner.name)}': "
        return ""

    def _name(self) -> _Words:
        node, position = self.miss.node, self._operand(self.miss.node)
        steps = [step for climb in traversal(self.rule).climbs for step in climb]
        step = next((step for step in steps if step.above is node), None)
        if position or step is None:
            return self._contrast(position, _op_words(node), self.owner)
        # A user with the right name would have made a nearer miss, so there is none.
        value = first_value(cast("Values", self.miss.bindings[step.below]))
        assert value is not None
        names = {f"'{shorten(user.name)}'": None for user in value.users}
        expected = f"{_op_words(node)} to use {self.spell(value)}"
        return self._contrast("", expected, f"only {listing(names)}")._replace(op=None)

    def _producer(self, operand: Values) -> _Words:
        (parent,) = self.miss.node.inputs
        first = first_value(operand)
        what = "no values" if first is None else f"the block argument {self.spell(first)}"
        return self._contrast(self._operand(self.miss.node), _op_words(parent), what, parent)

    def _region(self) -> _Words:
        node, op = self.miss.node, self.miss.op
        assert isinstance(node, (ArgumentNode, YieldsNode))
        noun = "argument" if isinstance(node, ArgumentNode) else "yielded value"
        body = body_of(op, node.region)
        if node.region >= len(op.regions):
            found = counted(len(op.regions), "region")
        elif body is None:
            found = counted(len(op.regions[node.region].blocks), "block")
        elif isinstance(node, ArgumentNode):
            found = counted(len(body.arguments), noun)
        elif end := terminator_of(body):
            found = counted(len(end.operands), noun)
        else:
            found = "no terminator"
        expected = f"{noun} {node.index} in region {node.region}"
        return self._contrast(f"{self.owner}: ", expected, found)

    def _count(self, shape: Shape, count: int, noun: str) -> _Words:
        fixed = shape.count(False)
        if not any(shape) or count < fixed:
            expected = f"at least {counted(fixed, noun)}" if any(shape) else counted(fixed, noun)
            return self._contrast(f"{self.owner}: ", expected, str(count))
        groups = ", ".join(["a range" if is_range else "one" for is_range in shape])
        found = f"{count}, which cannot be split so"
        return self._contrast(f"{self.owner}: ", shorten(f"{noun}s as ({groups})"), found)

    def _missing_attribute(self, name: str) -> _Words:
        keys = [f"'{shorten(key)}'" for key in self.miss.op.attributes]
        expected = f"an attribute '{shorten(name)}'"
        return self._contrast(
            f"{self.owner}: ", expected, f"only {listing(keys)}" if keys else "none", self._holder()
        )

    def _holder(self) -> OperationNode:
        """The rule's op that was being checked: the last one that stands for the miss's op."""
        ops = [node for node, entity in self.miss.bindings.items() if entity is self.miss.op]
        return next(node for node in reversed(ops) if isinstance(node, OperationNode))

    def _position(self, found: Entity) -> str:
        """Where on its op the failed node met what was found."""
        miss, holder = self.miss, self._holder()
        op = miss.op
        places: list[tuple[str, Node, Entity]] = [
            (f"attribute '{shorten(key)}'", node, op.attributes.get(key))
            for key, node in holder.attributes
        ]
        places += _entries(as_matched(holder, miss.bindings), op, "operand")
        for words, node, results in _entries(holder, op, "result"):
            places.append((f"the type of {words}", node, type_of(results)))
        for words, node, entity in places:
            if isinstance(node, (AttributeNode, OperandNode)) and node.type is miss.node:
                words, node, entity = f"the type of {words}", miss.node, type_of(entity)
            if node is miss.node and entity == found:
                return f"{words} of {self.owner}: "
        return self._operand(miss.node) or f"{self.owner}: "

    def _constant(self, reason: WrongConstant | NotTheSame) -> _Words:
        expected, found = self.spell(reason.expected), self.spell(reason.found)
        return self._contrast(self._position(reason.found), expected, found)

    def _same(self, reason: NotTheSame) -> _Words:
        node = self.miss.node
        expected, found = self.spell(reason.expected), self.spell(reason.found)
        if isinstance(node, (CallResultNode, ArgumentNode, OrElseNode)):
            given = f"{found}, which `{source_text(node)}` gives"
            position = self._operand(node) if isinstance(node, ArgumentNode) else ""
            return self._contrast(position, given, expected)._replace(expected=found)
        if getattr(node, "constant", None) is not None:
            return self._constant(reason)
        name = f"`{node.label or source_text(node)}`"
        is_op = isinstance(node, OperationNode)
        position = f"{self.owner}: " if is_op else self._position(reason.found)
        words = self._contrast(
            position, f"{name} again, which is {expected}", found, self._holder()
        )
        return words._replace(expected=expected)

    def _which_result(self, reason: WrongResult) -> _Words:
        miss = self.miss
        assert isinstance(miss.node, (ResultNode, ResultsNode))
        which = "all results" if miss.node.index is None else f"result {miss.node.index}"
        actual = "" if reason.selected is None else f", {self.spell(reason.selected)}"
        expected = f"{which} of {_op_words(miss.node.parent)}{actual}"
        return self._contrast(self._operand(miss.node), expected, self.spell(reason.operand))

    def _constraint(self, args: tuple[Entity, ...]) -> _Words:
        node = self.miss.node
        assert isinstance(node, CallNode)
        call = f"{shorten(node.name)}({listing(map(self.spell, args))})"
        if any(arg is None for arg in args):
            answer = "lacks an argument"
        elif (node.name, args) in self._finder.failed:
            answer = "failed with an error"
        elif node.negated:
            answer = "is true"
        else:
            answer = "has no answer" if node.result_kinds else "is false"
        # In the `pdl` dialect the source text is a whole op, and says no more than the name.
        name = f"not {shorten(node.name)}" if node.negated else shorten(node.name)
        written = source_text(node) if is_pdll(node.span.source) else name
        ops = [arg.op if isinstance(arg, Value) else arg for arg in args]
        subject = next((op for op in ops if isinstance(op, Op)), None)
        found = f"{call} {answer}"
        return _Words(f"`{written}` does not hold: {found}", written, found, node, subject)


def _entries(node: OperationNode, op: Op, noun: str) -> Iterator[tuple[str, Node, Values]]:
    """Each entry of a rule's list of operands or results: which of the op's it takes, and those."""
    entries, values, group = node.operands, op.operands, operand_group
    if noun == "result":
        entries, values, group = node.types, op.results, result_group
    shape, start = shape_of(entries), 0
    for index, entry in enumerate(entries):
        if shape == LONE_RANGE:
            taken = values
        else:
            taken = (group(op, index, shape) or ()) if any(shape) else values[index : index + 1]
        if len(taken) == 1:
            yield f"{noun} {start}", entry, taken if shape[index] else taken[0]
        elif taken:
            yield f"{noun}s {start} to {start + len(taken) - 1}", entry, taken
        else:
            yield f"an empty range of {noun}s", entry, taken
        start += len(taken)


def _op_words(node: Node) -> str:
    assert isinstance(node, OperationNode)
    name = f"'{shorten(node.name)}'" if node.name else "an op"
    is_named = node.label and not node.label.isdigit()
    return f"{name} (`{node.label}`)" if is_named else name
