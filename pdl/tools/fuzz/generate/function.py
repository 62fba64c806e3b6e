"""A function under construction. A value is a number; one that no op defines is an argument."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from copy import copy
from itertools import takewhile
from typing import NamedTuple

from interp.ir.attributes import EMPTY, Attribute, DictAttr
from interp.ir.core import Module, Op, Value
from interp.ir.strings import quote
from interp.ir.types import Type, spell_results, spell_types
from interp.support.diagnostics import PdlError, Source
from interp.tables.registry import Dialects
from interp.text.reader import read_module
from pdl.tools.main_function import main_function

_SINK = "fuzz.use"


class MisfitError(Exception):
    """This attempt cannot be completed."""


def require(condition: object) -> None:
    if not condition:
        raise MisfitError


class Body(NamedTuple):
    """A region of one block. It holds the ops whose results are used nowhere else."""

    arguments: tuple[int, ...]
    yields: tuple[int, ...]
    terminator: str


class OpDraft(NamedTuple):
    """An op. Its regions are `bodies`, or else the text `regions`.

    Of ops that could come next, the lowest `priority` goes.
    """

    name: str
    operands: tuple[int, ...]
    attributes: Mapping[str, Attribute]
    results: tuple[int, ...]
    regions: str = ""
    priority: int = 0
    bodies: tuple[Body, ...] = ()

    @property
    def needs(self) -> tuple[int, ...]:
        return self.operands + tuple([value for body in self.bodies for value in body.yields])


class _Region(NamedTuple):
    owner: int
    number: int


_Scope = tuple[_Region, ...]  # the regions that an op is in, the outermost first
_Blocks = dict[_Region | None, list[int]]  # the ops of each region, and under None the function's


class ParsedFunction(NamedTuple):
    """A draft as real IR, with the op or value for each of its numbers."""

    module: Module
    ops: dict[int, Op]
    values: dict[int, Value]


class FunctionDraft:
    """The function returns the `shared` values, and each unused result that is not `dead`."""

    def __init__(self) -> None:
        self.types: list[Type] = []
        self.ops: list[OpDraft] = []
        self.shared: list[int] = []
        self.dead: list[int] = []

    def copy(self) -> FunctionDraft:
        other = copy(self)
        other.types, other.ops = [*self.types], [*self.ops]
        other.shared, other.dead = [*self.shared], [*self.dead]
        return other

    def value(self, type_: Type) -> int:
        self.types.append(type_)
        return len(self.types) - 1

    def types_of(self, values: Iterable[int]) -> tuple[Type, ...]:
        return tuple([self.types[value] for value in values])

    def producer(self, value: int) -> int | None:
        return next((at for at, op in enumerate(self.ops) if value in op.results), None)

    def results(self) -> list[int]:
        return [value for op in self.ops for value in op.results]

    def used(self) -> list[int]:
        return list(dict.fromkeys([value for op in self.ops for value in op.needs]))

    def arguments(self) -> list[int]:
        defined = {*self.results(), *self._body_arguments()}
        return [value for value in self.used() if value not in defined]

    def _body_arguments(self) -> list[int]:
        return [value for op in self.ops for body in op.bodies for value in body.arguments]

    def standalone_op(self, draft: OpDraft, dialects: Dialects) -> Op:
        """The op without its regions or its neighbours. Each operand's `index` is its number."""
        attributes, types = DictAttr(draft.attributes), self.types_of(draft.results)
        operands = [Value.build(self.types[value], None, value) for value in draft.operands]
        op = Op.build(dialects.signature(draft.name, EMPTY, attributes, types), operands)
        for result, value in zip(op.results, draft.results, strict=True):
            result.index = value
        return op

    def read(self, dialects: Dialects, sink: bool = True) -> ParsedFunction:
        order = self._order()
        blocks = self._blocks(order)
        try:
            module = read_module(Source("<generated>", self._text(order, blocks, sink)), dialects)
        except PdlError:
            raise MisfitError from None
        block = module.ops()[0].regions[0].blocks[0]
        ops: dict[int, Op] = {}
        values: dict[int, Value] = dict(zip(self.arguments(), block.arguments, strict=True))
        pending = list(zip(blocks[None], block, strict=False))
        for at, op in pending:
            ops[at] = op
            values |= zip(self.ops[at].results, op.results, strict=True)
            for number, body in enumerate(self.ops[at].bodies):
                inner = op.regions[number].blocks[0]
                values |= zip(body.arguments, inner.arguments, strict=True)
                pending += zip(blocks[_Region(at, number)], inner, strict=False)
        return ParsedFunction(module, ops, values)

    def _order(self) -> list[int]:
        """The ops, each after its producers."""
        defined = {*self.arguments(), *self._body_arguments()}
        placed = []
        left = sorted(range(len(self.ops)), key=lambda at: self.ops[at].priority)
        while left:
            ready = next((at for at in left if defined.issuperset(self.ops[at].needs)), None)
            if ready is None:
                raise MisfitError  # they form a cycle
            left.remove(ready)
            placed.append(ready)
            defined.update(self.ops[ready].results)
        return placed

    def _blocks(self, order: list[int]) -> _Blocks:
        """Each op goes into the innermost region that holds all the uses of its results."""
        uses: dict[int, list[_Scope]] = defaultdict(list, {value: [()] for value in self.shared})
        blocks: _Blocks = defaultdict(list)
        for at in reversed(order):
            op = self.ops[at]
            scope = _common([use for value in op.results for use in uses[value] or [()]])
            blocks[scope[-1] if scope else None].insert(0, at)
            for value in op.operands:
                uses[value].append(scope)
            for number, body in enumerate(op.bodies):
                for value in body.yields:
                    uses[value].append((*scope, _Region(at, number)))
        return blocks

    def _text(self, order: list[int], blocks: _Blocks, sink: bool) -> str:
        """With `sink`, an unknown op takes what would be returned, so its types may change."""
        arguments, ops = self.arguments(), [self.ops[at] for at in order]
        results = [value for op in ops for value in op.results]
        names = {value: f"%arg{index}" for index, value in enumerate(arguments)}
        names |= {value: f"%{index}" for index, value in enumerate(results)}
        names |= {value: f"%in{index}" for index, value in enumerate(self._body_arguments())}
        needless = {*self.used(), *self.dead}
        live = [value for value in results if value not in needless or value in self.shared]
        live += [value for value in arguments if value in self.shared]
        lines = self._lines(None, blocks, names)
        if sink:
            lines.append(self._line(OpDraft(_SINK, tuple(live), {}, ()), names))
            live = []
        takes = {names[value]: self.types[value] for value in arguments}
        returned = {names[value]: self.types[value] for value in live}
        return main_function(takes, lines, returned)

    def _lines(self, region: _Region | None, blocks: _Blocks, names: dict[int, str]) -> list[str]:
        lines = []
        for at in blocks[region]:
            op, texts = self.ops[at], []
            for number, body in enumerate(op.bodies):
                arguments = [f"{names[value]}: {self.types[value]}" for value in body.arguments]
                inner = self._lines(_Region(at, number), blocks, names)
                inner.append(self._line(OpDraft(body.terminator, body.yields, {}, ()), names))
                text = "".join([f"    {line}\n" for line in inner])
                texts.append(f"{{\n  ^bb0({', '.join(arguments)}):\n{text}  }}")
            lines.append(self._line(op._replace(regions=", ".join(texts) or op.regions), names))
        return lines

    def _line(self, op: OpDraft, names: dict[int, str]) -> str:
        results = ", ".join([names[value] for value in op.results])
        operands = ", ".join([names[value] for value in op.operands])
        parts = [f"{quote(op.name)}({operands})"]
        if op.regions:
            parts.append(f"({op.regions})")
        if op.attributes:
            parts.append(DictAttr(op.attributes).text)
        takes, gives = self.types_of(op.operands), self.types_of(op.results)
        parts.append(f": ({spell_types(takes)}) -> {spell_results(gives)}")
        text = " ".join(parts)
        return f"{results} = {text}" if results else text


def _common(scopes: list[_Scope]) -> _Scope:
    shared = takewhile(lambda regions: len(set(regions)) == 1, zip(*scopes, strict=False))
    return tuple([regions[0] for regions in shared])
