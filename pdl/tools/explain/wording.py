"""A miss in the rule's own terms: what it expected, where, and what was there instead."""

from __future__ import annotations

from typing import NamedTuple

from interp.diagnostics import counted, shorten
from interp.ir.core import Op, Value
from pdl import reference
from pdl.reference import Miss
from pdl.rules import (
    AttributeNode,
    CallNode,
    CallResultNode,
    Node,
    OperandNode,
    OperationNode,
    ResultNode,
    ResultsNode,
)
from pdl.tools.explain.nearness import NearMiss, Trials
from pdl.tools.explain.report import Verdict
from pdl.tools.explain.scene import Scene
from pdl.tools.explain.slips import recognise
from pdl.tools.written import listing, source_text


class _Words(NamedTuple):
    """`node` is the part of the rule to point at, and `op` that of the IR."""

    message: str
    expected: str
    found: str
    node: Node
    op: Op | None


def word_miss(near: NearMiss, scene: Scene, trials: Trials) -> Verdict:
    """Call it while the IR is as the walk found it."""
    words = _Wording(near.miss, scene).words()
    hint, notes = recognise(near, scene, trials)
    if words.op is not None and words.op is not near.root and not notes:
        notes = [scene.note("found here", words.op)]
    return Verdict(
        near.rule.title,
        "missed",
        near.root.name,
        scene.place(near.root),
        words.message,
        words.node.span.place,
        words.expected,
        words.found,
        hint=hint,
        notes=tuple(notes),
    )


