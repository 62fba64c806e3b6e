"""Changing the types that ops take and give: `Rewriter.conversion`.

A lowering changes one op at a time. Between a value of a new type and an op that still wants the
old one stands a cast, so the IR is valid after each step. Once both sides are converted, a cast
meets its inverse, and the two cancel.

Ops that must agree on a type change together: an op with its blocks' arguments and terminators,
and a function with its calls.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property

from interp.ir.attributes import TypeAttr
from interp.ir.core import Argument, Block, Op, Region, Value
from interp.ir.symbols import is_function, symbol_name
from interp.ir.types import FunctionType, Type
from interp.rewrite.casts import CAST, cast_source
from interp.rewrite.regions import is_terminator
from interp.rewrite.rewriter import RewriteError, Rewriter
from interp.support.diagnostics import shorten
from interp.tables.hooks import Carrier, hooks_of
from interp.tables.nested_types import replace_types, types_within
from interp.tables.symbol_checks import named_function

_FUNCTION_TYPE = "function_type"

Converter = Callable[[Type], Type]


def carried_types(op: Op) -> Iterator[Type]:
    """The types that an op only passes on, with those nested in them. A terminator has none of
    its own, as it follows the op that holds it.
    """
    if not _is_carrier(op) or op.has_trait("Terminator"):
        return
    for type_ in dict.fromkeys(_boundary(op)):
        yield from types_within(type_)


def _boundary(op: Op) -> Iterator[Type]:
    """For a function, it starts as for its calls."""
    if function := _function_type(op):
        yield from function.inputs + function.results
    yield from [value.type for value in op.operands[_own_operands(op) :]]
    yield from op.signature.result_types
    for block in _blocks(op):
        yield from [argument.type for argument in _passed_arguments(block)]


def _is_carrier(op: Op) -> bool:
    return op.name in hooks_of(op.name).carriers


def _carrier(op: Op) -> Carrier:
    return hooks_of(op.name).carriers.get(op.name, Carrier())


def _own_operands(op: Op) -> int:
    count = _carrier(op).own_operands
    return len(op.operands) - len(op.results) if count is None else count


def _blocks(op: Op) -> list[Block]:
    """Those whose arguments can be converted. With an unknown branch, only the entry block's."""
    return [
        block
        for region in op.regions
        for block in (region.blocks[:1] if _has_unknown_branch(region) else region.blocks)
    ]


def _passed_arguments(block: Block) -> tuple[Argument, ...]:
    op = block.region.op
    is_entry = op is not None and block is block.region.blocks[0]
    return block.arguments[_carrier(op).own_arguments :] if op and is_entry else block.arguments


def _terminators(region: Region) -> list[Op]:
    return [block.last for block in region.blocks if block.last and is_terminator(block.last)]


def _passing_terminators(op: Op) -> Iterator[Op]:
    """Those that pass values to the op, or to the arguments of its `_blocks`."""
    for number, region in enumerate(op.regions):
        if number == _carrier(op).condition:
            continue
        has_unknown_branch = _has_unknown_branch(region)
        for last in _terminators(region):
            if not last.successors or (_is_carrier(last) and not has_unknown_branch):
                yield last


def _has_unknown_branch(region: Region) -> bool:
    """One of which it is not known what operands go to the arguments of its successors."""
    return any(
        not _is_carrier(last) and any(block.arguments for block in last.successors)
        for last in _terminators(region)
    )


def _function_type(op: Op) -> FunctionType | None:
    held = op.attributes.get(_FUNCTION_TYPE) if is_function(op) else None
    type_ = held.value if isinstance(held, TypeAttr) else None
    return type_ if isinstance(type_, FunctionType) else None


def _symbol_table(op: Op) -> Op | None:
    table = op.parent
    while table is not None and not table.has_trait("SymbolTable"):
        table = table.parent
    return table


