"""Making new functions, empty or from matched ops: `Rewriter.functions`.

A new function is private, and goes before the function that holds the rule's root.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from interp.ir.attributes import UNIT, Attribute, StringAttr, SymbolRefAttr, TypeAttr
from interp.ir.core import Op, Value
from interp.ir.structure import enclosing_ops
from interp.ir.symbols import OUTLINED, symbol_name
from interp.ir.types import FunctionType, Type
from interp.rewrite.rewriter import RewriteError, Rewriter
from interp.support.diagnostics import shorten
from interp.tables.effects import Effect, effects_of
from interp.tables.hooks import hooks_of
from interp.tables.verify import types_of

_DIALECT = "func"


class Functions:
    """The part of a rewriter that makes functions."""

    def __init__(self, rewriter: Rewriter) -> None:
        self._rewriter = rewriter
        self._tables: dict[Op | None, dict[str | None, Op]] = {}  # the symbols of each, by name
        self._next_number: dict[tuple[Op | None, str], int] = {}

    def add(self, name: str, inputs: Sequence[Type], results: Sequence[Type]) -> Op:
        """A function without a body yet. If `name` is taken, it gets a number: `name_1`."""
        if not name:
            raise RewriteError("the name of a function cannot be empty")
        neighbour = self._neighbour()
        attributes: dict[str, Attribute] = {
            "sym_name": StringAttr(self._unique(name, neighbour)),
            "sym_visibility": StringAttr("private"),
            "function_type": TypeAttr(FunctionType(inputs, results)),
        }
        function = hooks_of(_DIALECT).function
        assert function is not None
        with self._rewriter.regions.before(neighbour):
            added = self._rewriter.create(function, (), attributes, ())
        self.note_symbol(added)
        return added

    def find(self, reference: SymbolRefAttr) -> Op | None:
        """The function that a flat reference means, where new ops go."""
        found = self._symbols_beside(self._neighbour()).get(reference.path[0])
        if found is None or found.block is None or len(reference.path) > 1:
            return None
        return found if found.name == hooks_of(_DIALECT).function else None

    def seal(self, function: Op) -> None:
        """Keep rules out of a function's body, in this run and in later ones."""
        self._rewriter.set_attributes(function, {OUTLINED: UNIT})
        self._rewriter.sealed.update(function.walk()[1:])

    def outline(self, root: Op, name: str, inputs: Sequence[Value]) -> SymbolRefAttr:
        """A function that computes the results of `root` from `inputs`, by copies of the ops
        between them. Rules leave its body alone.
        """
        rewriter, regions = self._rewriter, self._rewriter.regions
        ops = _ops_between(inputs, root)
        function = self.add(name, types_of(inputs), root.signature.result_types)
        arguments = regions.add_body(function, types_of(inputs))
        values: dict[Value, Value] = {}
        copies = regions.copy(ops, values)
        # Afterwards, since an op with several results may give both an input and an inner value.
        _use_arguments(rewriter, list(copies.values()), values, inputs, arguments)
        regions.yield_values(function, copies[root].results)
        rewriter.altered += [copies[op] for op in ops if op.signature.info and _has_parents(op)]
        self.seal(function)
        return reference_to(function)

    def note_symbol(self, op: Op) -> None:
        """Keep a name that a rule has chosen from being given out."""
        if op.parent in self._tables:
            self._tables[op.parent][symbol_name(op)] = op

    def _neighbour(self) -> Op:
        """The op that a new function goes before, so that a flat reference finds it from here."""
        block = self._rewriter.regions.block
        around = enclosing_ops(block.region.op)
        inner = block.first
        for op in around:
            if op.has_trait("SymbolTable"):
                break
            inner = op
            if symbol_name(op) is not None:
                break
        if inner is None:
            raise RewriteError("there is no place to put a new function")
        return inner

    def _symbols_beside(self, neighbour: Op) -> dict[str | None, Op]:
        table = neighbour.parent
        if table not in self._tables:
            self._tables[table] = {symbol_name(op): op for op in neighbour.block or ()}
        return self._tables[table]

    def _unique(self, stem: str, neighbour: Op) -> str:
        table, taken = neighbour.parent, self._symbols_beside(neighbour)
        name, number = stem, self._next_number.get((table, stem), 1)
        while name in taken:
            name = f"{stem}_{number}"
            number += 1
        self._next_number[table, stem] = number
        return name


def reference_to(function: Op) -> SymbolRefAttr:
    return SymbolRefAttr(symbol_name(function) or "")


def _has_parents(op: Op) -> bool:
    return bool(op.signature.info and op.signature.info.parents)


def _use_arguments(
    rewriter: Rewriter,
    copies: Sequence[Op],
    values: dict[Value, Value],
    inputs: Sequence[Value],
    arguments: Sequence[Value],
) -> None:
    """Make the copies use the function's arguments. Of equal inputs, the first counts."""
    passed: dict[Value, Value] = {}
    for value, argument in zip(inputs, arguments, strict=True):
        passed.setdefault(values.get(value, value), argument)
    for copy in copies:
        if not passed.keys().isdisjoint(copy.operands):
            rewriter.set_operands(copy, [passed.get(value, value) for value in copy.operands])


def _ops_between(inputs: Sequence[Value], root: Op) -> list[Op]:
    """The root and the ops that it needs, short of the inputs; each after those that it uses."""
    if root.block is None:
        raise RewriteError(f"'{root.name}' was already erased", root)
    if root.has_trait("Terminator") or root.successors:
        raise RewriteError(f"cannot outline '{root.name}', which ends its block", root)
    given = set(inputs)
    if not given.isdisjoint(root.results):
        raise RewriteError(f"a result of '{root.name}' cannot be an input of its outline", root)
    done: dict[Op, None] = {}
    seen = {root}
    stack = [(root, _used_by(root))]
    while stack:
        user, used = stack[-1]
        value = next(used, None)
        if value is None:
            done[stack.pop()[0]] = None
        elif value not in given and value.op not in done:
            source = _copyable_source(value, user, root)
            if source in seen:
                raise RewriteError(f"cannot outline '{source.name}', which uses itself", source)
            seen.add(source)
            stack.append((source, _used_by(source)))
    return list(done)


def _used_by(op: Op) -> Iterator[Value]:
    """Its operands, and the values from outside it that its regions use."""
    inside = op.walk()
    blocks = {block for inner in inside for region in inner.regions for block in region.blocks}
    return (value for inner in inside for value in inner.operands if value.block not in blocks)


def _copyable_source(value: Value, user: Op, root: Op) -> Op:
    source = value.op
    if source is None:
        name = shorten(value.name) or "a block's argument"
        raise RewriteError(
            f"cannot outline '{root.name}': '{user.name}' uses {name}, which is not an input",
            user,
        )
    for inner in source.walk():
        # What an op in no table does is for the rule's author to know.
        if effects_of(inner).kind not in (Effect.NONE, Effect.UNKNOWN):
            raise RewriteError(
                f"cannot outline '{root.name}': a copy of '{inner.name}' would have its effects "
                "again; make its result an input",
                inner,
            )
    return source