class _Wording:
    def __init__(self, miss: Miss, scene: Scene) -> None:
        self.miss, self.spell = miss, scene.spell
        self.owner = f"'{shorten(miss.op.name)}'"

    def words(self) -> _Words:
        return {
            reference.NAME: self._name,
            reference.OPERANDS: self._count,
            reference.RESULTS: self._count,
            reference.MISSING_ATTRIBUTE: self._missing_attribute,
            reference.CONSTANT: self._constant,
            reference.SAME: self._same,
            reference.PRODUCER: self._producer,
            reference.WHICH_RESULT: self._which_result,
            reference.MISSING_RESULT: self._missing_result,
            reference.USER: self._user,
            reference.CONSTRAINT: self._constraint,
        }[self.miss.check]()

    def _contrast(
        self, subject: str, expected: str, found: str, node: Node | None = None
    ) -> _Words:
        message = f"{subject}expected {expected}, found {found}"
        return _Words(message, expected, found, node or self.miss.node, self.miss.op)

    def _user_of(self, used: Node) -> tuple[OperationNode, int] | None:
        """The matched op that has this value, or a result of this op, and where in its list."""
        for node in self.miss.bindings:
            if isinstance(node, OperationNode):
                for index, entry in enumerate(node.operands):
                    is_result = isinstance(entry, (ResultNode, ResultsNode))
                    if entry in self.miss.bindings and used in (entry, *entry.inputs[:is_result]):
                        return node, index
        return None

    def _operand(self, used: Node) -> str:
        if (user := self._user_of(used)) is None:
            return ""
        return f"operand {user[1]} of '{shorten(self.miss.bindings[user[0]].name)}': "

    def _name(self) -> _Words:
        node = self.miss.node
        return self._contrast(self._operand(node), _op_words(node), self.owner)

    def _producer(self) -> _Words:
        (parent,), found = self.miss.node.inputs, self.miss.found
        what = "no values" if found == () else f"the block argument {self.spell(found)}"
        return self._contrast(self._operand(self.miss.node), _op_words(parent), what, parent)

    def _count(self) -> _Words:
        shape, count = self.miss.expected, len(self.miss.found)
        noun = "operand" if self.miss.check == reference.OPERANDS else "result"
        fixed = shape.count(False)
        if not any(shape) or count < fixed:
            expected = "at least " * any(shape) + counted(fixed, noun)
            return self._contrast(f"{self.owner}: ", expected, str(count))
        groups = ", ".join(["a range" if is_range else "one" for is_range in shape])
        found = f"{count}, which cannot be split so"
        return self._contrast(f"{self.owner}: ", shorten(f"{noun}s as ({groups})"), found)

    def _missing_attribute(self) -> _Words:
        keys = [f"'{shorten(key)}'" for key in self.miss.op.attributes]
        expected = f"an attribute '{shorten(self.miss.expected)}'"
        return self._contrast(
            f"{self.owner}: ", expected, f"only {listing(keys)}" if keys else "none", self._holder()
        )

    def _holder(self) -> OperationNode:
        """The rule's op that was being checked: the last one that stands for the miss's op."""
        ops = [node for node, entity in self.miss.bindings.items() if entity is self.miss.op]
        return next(node for node in reversed(ops) if isinstance(node, OperationNode))

    def _position(self) -> str:
        """Where on its op the failed node met what was found."""
        miss, holder = self.miss, self._holder()
        op = miss.op
        places: list[tuple[str, Node, object]] = [
            (f"attribute '{shorten(key)}'", node, op.attributes.get(key))
            for key, node in holder.attributes
        ]
        for noun, nodes, entities in (
            ("operand", holder.operands, op.operands),
            ("the type of result", holder.types, op.signature.result_types),
        ):
            pairs = enumerate(zip(nodes, entities, strict=False))
            places += [(f"{noun} {index}", node, entity) for index, (node, entity) in pairs]
        for words, node, entity in places:
            if isinstance(node, (AttributeNode, OperandNode)) and node.type is miss.node:
                words, node, entity = (
                    f"the type of {words}",
                    miss.node,
                    getattr(entity, "type", None),
                )
            if node is miss.node and miss.found in (entity, (entity,)):
                return f"{words} of {self.owner}: "
        return self._operand(miss.node) or f"{self.owner}: "

    def _constant(self) -> _Words:
        miss = self.miss
        return self._contrast(self._position(), self.spell(miss.expected), self.spell(miss.found))

    def _same(self) -> _Words:
        miss, node = self.miss, self.miss.node
        expected, found = self.spell(miss.expected), self.spell(miss.found)
        if isinstance(node, CallResultNode):
            given = f"{found}, which `{source_text(node)}` gives"
            return self._contrast("", given, expected)._replace(expected=found)
        if getattr(node, "constant", None) is not None:
            return self._constant()
        name = f"`{node.label or source_text(node)}`"
        position = self._position() if not isinstance(node, OperationNode) else f"{self.owner}: "
        words = self._contrast(
            position, f"{name} again, which is {expected}", found, self._holder()
        )
        return words._replace(expected=expected)

    def _which_result(self) -> _Words:
        miss = self.miss
        assert isinstance(miss.node, (ResultNode, ResultsNode))
        which = "all results" if miss.node.index is None else f"result {miss.node.index}"
        actual = "" if miss.expected is None else f", {self.spell(miss.expected)}"
        expected = f"{which} of {_op_words(miss.node.parent)}{actual}"
        return self._contrast(self._operand(miss.node), expected, self.spell(miss.found))

    def _missing_result(self) -> _Words:
        found = counted(len(self.miss.found), "result")
        return self._contrast(f"{self.owner}: ", f"a result {self.miss.expected}", found)

    def _user(self) -> _Words:
        expected = f"{_op_words(self.miss.node)} to use {self.spell(self.miss.found)}"
        return self._contrast("", expected, "no user")

    def _constraint(self) -> _Words:
        node, args = self.miss.node, self.miss.found
        assert isinstance(node, CallNode)
        call = f"{shorten(node.name)}({listing(map(self.spell, args))})"
        answer = "is true" if node.negated else "has no answer" if node.result_kinds else "is false"
        if any(arg is None for arg in args):
            answer = "lacks an argument"
        # In the `pdl` dialect the source text is a whole op, and says no more than the name.
        is_pdll = not node.span.source.name.endswith(".mlir")
        written = source_text(node) if is_pdll else "not " * node.negated + shorten(node.name)
        ops = [arg.op if isinstance(arg, Value) else arg for arg in args]
        subject = next((op for op in ops if isinstance(op, Op)), None)
        found = f"{call} {answer}"
        return _Words(f"`{written}` does not hold: {found}", written, found, node, subject)


def _op_words(node: Node) -> str:
    assert isinstance(node, OperationNode)
    name = f"'{shorten(node.name)}'" if node.name else "an op"
    is_named = node.label and not node.label.isdigit()
    return f"{name} (`{node.label}`)" if is_named else name
