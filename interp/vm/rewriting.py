"""Steps for the instructions that reach outside the registers: matches, natives and changes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import assert_never

from interp.bytecode.program import EFFECTS, VALUE, Function, Instruction, RegisterValue
from interp.ir.attributes import DictAttr
from interp.ir.core import Op, Signature
from interp.rewrite import in_place
from interp.rewrite.rewriter import RewriteError, Rewriter
from interp.vm.matching import END, Decoder, Registers, Step, flatten

Bind = Callable[[Function, Instruction], Callable[..., tuple[RegisterValue, ...] | None]]
"""Finds the function that a call instruction calls."""


class Found:
    """A match: the rule, what its rewriter takes, and the matched ops, the root first."""

    __slots__ = ("args", "ops", "rule")
    rule: int
    args: Sequence[RegisterValue]
    ops: Sequence[Op]


class FullDecoder(Decoder):
    """Decodes the instructions with effects too. Its steps add each match to `found`."""

    def __init__(
        self,
        function: Function,
        bind: Bind,
        rewriter: Rewriter,
        found: list[Found],
        inspected: set[Op],
        fuse: bool = True,
    ) -> None:
        super().__init__(function, inspected, fuse)
        self._bind = bind
        self._rewriter = rewriter
        self.found = found

    def decode(self, at: int) -> Step:
        instruction = self.code[at]
        opcode = instruction.opcode
        if opcode not in EFFECTS:
            return super().decode(at)
        match opcode:
            case "record_match":
                return self._record_match(instruction)
            case "apply_constraint":
                return self._apply_constraint(instruction)
            case "apply_rewrite":
                return self._apply_rewrite(instruction, at)
            case "create_operation":
                return self._create_operation(instruction, at)
            case "replace":
                return self._replace(instruction, at)
            case "erase":
                return self._erase(instruction, at)
            case _:
                assert_never(opcode)

    def _record_match(self, instruction: Instruction) -> Step:
        rule, op_count = instruction.as_match
        split = len(instruction.args) - op_count
        take_args = _getter(instruction.args[:split])
        take_ops = _getter(instruction.args[split:])
        (following,) = self._targets(instruction)
        found = self.found

        def step(registers: Registers) -> int:
            one = Found()
            one.rule, one.args = rule, take_args(registers)
            one.ops = [*filter(None, take_ops(registers))]
            found.append(one)
            return following

        return step

    def _apply_constraint(self, instruction: Instruction) -> Step:
        call = self._bind(self.function, instruction)
        yes, no = self._targets(instruction)
        negated = instruction.as_call.negated
        take = _getter(instruction.args)
        outputs = instruction.results
        nothing = (None,) * len(outputs)

        def test_one(registers: Registers) -> int:
            """`step` for a test of one argument, as most are."""
            arg = registers[source]
            if arg is None:
                return no
            try:
                return yes if (call(arg) is None) == negated else no
            except RewriteError as problem:
                problem.origin = instruction.origin
                raise

        if self._fuse and len(instruction.args) == 1 and not outputs:
            (source,) = instruction.args
            return test_one

        def step(registers: Registers) -> int:
            args = take(registers)
            for arg in args:
                if arg is None:
                    for output in outputs:  # or they would keep what an earlier op gave
                        registers[output] = None
                    return no  # negated or not: a null check further on is about to fail
            try:
                results = call(*args)
            except RewriteError as problem:
                problem.origin = instruction.origin
                raise
            if len(outputs) == 1:  # the usual number, which does without the slow `zip`
                registers[outputs[0]] = results[0] if results else None
            elif outputs:
                for output, value in zip(outputs, results or nothing, strict=True):
                    registers[output] = value
            return yes if (results is None) == negated else no

        return step

    def _apply_rewrite(self, instruction: Instruction, at: int) -> Step:
        call = self._bind(self.function, instruction)
        following = self.target(at + 1)
        take = _getter(instruction.args)
        what = f"an argument of '{instruction.as_call.name}'"

        def step(registers: Registers) -> int:
            results = call(self._rewriter, *_present(take(registers), what))
            for output, value in zip(instruction.results, results or (), strict=True):
                registers[output] = value
            return following

        return step

    def _create_operation(self, instruction: Instruction, at: int) -> Step:
        build = instruction.as_build
        (result,) = instruction.results
        rewriter, following = self._rewriter, self.target(at + 1)
        operand_count, inferred = build.operand_count, build.inferred
        operand_sources = instruction.args[:operand_count]
        take_groups = _getter(operand_sources)
        take_others = _getter(instruction.args[operand_count:])  # the attributes and the types
        has_ranges = any(map(self._is_range, operand_sources))
        replaced = self._replaced_by(at)
        signatures: dict[tuple[object, ...], Signature] = {}

        def new_signature(registers: Registers, groups: Sequence[RegisterValue]) -> Signature:
            values = take_others(registers)
            attributes = dict(zip(build.attribute_names, values, strict=False))
            if None in attributes.values():
                raise RewriteError(f"an attribute of the new '{build.name}' does not exist")
            if not signatures and (typeless := self._typeless_op(operand_sources)):
                raise RewriteError(
                    f"the new '{typeless}' has no result types, so it gives '{build.name}' no "
                    "operand; write one after '->', or take it out of the operands"
                )
            types = _present(values[len(build.attribute_names) :], "a result type")
            return rewriter.signature(
                build.name,
                flatten(groups),
                DictAttr(attributes),
                None if build.inferred else flatten(types),
                _sizes(groups),
                _sizes(types),
            )

        def step(registers: Registers) -> int:
            operands = groups = take_groups(registers)
            if None in groups:
                _present(groups, f"an operand of the new '{build.name}'")
            key = take_others(registers)
            if has_ranges:
                operands = flatten(groups)
                key += tuple(_sizes(groups))
            if inferred:
                key += tuple([operand.type for operand in operands])
            signature = signatures.get(key)
            if signature is None:
                signature = signatures[key] = new_signature(registers, groups)
            old = None if replaced is None else registers[replaced]
            if old is not None and in_place.take_over(rewriter, old, signature, operands):
                return END
            registers[result] = rewriter.build(signature, operands)
            return following

        return step

    def _replaced_by(self, at: int) -> int | None:
        """The register of the op that the one created here replaces, if the code ends so."""
        ending = self.code[at : at + 4]
        opcodes = [instruction.opcode for instruction in ending]
        if not self._fuse or opcodes[1:] != ["get_results", "replace", "finalize"]:
            return None
        create, results, replace, _ = ending
        is_whole = results.as_group.index is None and self._is_range(results.results[0])
        is_wired = results.args == create.results and replace.args[1:] == results.results
        replaces_itself = replace.args[:1] == create.results
        return replace.args[0] if is_whole and is_wired and not replaces_itself else None

    def _typeless_op(self, sources: Sequence[int]) -> str | None:
        """The name of a new op without result types whose results are among these registers."""
        for at in [self.definitions[source] for source in sources if source in self.definitions]:
            definition = self.code[at]
            if definition.opcode == "create_operation":
                build = definition.as_build
                if not build.inferred and len(definition.args) == build.first_type:
                    return build.name
            elif definition.opcode in ("get_results", "create_range"):
                name = self._typeless_op(definition.args)
                if name:
                    return name
        return None

    def _replace(self, instruction: Instruction, at: int) -> Step:
        rewriter, following = self._rewriter, self.target(at + 1)
        take = _getter(instruction.args)
        has_ranges = any(map(self._is_range, instruction.args))

        def step(registers: Registers) -> int:
            op, *values = _present(take(registers), "a replacement value")
            rewriter.replace(op, flatten(values) if has_ranges else values)
            return following

        return step

    def _erase(self, instruction: Instruction, at: int) -> Step:
        rewriter, following = self._rewriter, self.target(at + 1)

        def step(registers: Registers) -> int:
            rewriter.erase(*_present([registers[instruction.args[0]]], "the op to erase"))
            return following

        return step


def bypass_of(function: Function) -> tuple[int, int] | None:
    """The places of two arguments, if all that a rewriter does is replace an op with a value."""
    first = function.code[0]
    if first.opcode != "replace" or function.code[1].opcode != "finalize" or len(first.args) != 2:
        return None
    op, value = first.args
    return (op, value) if function.registers[value] == VALUE else None


def _getter(sources: Sequence[int]) -> Callable[[Registers], tuple[RegisterValue, ...]]:
    """A function that reads these registers. For up to two, a lambda is quickest."""
    match sources:
        case ():
            return lambda registers: ()
        case (only,):
            return lambda registers: (registers[only],)
        case (first, second):
            return lambda registers: (registers[first], registers[second])
    return itemgetter(*sources)


def _present(values: Sequence[RegisterValue], what: str) -> Sequence[RegisterValue]:
    if None in values:
        raise RewriteError(
            f"{what} does not exist: the rule takes a result that its op lacks "
            "(a new op has only the result types written after its '->')"
        )
    return values


def _sizes(groups: Sequence[object]) -> list[int]:
    return [len(group) if isinstance(group, tuple) else 1 for group in groups]
