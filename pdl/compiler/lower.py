"""Lowering the matcher tree to blocks of `pdl_interp` instructions.

Each node gets a block that loads the positions it needs and then asks its question. A load is
reused by everything under the node, but not by the nodes tried after it. Loading a FOR_EACH
position opens a loop, and all under the node then sits in the loop, where failing means going on
to the next user. A CHOICE position opens a loop over its options in the same way.

Blocks are made in MLIR's sequence, so that the two results can be compared op for op: those of a
whole branch first, then its nodes from last to first.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, TypeAlias, assert_never, cast

from interp.bytecode.program import (
    ATTRIBUTE,
    CHOICES,
    OP,
    TYPE,
    TYPES,
    VALUE,
    VALUES,
    Call,
    Chain,
    CheckOpcode,
    Count,
    Instruction,
    Match,
    Opcode,
    Payload,
    RuleInfo,
    SwitchOpcode,
    constant_opcode,
)
from interp.tables.registry import Dialects
from interp.tables.table import Table
from pdl.compiler.blocks import Graph, Lowered, Names, Origins
from pdl.compiler.predicates import (
    Answer,
    ArgumentPosition,
    AttributeLiteralPosition,
    AttributePosition,
    ChoicePosition,
    ConstantQuestion,
    ConstraintPosition,
    ConstraintQuestion,
    CountQuestion,
    EqualToQuestion,
    ForEachPosition,
    GuardedQuestion,
    IsNotNullQuestion,
    OperandGroupPosition,
    OperandPosition,
    OperationNameQuestion,
    OperationPosition,
    Position,
    Predicate,
    PredicateList,
    Question,
    ResultGroupPosition,
    ResultPosition,
    RootPosition,
    SelectPosition,
    SourcePosition,
    TypeLiteralPosition,
    TypePosition,
    UsersPosition,
    YieldedPosition,
)
from pdl.compiler.rewriters import lower_rewrite
from pdl.compiler.tree import Branch, Switch
from pdl.rules.model import Node, OperationNode

_Work: TypeAlias = "Iterator[_Work]"
"""A job that yields the jobs to finish before it goes on. A rule of any size needs no stack."""


def lower(
    tree: Branch,
    lists: Sequence[PredicateList],
    tables: tuple[Table, ...] = (),
    mlir_locations: bool = False,
) -> Lowered:
    """The matcher and the rewriters.

    New ops take their locations from the ops of their rule, root first. `mlir_locations` records
    MLIR's choice instead, a subset that depends on the other rules.
    """
    lowering = _Lowering(Dialects(tables), mlir_locations)
    jobs = [lowering.branch(tree, lowering.graph.add_block(), None)]
    while jobs:
        job = next(jobs[-1], None)
        if job is None:
            jobs.pop()
        else:
            jobs.append(job)
    for each in lists:
        if each.index not in lowering.rules:  # it can never match
            lowering.add_rule(each)
    return Lowered(
        lowering.graph,
        tuple(lowering.rewriters),
        tuple(lowering.rules[each.index] for each in lists),
        tuple(lowering.origins.origins),
        tuple(lowering.origins.files),
        tables,
        root_names={each.index: each.root.name for each in lists},
    )


class _Lowering:
    def __init__(self, dialects: Dialects, mlir_locations: bool) -> None:
        self.dialects = dialects
        self.mlir_locations = mlir_locations
        self.graph = Graph("matcher", parameters=1, registers=[OP])
        self.origins = Origins()
        self.names = Names()
        self.rewriters: list[Graph] = []
        self.rules: dict[int, RuleInfo] = {}
        # What the nodes above the current one have loaded, got from constraints and asked about.
        self.loaded: dict[Position, int] = {}
        self.returned: dict[Question, tuple[int, ...]] = {}
        self.asked_ops: dict[int, None] = {}
        # Where the next instruction goes, where it goes on failure, and where it comes from.
        self.block = self.failure = self.origin = 0

    def new_block(self) -> int:
        return self.graph.add_block(self.graph.loops[self.block])

    def branch(self, branch: Branch, block: int, failure: int | None) -> _Work:
        nodes = branch.nodes
        self.block = block
        blocks = [block, *[self.new_block() for _ in nodes[1:]]]
        if failure is None:
            failure = self.new_block() if nodes else block
            self.graph.blocks[failure].append(Instruction("finalize"))
        for node in reversed(nodes):
            start = blocks.pop()
            self.block, self.failure = start, failure
            known = len(self.loaded)
            if isinstance(node, Switch):
                yield from self.switch(node)
            else:
                self.success(node)
            while len(self.loaded) > known:
                self.loaded.popitem()
            failure = start

    def emit(
        self, opcode: Opcode, args: tuple[int, ...], data: Payload, targets: tuple[int, ...]
    ) -> None:
        self.graph.blocks[self.block].append(
            Instruction(opcode, args, (), data, targets, self.origin)
        )

    def define(self, kind: str, opcode: Opcode, args: tuple[int, ...], data: Payload = None) -> int:
        result = self.graph.add_register(kind)
        instruction = Instruction(opcode, args, (result,), data, (), self.origin)
        self.graph.blocks[self.block].append(instruction)
        return result

    def load(self, position: Position) -> int:
        missing = []
        ancestor: Position | None = position
        while ancestor is not None and ancestor not in self.loaded:
            missing.append(ancestor)
            ancestor = ancestor.parent
        for step in reversed(missing):
            self.loaded[step] = self.load_step(step)
        return self.loaded[position]

    def load_step(self, position: Position) -> int:
        """Load a position whose parent is loaded, and return its register."""
        holds = position.holds
        source = () if position.parent is None else (self.loaded[position.parent],)
        match position:
            case OperandPosition():
                return self.define(holds, "get_operand", source, position.index)
            case OperationPosition():
                if isinstance(position.parent, ForEachPosition):
                    return self.loaded[position.parent]
                return self.define(holds, "get_defining_op", source)
            case ResultPosition():
                return self.define(holds, "get_result", source, position.index)
            case TypePosition():
                if position.parent.holds == ATTRIBUTE:
                    return self.define(holds, "get_attribute_type", source)
                return self.define(holds, "get_value_type", source)
            case AttributePosition():
                return self.define(holds, "get_attribute", source, position.name)
            case OperandGroupPosition():
                return self.define(holds, "get_operands", source, position.group)
            case ResultGroupPosition():
                return self.define(holds, "get_results", source, position.group)
            case RootPosition():
                return 0
            case AttributeLiteralPosition() | TypeLiteralPosition():
                return self.define(holds, constant_opcode(position.value), (), position.value)
            case ConstraintPosition():
                return self.returned[position.question][position.index]
            case UsersPosition():
                if position.parent.holds == VALUES:
                    source = (self.define(VALUE, "extract", source, 0),)
                return self.define(holds, "get_users", source)
            case ForEachPosition():
                return self.open_loop(self.loaded[position.parent], holds)
            case ArgumentPosition():
                return self.define(holds, "get_argument", source, position.slot)
            case YieldedPosition():
                return self.define(holds, "get_yielded", source, position.slot)
            case ChoicePosition():
                return self.open_loop(self.options(position), holds)
            case SourcePosition():
                return self.define(holds, "get_source", self.load_all(position.inputs))
            case SelectPosition():
                inputs = self.load_all(position.inputs)
                return self.define(holds, "select", inputs, position.condition)
            case _:
                assert_never(position)

    def load_all(self, positions: Iterable[Position]) -> tuple[int, ...]:
        return tuple([self.load(position) for position in positions])

    def options(self, choice: ChoicePosition) -> int:
        inputs = self.load_all(choice.inputs)
        if choice.subject is None:
            return self.define(CHOICES, "get_alternatives", inputs, choice.condition)
        return self.define(CHOICES, "get_chains", inputs, Chain(choice.names, choice.condition))

    def open_loop(self, items: int, kind: str) -> int:
        graph, header = self.graph, self.block
        item = graph.add_register(kind)
        body, again = graph.add_block(header), graph.add_block(header)
        loop = Instruction("foreach", (items,), (item,), None, (body, self.failure), self.origin)
        graph.blocks[header].append(loop)
        graph.blocks[again].append(Instruction("continue", targets=(header,), origin=self.origin))
        self.block, self.failure = body, again
        return item

    def switch(self, node: Switch) -> _Work:
        predicate = node.demand.predicate
        self.origin = self.origins.number(node.asker.index, node.demand.node.span)
        subject = self.load(predicate.position)
        if predicate.position.holds == OP:
            self.asked_ops[subject] = None
        if len(node.cases) == 1:
            ((answer, branch),) = node.cases.items()
            yield self.branch(branch, self.test(predicate, subject, answer), self.failure)
        elif isinstance(predicate.question, CountQuestion) and predicate.question.at_least:
            yield from self.thresholds(node, subject)
        else:
            yield from self.cases(node, subject)
        self.asked_ops.pop(subject, None)

    def test(self, predicate: Predicate, subject: int, answer: Answer) -> int:
        """Ask a question with one good answer, and return the block for that answer."""
        asked = question = predicate.question
        args = self.load_all(question.args)
        success = self.new_block()
        if isinstance(question, GuardedQuestion):
            guarded = self.new_block()
            self.emit("check_choice", args[-1:], question.condition, (guarded, success))
            self.block, args, answer = guarded, args[:-1], question.answer
            question = question.question
            predicate = Predicate(predicate.position, question)
        assert not isinstance(question, GuardedQuestion)
        targets = (success, self.failure)
        match question:
            case IsNotNullQuestion():
                self.emit("is_not_null", (subject,), None, targets)
            case CountQuestion():
                assert isinstance(answer, int)
                count = Count(answer, question.at_least)
                self.emit(_opcodes(predicate).check, (subject,), count, targets)
            case OperationNameQuestion() | ConstantQuestion():
                self.emit(_opcodes(predicate).check, (subject,), answer, targets)
            case EqualToQuestion():
                self.emit("are_equal", (subject, *args), None, targets)
            case ConstraintQuestion():
                results = tuple([self.graph.add_register(kind) for kind in question.result_kinds])
                self.returned[asked] = results
                call = Call(question.name, question.negated)
                apply = Instruction("apply_constraint", args, results, call, targets, self.origin)
                self.graph.blocks[self.block].append(apply)
            case _:
                assert_never(question)
        return success

    def cases(self, node: Switch, subject: int) -> _Work:
        block, failure, origin = self.block, self.failure, self.origin
        targets = [failure]
        for branch in node.cases.values():
            targets.append(self.graph.add_block(self.graph.loops[block]))
            yield self.branch(branch, targets[-1], failure)
        self.block, self.origin = block, origin
        opcode = _opcodes(node.demand.predicate).switch
        self.emit(opcode, (subject,), tuple(node.cases), tuple(targets))

    def thresholds(self, node: Switch, subject: int) -> _Work:
        """Several minimum counts can hold at once, so each case goes on to the next higher."""
        block, failure, origin = self.block, self.failure, self.origin
        counts = sorted(cast("Iterable[int]", node.cases), reverse=True)
        higher, lowest = failure, counts[-1]
        for count in counts:
            self.block, self.failure, self.origin = block, failure, origin
            if count != lowest:
                self.block = self.new_block()
            start = self.block
            success = self.test(node.demand.predicate, subject, count)
            yield self.branch(node.cases[count], success, higher)
            higher = start

    def success(self, matched: PredicateList) -> None:
        inputs = self.add_rule(matched)
        self.origin = self.rules[matched.index].origin
        args = [self.load(matched.positions[node]) for node in inputs]
        if self.mlir_locations:
            ops = list(self.asked_ops)
        else:
            found = matched.positions.items()
            ops = [self.load(place) for node, place in found if isinstance(node, OperationNode)]
        self.emit("record_match", (*args, *ops), Match(matched.index, len(ops)), (self.failure,))

    def add_rule(self, matched: PredicateList) -> list[Node]:
        """Lower a rule's rewrite, and return the nodes that are its arguments."""
        rule, index = matched.rule, matched.index
        name = self.names.claim(rule.name or "pdl_generated_rewriter")
        rewriter, inputs = lower_rewrite(rule, index, name, self.dialects, self.origins)
        origin = self.origins.number(index, rule.span)
        self.rules[index] = RuleInfo(
            rule.title, rule.benefit, rule.size, len(self.rewriters), origin
        )
        self.rewriters.append(rewriter)
        return inputs


class _Opcodes(NamedTuple):
    """The instructions that ask one question: with one good answer, and with several."""

    check: CheckOpcode
    switch: SwitchOpcode


_BY_NAME = _Opcodes("check_operation_name", "switch_operation_name")
_BY_COUNT = {
    "operand": _Opcodes("check_operand_count", "switch_operand_count"),
    "result": _Opcodes("check_result_count", "switch_result_count"),
}
_BY_CONSTANT = {
    ATTRIBUTE: _Opcodes("check_attribute", "switch_attribute"),
    TYPE: _Opcodes("check_type", "switch_type"),
    TYPES: _Opcodes("check_types", "switch_types"),
}


def _opcodes(predicate: Predicate) -> _Opcodes:
    question = predicate.question
    match question:
        case OperationNameQuestion():
            return _BY_NAME
        case CountQuestion():
            return _BY_COUNT[question.of]
        case ConstantQuestion():
            return _BY_CONSTANT[predicate.position.holds]
        case IsNotNullQuestion() | EqualToQuestion() | ConstraintQuestion() | GuardedQuestion():
            raise AssertionError("this question has no answer but yes")
        case _:
            assert_never(question)
