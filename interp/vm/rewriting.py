"""Steps for the instructions that reach outside the registers: matches, natives and changes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from interp.bytecode.program import Build, Function, Instruction, Match
from interp.ir.attributes import DictAttr
from interp.ir.core import Op, Signature
from interp.rewrite.rewriter import RewriteError, Rewriter
from interp.vm.matching import END, Decoder, Registers, Step, flatten

Bind = Callable[[Function, Instruction], Callable[..., tuple[Any, ...] | None]]
"""Finds the function that a call instruction calls."""


class Found:
    """A match: the rule, what its rewriter takes, and the matched ops, the root first."""

    __slots__ = ("args", "ops", "rule")
    rule: int
    args: Sequence[Any]
    ops: Sequence[Op]


class FullDecoder(Decoder):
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

    def _record_match(self, instruction: Instruction, at: int) -> Step:
        match: Match = instruction.data
        split = len(instruction.args) - match.op_count
        take_args, take_ops = _taker(instruction.args[:split]), _taker(instruction.args[split:])
        (following,), found, rule = self._targets(instruction), self.found, match.rule

        def step(registers: Registers) -> int:
            one = Found()
            one.rule, one.args = rule, take_args(registers)
            one.ops = [*filter(None, take_ops(registers))]
            found.append(one)
            return following

        return step

    def _apply_constraint(self, instruction: Instruction, at: int) -> Step:
        call, (yes, no) = self._bind(self.function, instruction), self._targets(instruction)
        negated, take, outputs = (
            instruction.data.negated,
            _taker(instruction.args),
            instruction.results,
        )
        nothing = (None,) * len(outputs)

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
            if outputs:
                for output, value in zip(outputs, results or nothing, strict=True):
                    registers[output] = value
            return yes if (results is None) == negated else no

        return step

    def _apply_rewrite(self, instruction: Instruction, at: int) -> Step:
        call, following = self._bind(self.function, instruction), self.target(at + 1)
        take, what = _taker(instruction.args), f"an argument of '{instruction.data.name}'"

        def step(registers: Registers) -> int:
            results = call(self._rewriter, *_present(take(registers), what))
            for output, value in zip(instruction.results, results or (), strict=True):
                registers[output] = value
            return following

        return step

    def _create_operation(self, instruction: Instruction, at: int) -> Step:
        build: Build = instruction.data
        rewriter, following, (result,) = self._rewriter, self.target(at + 1), instruction.results
        operand_count, inferred = build.operand_count, build.inferred
        operand_sources = instruction.args[:operand_count]
        take_groups, take_others = _taker(operand_sources), _taker(instruction.args[operand_count:])
        has_ranges = any(map(self._is_range, operand_sources))
        replaced = self._replaced_by(at)
        signatures: dict[tuple[object, ...], Signature] = {}

        def new_signature(registers: Registers, groups: Sequence[Any]) -> Signature:
            values = take_others(registers)
            attributes = dict(zip(build.attribute_names, values, strict=False))
            if None in attributes.values():
                raise RewriteError(f"an attribute of the new '{build.name}' does not exist")
            if typeless := self._typeless_op(operand_sources):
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
            for group in groups:
                if group is None:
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
            if replaced is not None and registers[replaced] is not None:
                rewriter.replace_with_new(registers[replaced], signature, operands)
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
        is_whole = results.data.index is None and self._is_range(results.results[0])
        is_wired = results.args == create.results and replace.args[1:] == results.results
        return (
            replace.args[0]
            if is_whole and is_wired and replace.args[:1] != create.results
            else None
        )

    def _typeless_op(self, sources: Sequence[int]) -> str | None:
        """The name of a new op without result types whose results are among these registers."""
        for at in [self.definitions[source] for source in sources if source in self.definitions]:
            opcode, args, _, data, _, _ = self.code[at]
            if opcode == "create_operation":
                if not data.inferred and len(args) == data.operand_count + len(
                    data.attribute_names
                ):
                    return str(data.name)
            elif opcode in ("get_results", "create_range") and (name := self._typeless_op(args)):
                return name
        return None

    def _replace(self, instruction: Instruction, at: int) -> Step:
        rewriter, following = self._rewriter, self.target(at + 1)
        take, has_ranges = _taker(instruction.args), any(map(self._is_range, instruction.args))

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


def _taker(sources: Sequence[int]) -> Callable[[Registers], tuple[Any, ...]]:
    """Gives these registers' values. The usual numbers of them are the quickest written out."""
    match sources:
        case ():
            return lambda registers: ()
        case (only,):
            return lambda registers: (registers[only],)
        case (first, second):
            return lambda registers: (registers[first], registers[second])
    return itemgetter(*sources)


def _present(values: Sequence[Any], what: str) -> Sequence[Any]:
    if None in values:
        raise RewriteError(
            f"{what} does not exist: the rule takes a result that its op lacks "
            "(a new op has only the result types written after its '->')"
        )
    return values


def _sizes(groups: Sequence[object]) -> list[int]:
    return [len(group) if isinstance(group, tuple) else 1 for group in groups]
