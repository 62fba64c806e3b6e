"""Inlining the calls of private functions.

What to inline is decided callees first, since that gives the size that each function will have.
The copying goes callers first, and skips the functions that will be erased. So each op of the
result is made once, however long a chain of calls is.
"""

from __future__ import annotations

from collections.abc import Collection, Hashable, Sequence

from interp.ir.attributes import ArrayAttr, DictAttr, SymbolRefAttr
from interp.ir.core import Module, Op, Value
from interp.ir.dominance import is_graph
from interp.ir.references import Groups
from interp.ir.structure import enclosing_ops
from interp.ir.symbols import OUTLINED, Symbols, is_function, symbol_name
from interp.passes.components import strongly_connected
from interp.rewrite.rewriter import Rewriter
from interp.support.limits import MAX_NESTING, headroom
from interp.tables.captures import Captures, captures_of
from interp.tables.hooks import decomposition_name, hooks_of, is_executable
from interp.tables.verify import types_of

BASE_GROWTH = 100_000
GROWTH_PER_OP = 10
"""Inlining adds at most `BASE_GROWTH` ops, and so many more for each op of the input."""


class Inliner:
    """The clean-up. All its runs on one module share one allowance of growth."""

    def __init__(self, spared: Collection[str] = ()) -> None:
        """`spared` names the functions that stay without callers, as rules may yet call them."""
        self._spared = spared
        self._allowance: int | None = None
        self._too_large: set[Op] = set()

    def __call__(self, module: Module) -> dict[str, int]:
        with headroom:
            symbols = Symbols(module, is_executable)
            if self._allowance is None:
                self._allowance = BASE_GROWTH + GROWTH_PER_OP * len(symbols.ops)
            plan = _Plan(symbols, self._allowance)
            self._allowance = plan.allowance
            doomed = [op for op in plan.unneeded() if symbol_name(op) not in self._spared]
            rewriter = Rewriter(module)
            inlined = _expand(rewriter, plan, set(doomed))
            rewriter.erase_all(doomed)
        known = len(self._too_large)
        self._too_large.update(plan.too_large)
        return {
            "changes": inlined + len(doomed),
            "calls inlined": inlined,
            "functions removed": len(doomed),
            "functions too large": len(self._too_large) - known,
        }


class _Function:
    """A function with a body, and what it will be like once its own calls are inlined."""

    def __init__(self, op: Op) -> None:
        self.op = op
        self.size = 0  # ops in its body
        self.depth = 0  # of its deepest op
        self.needs_function = False  # an op in it is valid only in a function's own scope
        self.callees: list[_Function | _Named] = []  # all that it refers to
        self.calls: list[_Call] = []  # of it, that could be inlined
        self.is_needed = False  # by a reference that will stay


class _Named:
    """Functions that stay, as something other than a call names them. Many ops may share one."""

    def __init__(self, source: object, callees: Sequence[_Function | _Named]) -> None:
        self.source = source  # kept alive, since its identity is the key to this
        self.callees = callees


class _Call:
    def __init__(self, op: Op, caller: _Function, depth: int) -> None:
        self.op = op
        self.caller = caller
        self.depth = depth  # 1 for an op of the caller's own block