class Conversion:
    """The part of a rewriter that changes types."""

    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter

    def cast(self, value: Value, type_: Type) -> Value:
        """The value as one of this type. A cast goes where new ops go, if one is needed."""
        return cast_source(value, type_) or self._new_cast(value, type_)

    def _new_cast(self, value: Value, type_: Type) -> Value:
        return self._rewriter.create(CAST, [value], types=[type_]).results[0]

    def convert(self, op: Op, old: Type, new: Type) -> None:
        """Put `new` for `old` in the types of all that goes into, through and out of `op`."""
        if op.block is None:
            raise RewriteError(f"'{op.name}' was already erased", op)
        if old is not new and old in types_within(new):
            message = f"{shorten(old.text)} cannot become {shorten(new.text)}, which holds it"
            raise RewriteError(message, op)

        def converted(type_: Type) -> Type:
            try:
                return replace_types(type_, old, new)
            except ValueError as problem:
                raise RewriteError(str(problem), op) from None

        function = _function_type(op)
        if function is not None and converted(function) is not function:
            self._rewriter.set_attributes(op, {_FUNCTION_TYPE: TypeAttr(converted(function))})
            for call in self._calls.get((_symbol_table(op), symbol_name(op)), ()):
                if call.block is not None:
                    self._convert_op(call, converted)
        self._convert_op(op, converted)

    @cached_property
    def _calls(self) -> dict[tuple[Op | None, str | None], list[Op]]:
        """By symbol table and callee. A call that a rule makes later needs a rule of its own."""
        calls: dict[tuple[Op | None, str | None], list[Op]] = {}
        for op in self._rewriter.module.ops():
            if reference := named_function(op):
                calls.setdefault((_symbol_table(op), reference.path[0]), []).append(op)
        return calls

    def _convert_op(self, op: Op, converted: Converter) -> None:
        self._convert_operands(op, converted)
        self._convert_results(op, converted)
        for last in list(_passing_terminators(op)):
            self._convert_operands(last, converted)
        for block in _blocks(op):
            self._convert_arguments(block, converted)

    def _convert_operands(self, op: Op, converted: Converter) -> None:
        own = _own_operands(op)
        passed = op.operands[own:]
        if any(converted(value.type) is not value.type for value in passed):
            with self._rewriter.regions.at(op.block, op, op):
                casts = {v: self.cast(v, converted(v.type)) for v in dict.fromkeys(passed)}
            self._rewriter.set_operands(op, [*op.operands[:own], *[casts[v] for v in passed]])

    def _convert_results(self, op: Op, converted: Converter) -> None:
        rewriter, signature = self._rewriter, op.signature
        types = tuple(map(converted, signature.result_types))
        if types == signature.result_types:
            return
        rewriter._record(op)
        op.signature = rewriter.module.dialects.signature(
            op.name, signature.properties, signature.discardable, types
        )
        former = op.results
        op.results = tuple(
            old if type_ is old.type else Value.build(type_, op, old.index, old.name)
            for old, type_ in zip(former, types, strict=True)
        )
        with rewriter.regions.at(op.block, op.next, op):
            for old, new in zip(former, op.results, strict=True):
                self._succeed(old, new)

    def _convert_arguments(self, block: Block, converted: Converter) -> None:
        op = block.region.op
        successors = {
            old: Argument.of(block, old.index, converted(old.type), old.name, old.location)
            for old in _passed_arguments(block)
            if converted(old.type) is not old.type
        }
        if op is None or not successors:
            return
        self._rewriter._record(op)
        # A region keeps its text, comments too, if the op's new header spells the arguments.
        as_read = self._rewriter.module.modified[op]
        if block.label or (as_read is not None and as_read[0] is op.signature):
            self._rewriter.forget_text(op)
        block.arguments = tuple([successors.get(old, old) for old in block.arguments])
        with self._rewriter.regions.at(block, block.first, op):
            for old, new in successors.items():
                self._succeed(old, new)

    def _succeed(self, old: Value, new: Value) -> None:
        """A value never changes its type, as its users' text spells that. They get a cast."""
        if old is not new and old.uses:
            self._rewriter.replace_uses(old, self._new_cast(new, old.type))
