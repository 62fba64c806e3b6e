"""Taking things out of IR so that it stays valid.

A use of a value that goes is given another of its type: one that is at hand, else a new argument
of the function, which its callers then supply in the same way, else a placeholder.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import TypeVar

from interp.ir.attributes import EMPTY, ArrayAttr, Attribute, TypeAttr
from interp.ir.core import Block, Module, Op, Value
from interp.ir.dense import DenseAttr, element_size
from interp.ir.dominance import is_before
from interp.ir.symbols import Symbols
from interp.ir.types import DialectType, FloatType, FunctionType, IntegerType, TensorType, Type
from interp.rewrite.casts import CAST
from interp.rewrite.editor import Editor
from interp.rewrite.rewriter import RewriteError
from interp.tables.captures import Captures, captures_of
from interp.tables.hooks import hooks_of, is_executable
from pdl.tools.reduce.facts import is_removable

_T = TypeVar("_T")


def function_type(function: Op) -> FunctionType:
    held = function.attributes["function_type"]
    if not (isinstance(held, TypeAttr) and isinstance(held.value, FunctionType)):
        raise RewriteError("a function has no function type", function)
    return held.value


def without(items: Iterable[_T], positions: Collection[int]) -> list[_T]:
    return [item for position, item in enumerate(items) if position not in positions]


class Surgery(Editor):
    """Raises `RewriteError` for a change that cannot be made valid."""

    def __init__(self, module: Module) -> None:
        super().__init__(module)
        symbols = Symbols(module, is_executable)
        self._doomed: set[Op | Value] = set()
        self._at_hand: dict[Block, dict[Type, Value]] = {}
        self._users: dict[Op, dict[Op, None]] = {}  # of each symbol
        self._callees: dict[Op, Op] = {}
        self._fixed: set[Op] = set()  # symbols that something other than a plain call names
        for op in symbols.ops:
            parsed, textual = symbols.references(op)
            for reference in parsed + textual:
                meaning = symbols.meaning(op, reference)
                for symbol in meaning.symbols:
                    self._users.setdefault(symbol, {})[op] = None
                is_call = op.name == hooks_of(op.name).plain_call
                if is_call and len(parsed + textual) == 1 and meaning.path:
                    self._callees[op] = meaning.path[-1]
                else:
                    self._fixed.update(meaning.symbols)

    def can_retype(self, op: Op) -> bool:
        """Whether it is a function all of whose users we can keep in step with its type."""
        return op.name == hooks_of(op.name).function and op not in self._fixed

    def _calls(self, function: Op) -> list[Op]:
        users = self._users.get(function, ())
        return [call for call in users if call.block and call not in self._doomed]

    # Ops

    def remove(self, ops: Iterable[Op]) -> None:
        """Erase ops, and those that refer to a symbol among them."""
        pending, chosen = list(ops), []
        while pending:
            op = pending.pop()
            if op not in self._doomed:
                chosen.append(op)
                for inner in op.walk():
                    self._doomed.add(inner)
                    pending += self._users.get(inner, ())
        outermost = [op for op in reversed(chosen) if op.parent not in self._doomed]
        if not all(map(is_removable, outermost)):
            raise RewriteError("an op that must stay refers to a symbol that would go")
        self.retire([result for op in outermost for result in op.results])
        self.erase_all(outermost)

    def unwrap(self, op: Op) -> None:
        """Put the ops of its regions in its place."""
        blocks = [block for region in op.regions for block in region.blocks]
        self.insert_before(op)
        for inner in [inner for block in blocks for inner in block if is_removable(inner)]:
            self.move(inner)
        self._doomed.update(op.walk())
        self.retire([argument for block in blocks for argument in block.arguments])
        self.retire(op.results)
        self.erase(op)

    def drop_results(self, op: Op, positions: Collection[int]) -> None:
        """Of an op without regions."""
        old = op.signature
        types = tuple(without(old.result_types, positions))
        self.insert_before(op, [op])
        signature = self.module.dialects.signature(old.name, old.properties, old.discardable, types)
        new = self.build(signature, op.operands, op.successors)
        for result, successor in zip(without(op.results, positions), new.results, strict=True):
            self.replace_uses(result, successor)
        if (callee := self._callees.get(op)) is not None:
            self._callees[new] = callee
            self._users[callee][new] = None
        self._doomed.add(op)
        self.retire(op.results)
        self.erase(op)

    # Functions

    def drop_parameters(self, function: Op, positions: Collection[int]) -> None:
        """One that is used stays unless another has its type."""
        for entry in function.regions[0].blocks[:1]:
            kept = {a.type: a for a in reversed(without(entry.arguments, positions))}
            for argument in entry.arguments:
                if argument.uses and argument.index in positions:
                    self.replace_uses(argument, kept.setdefault(argument.type, argument))
            positions = {at for at in positions if not entry.arguments[at].uses}
            self.set_arguments(entry, without(entry.arguments, positions))
        old = function_type(function)
        self._retype(function, FunctionType(without(old.inputs, positions), old.results))
        self._edit_lists(function, "arg_attrs", lambda entries: without(entries, positions))
        for call in self._calls(function):
            self.set_operands(call, without(call.operands, positions))

    def drop_returns(self, function: Op, positions: Collection[int]) -> None:
        old = function_type(function)
        for block in function.regions[0].blocks:
            if block.last is not None and block.last.name.endswith(".return"):
                self.set_operands(block.last, without(block.last.operands, positions))
        self._retype(function, FunctionType(old.inputs, without(old.results, positions)))
        self._edit_lists(function, "res_attrs", lambda entries: without(entries, positions))
        for call in self._calls(function):
            self.drop_results(call, positions)

    def _add_parameter(self, function: Op, type_: Type) -> Value:
        entry = function.regions[0].blocks[0]
        argument = self._values_of(entry)[type_] = self.add_argument(entry, type_)
        old = function_type(function)
        self._retype(function, FunctionType((*old.inputs, type_), old.results))
        self._edit_lists(function, "arg_attrs", lambda entries: [*entries, EMPTY])
        for call in self._calls(function):
            value = self._supply(type_, call)  # this may give the call other operands first
            self.set_operands(call, (*call.operands, value))
        return argument

    def _retype(self, function: Op, type_: FunctionType) -> None:
        self.set_attributes(function, {"function_type": TypeAttr(type_)})

    def _edit_lists(
        self, function: Op, key: str, edit: Callable[[Sequence[Attribute]], list[Attribute]]
    ) -> None:
        """A function and its calls may each have a list of attributes, one for each value."""
        for op in (function, *self._calls(function)):
            if isinstance(entries := op.attributes.get(key), ArrayAttr):
                edited = edit(entries.values)
                self.set_attributes(op, {key: ArrayAttr(edited) if edited else None})

    # Values

    def retire(self, values: Sequence[Value]) -> None:
        """Give the ops that stay other values in place of these."""
        self._doomed.update(values)
        users = {user: None for value in values for user in value.uses}
        for user in [user for user in users if user not in self._doomed]:
            lost = [value for value in dict.fromkeys(user.operands) if value in self._doomed]
            others = {value: self._substitute(value, user) for value in lost}
            self.set_operands(user, [others.get(value, value) for value in user.operands])

    def _substitute(self, value: Value, user: Op) -> Value:
        """An operand of the op that goes keeps most of the data flow."""
        type_ = value.type
        if isinstance(type_, DialectType) and hooks_of(type_.text[1:]).needs_its_producer(type_):
            raise RewriteError(f"no other value can stand for this {type_}", user)
        for operand in value.op.operands if value.op else ():
            if operand.type is type_ and self._may_use(operand) and operand.op is not user:
                return operand
        return self._supply(type_, user)

    def _may_use(self, value: Value) -> bool:
        """Not a constant, as verifiers check those: a loop's step must not be zero."""
        if value in self._doomed or value.op in self._doomed or value.block is None:
            return False
        return value.op is None or not value.op.has_trait("ConstantLike")

    def _supply(self, type_: Type, user: Op) -> Value:
        place = user
        while (block := place.block) is not None and (owner := block.region.op) is not None:
            for near in (block, block.region.blocks[0]):
                value = self._values_of(near).get(type_)
                if value and value not in self._doomed and self._precedes(value, place):
                    return value
            if self.can_retype(owner):
                return self._add_parameter(owner, type_)
            if captures_of(owner) is not Captures.ANYTHING:
                return self._placeholder(type_, place, captures_of(owner) is Captures.CONSTANTS)
            place = owner
        raise AssertionError("the root is isolated")

    def _precedes(self, value: Value, place: Op) -> bool:
        """Even in a graph, so that no new cycle is made."""
        source = value.op
        return source is None or source.block is not place.block or is_before(source, place)

    def _values_of(self, block: Block) -> dict[Type, Value]:
        """The first value of each type that the block defines."""
        if block not in self._at_hand:
            values = [*block.arguments, *[result for op in block for result in op.results]]
            self._at_hand[block] = {v.type: v for v in reversed(values) if self._may_use(v)}
        return self._at_hand[block]

    def _placeholder(self, type_: Type, place: Op, is_scalar_body: bool) -> Value:
        """A cast of nothing is valid anywhere, but XLA can only compile a constant."""
        assert place.block is not None
        self.insert_before(place)
        constant = hooks_of(place.name).body_constant if is_scalar_body else None
        zero = _zero(type_) if constant else None
        if constant is None or zero is None:
            made = self.create(CAST, types=[type_])
        else:
            made = self.create(constant, (), {"value": zero}, [type_])
        self._values_of(place.block)[type_] = made.results[0]
        return made.results[0]


def _zero(type_: Type) -> DenseAttr | None:
    if not isinstance(type_, TensorType) or type_.count is None:
        return None
    is_number = isinstance(type_.element, IntegerType | FloatType)
    return DenseAttr(type_, bytes(element_size(type_))) if is_number else None