class _Plan:
    """`callee_of` has the calls to inline, with their functions."""

    def __init__(self, symbols: Symbols, allowance: int) -> None:
        self.allowance = allowance
        self.callee_of: dict[Op, Op] = {}
        self.caller_of: dict[Op, Op] = {}
        self.too_large: list[Op] = []
        self._symbols = symbols
        self._functions = {op: _Function(op) for op in symbols.ops if is_function(op)}
        self._decompositions = set(map(decomposition_name, symbols.ops))
        self._named: dict[Hashable, _Named] = {}
        self._survey()
        nodes: list[_Function | _Named] = [*self._functions.values()]
        for function, *others in strongly_connected(nodes, lambda node: node.callees):
            if isinstance(function, _Function) and not others and function not in function.callees:
                self._decide(function)

    def unneeded(self) -> list[Op]:
        """The functions whose every use is a call that gets inlined."""
        inlined = dict.fromkeys(self.callee_of.values())
        return [op for op in inlined if not self._functions[op].is_needed]

    def _survey(self) -> None:
        places: dict[Op | None, tuple[_Function | None, int]] = {None: (None, 0)}
        for op in self._symbols.ops:
            owner, depth = places[op.parent]
            if op.regions:
                is_own = op in self._functions
                places[op] = (self._functions[op], 1) if is_own else (owner, depth + 1)
            if owner is not None:
                owner.size += 1
                owner.depth = max(owner.depth, depth)
                owner.needs_function |= hooks_of(op.name).needs_function_scope(op)
            if groups := self._symbols.groups(op):
                self._note_references(op, groups, owner, depth)

    def _note_references(
        self, user: Op, groups: Groups, owner: _Function | None, depth: int
    ) -> None:
        callee = self._called(user, groups, owner) if owner else None
        if owner and callee:
            owner.callees.append(callee)
            callee.calls.append(_Call(user, owner, depth))
        for group in groups:
            for references in (group.textual,) if callee else group:
                if references:
                    named = self._named_by(user, references)
                    if owner:
                        owner.callees.append(named)

    def _called(self, user: Op, groups: Groups, owner: _Function) -> _Function | None:
        """None unless the op is a plain call. A name in its types or location is no callee."""
        parsed = [group.parsed for group in groups if group.parsed]
        if sum(map(len, parsed)) != 1:
            return None
        path = self._symbols.meaning(user, parsed[0][0]).path
        if len(path) != 1 or path[0] not in self._functions:
            return None
        return self._functions[path[0]] if self._is_plain(user, owner.op, path[0]) else None

    def _named_by(self, user: Op, references: tuple[SymbolRefAttr, ...]) -> _Named:
        key = self._symbols.key_of(user, references)
        if key not in self._named:
            meanings = [self._symbols.meaning(user, reference) for reference in references]
            lists = [one for meaning in meanings for one in (meaning.found, *meaning.guesses)]
            self._named[key] = _Named(references, [*map(self._functions_among, lists)])
        return self._named[key]

    def _functions_among(self, symbols: tuple[Op, ...]) -> _Named:
        if id(symbols) not in self._named:
            functions = [self._functions[op] for op in symbols if op in self._functions]
            for function in functions:
                function.is_needed = True
            self._named[id(symbols)] = _Named(symbols, functions)
        return self._named[id(symbols)]

    def _is_plain(self, call: Op, caller: Op, callee: Op) -> bool:
        """Whether the call means just the callee's body, and that may stand in its place."""
        if call.name != hooks_of(callee.name).plain_call or caller.parent is not callee.parent:
            return False
        is_kept_whole = symbol_name(caller) in self._decompositions or _is_outlined(caller)
        return not is_kept_whole and _has_plain_attributes(call) and _takes_any_op(call)

    def _decide(self, function: _Function) -> None:
        op = function.op
        if not function.calls or not self._may_inline(op):
            return
        base = sum(1 for _ in enclosing_ops(op))
        calls = [
            call
            for call in function.calls
            if _fits(call.op, op)
            and base + call.depth + function.depth < MAX_NESTING
            and not (function.needs_function and call.depth > 1)
        ]
        function.is_needed |= len(calls) < len(function.calls)
        growth = function.size * (len(calls) - (0 if function.is_needed else 1))
        if growth > self.allowance:
            self.too_large.append(op)
            return
        self.allowance -= growth
        for call in calls:
            self.callee_of[call.op] = op
            self.caller_of[call.op] = call.caller.op
            call.caller.size += function.size
            call.caller.depth = max(call.caller.depth, call.depth - 1 + function.depth)
            call.caller.needs_function |= function.needs_function

    def _may_inline(self, function: Op) -> bool:
        if function.name != hooks_of(function.name).function or len(function.regions) != 1:
            return False
        if not self._symbols.is_private(function) or symbol_name(function) in self._decompositions:
            return False
        blocks = function.regions[0].blocks
        if len(blocks) != 1 or not _has_plain_attributes(function):
            return False
        *ops, last = [*blocks[0]] or [function]
        if last.name != hooks_of(function.name).terminator(function, 0):
            return False
        is_bound = (op.signature.info and op.signature.info.parents for op in ops)
        return not any(is_bound) and not any(map(symbol_name, ops))


def _is_outlined(function: Op) -> bool:
    return OUTLINED in function.attributes


def _has_plain_attributes(op: Op) -> bool:
    """Whether a call or a function has no attribute that inlining would lose, as a sharding."""
    essential = hooks_of(op.name).call_attributes
    for name, value in op.attributes.items():
        if name in ("arg_attrs", "res_attrs") and isinstance(value, ArrayAttr):
            entries = [
                e for held in value.values if isinstance(held, DictAttr) for e in held.items()
            ]
        else:
            entries = [] if name in essential else [(name, value)]
        if not all(hooks_of(key).is_default_attribute(key, held) for key, held in entries):
            return False
    return True


def _takes_any_op(call: Op) -> bool:
    """Whether the block that holds a call runs whatever is put there, in order."""
    parent = call.parent
    if parent is None or call.block is None or is_graph(call.block.region):
        return False
    return parent.has_trait("IsolatedFromAbove") or captures_of(parent) is not Captures.NOTHING


def _fits(call: Op, function: Op) -> bool:
    block = function.regions[0].blocks[0]
    assert block.last is not None
    takes = types_of(call.operands) == types_of(block.arguments)
    return takes and types_of(call.results) == types_of(block.last.operands)


def _expand(rewriter: Rewriter, plan: _Plan, doomed: set[Op]) -> int:
    """Inline the calls in the functions that stay, and those that this brings in. Counts them."""
    callee_of = plan.callee_of
    pending = [call for call, caller in plan.caller_of.items() if caller not in doomed]
    count = 0
    while pending:
        call = pending.pop()
        block = callee_of[call].regions[0].blocks[0]
        *ops, last = block
        values: dict[Value, Value] = dict(zip(block.arguments, call.operands, strict=True))
        rewriter.insert_before(call)
        for op, copy in rewriter.regions.copy(ops, values).items():
            # Its own place, and that of the outermost call.
            copy.location = tuple(dict.fromkeys(op.location[:1] + call.location[-1:]))
            if op in callee_of:
                callee_of[copy] = callee_of[op]
                pending.append(copy)
        rewriter.replace(call, [values.get(value, value) for value in last.operands])
        count += 1
    return count
