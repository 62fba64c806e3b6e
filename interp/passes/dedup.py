"""Deduplication of private functions and of executables, such as IREE's.

Each candidate gets an outline in which references to other candidates are left blank. Candidates
are bucketed by a hash of it, and compared only within a bucket. The classes of equal outlines are
then split until equal candidates refer to equal candidates. So callers merge with their callees
in one round, however long the chain, and equal recursive functions merge too.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable

from interp.ir.attributes import Attribute, DictAttr, SymbolRefAttr
from interp.ir.core import Changes, Module, Op, Signature
from interp.ir.dominance import is_before
from interp.ir.references import References, map_references
from interp.ir.symbols import (
    Meaning,
    Symbols,
    has_body,
    is_function,
    symbol_name,
)
from interp.passes.equality import Keys, outline
from interp.passes.nearby import changed_ops, is_small
from interp.passes.partition import refine
from interp.rewrite.rewriter import Rewriter
from interp.support.limits import headroom
from interp.tables.hooks import Hooks, hooks_of, is_executable

_BLANK = SymbolRefAttr("")


def deduplicate(
    module: Module, bucket_of: Callable[[Op], Hashable] | None = None
) -> dict[str, int]:
    """Keep the first of each set of equal candidates, and redirect references to it.

    `bucket_of` stands in for the hash, so that a benchmark can show what a weaker one costs.
    """
    names = ("changes", "functions merged", "executables merged", "references redirected")
    counts = dict.fromkeys((*names, "buckets", "comparisons"), 0)
    with headroom:
        while _Round(module, counts).run(bucket_of):
            pass
    return counts


class _Round:
    def __init__(self, module: Module, counts: dict[str, int]) -> None:
        self._rewriter = Rewriter(module)
        self._counts = counts
        self._symbols = symbols = Symbols(module, is_executable)
        self._keys = Keys()
        self._candidates = [op for op in symbols.ops if op.regions and self._is_candidate(op)]
        self._numbers = {op: number for number, op in enumerate(self._candidates)}
        self._inner = {op: _inner_symbols(op) for op in self._candidates}
        self._users: list[Op] = []
        self._pinned: set[Op] = set()  # by a reference that cannot be redirected
        self._uncertain: set[int] = set()  # many references share one meaning
        self._spelled: set[str] = set()  # the names that stand in text that we cannot parse
        self._blanked: dict[tuple[Signature, bool], Hashable] = {}

    def _is_candidate(self, op: Op) -> bool:
        if op.results or op.operands or symbol_name(op) is None:
            return False
        if is_executable(op):
            return op.parent is not None and op.parent.has_trait("SymbolTable")
        return is_function(op) and has_body(op) and self._symbols.is_private(op)

    def run(self, bucket_of: Callable[[Op], Hashable] | None) -> bool:
        """Returns whether a candidate lost a part, and so may now equal another."""
        if not self._candidates:
            return False
        self._survey()
        merged_into: dict[Op, Op] = {}
        for numbers in self._classes(bucket_of):
            first, *others = [self._candidates[number] for number in numbers]
            merged_into |= {other: first for other in others if other not in self._pinned}
        outermost = [
            op for op in merged_into if not any(up in merged_into for up in _ancestors(op))
        ]
        again = any(up in self._numbers for op in outermost for up in _ancestors(op))
        for op, first in list(merged_into.items()):
            merged_into.update(zip(self._inner[op], self._inner[first], strict=True))
        if merged_into:
            self._merge_all(outermost, self._users, merged_into)
        return again

    def _is_in_place(self, op: Op) -> bool:
        return op.block is not None or op is self._rewriter.module.root

    def _merge_all(self, outermost: list[Op], users: list[Op], merged_into: dict[Op, Op]) -> None:
        changes = [(user, self._redirected(user, merged_into)) for user in users]
        self._rewriter.erase_all(outermost)
        for user, (signature, count) in changes:
            if count and self._is_in_place(user):
                self._rewriter.set_signature(user, signature)
                self._counts["references redirected"] += count
        for op in outermost:
            kind = "executables" if is_executable(op) else "functions"
            self._counts[f"{kind} merged"] += 1
        self._counts["changes"] += len(outermost)

    def _survey(self) -> None:
        """Find the ops with references, and the symbols that must keep their names."""
        seen: dict[Hashable, References] = {}
        symbols = self._symbols
        for op in [op for op in symbols.ops if op.regions or op.signature not in symbols.plain]:
            if any(group.parsed for group in symbols.groups(op)):
                self._users.append(op)
            for parsed, textual in symbols.unseen(op, seen):
                for reference in textual:
                    self._spelled.update(reference.path)
                for index, reference in enumerate(parsed + textual):
                    meaning = symbols.meaning(op, reference)
                    if index >= len(parsed) or not meaning.path:
                        self._pin(meaning)

    def _pin(self, meaning: Meaning) -> None:
        if id(meaning) not in self._uncertain:
            self._uncertain.add(id(meaning))
            self._pinned.update(meaning.symbols)

    # Comparing

    def _classes(self, bucket_of: Callable[[Op], Hashable] | None) -> list[list[int]]:
        buckets: dict[Hashable, list[tuple[Hashable, list[int]]]] = {}
        edges: list[list[int]] = []
        for number, op in enumerate(self._candidates):
            edges.append([])
            shape = op.parent, self._outline(op, edges[-1])
            bucket = buckets.setdefault(bucket_of(op) if bucket_of else hash(shape), [])
            for other, numbers in bucket:
                self._counts["comparisons"] += 1
                if other == shape:
                    numbers.append(number)
                    break
            else:
                bucket.append((shape, [number]))
        self._counts["buckets"] = max(self._counts["buckets"], len(buckets))
        return refine([numbers for bucket in buckets.values() for _, numbers in bucket], edges)

    def _outline(self, candidate: Op, edges: list[int]) -> Hashable:
        """Adds to `edges` the candidates that it refers to, in order."""
        inside = self._inner[candidate]
        local: dict[str | None, int] = {}
        renamed = {candidate: -1}
        if is_executable(candidate):
            hooks = hooks_of(candidate.name)
            for symbol, position in inside.items():
                name = symbol_name(symbol)
                if name not in self._spelled and not _links_by_name(symbol, hooks):
                    is_tied = hooks.is_tied_by_name(symbol)
                    renamed[symbol] = local.setdefault(name, position) if is_tied else position

        def target(user: Op, reference: SymbolRefAttr) -> Hashable:
            meaning = self._symbols.meaning(user, reference)
            if meaning.symbols and meaning.symbols[-1] in inside:
                rest = [local.get(name, name) for name in reference.path[1:]]
                return "inside", inside[meaning.symbols[-1]], *rest
            for index, symbol in enumerate(meaning.path):
                if symbol in self._numbers:
                    edges.append(self._numbers[symbol])
                    return tuple(
                        [self._inner[symbol][inner] for inner in meaning.path[index + 1 :]]
                    )
            return reference

        def label(op: Op) -> Hashable:
            is_plain = op.signature in self._symbols.plain
            references = () if is_plain else self._symbols.references(op).parsed
            if not references and op not in renamed:
                return self._keys.signature(op.signature)
            targets = [target(op, reference) for reference in references]
            return self._blank(op.signature, op in renamed), renamed.get(op), *targets

        return outline(candidate, label)

    def _blank(self, signature: Signature, nameless: bool) -> Hashable:
        """The key of a signature without what it refers to, and perhaps without its own name."""

        def blank(attributes: Attribute) -> Hashable:
            if nameless and isinstance(attributes, DictAttr):
                attributes = DictAttr({k: v for k, v in attributes.items() if k != "sym_name"})
            return self._keys.attribute(map_references(attributes, lambda _: _BLANK))

        if (signature, nameless) not in self._blanked:
            held = blank(signature.properties), blank(signature.discardable)
            self._blanked[signature, nameless] = signature.name, held, signature.result_types
        return self._blanked[signature, nameless]

    # Merging

    def _redirected(self, user: Op, merged_into: dict[Op, Op]) -> tuple[Signature, int]:
        """The signature that refers to the survivors, and how many of its references are new."""
        count = 0

        def redirect(reference: SymbolRefAttr) -> SymbolRefAttr:
            nonlocal count
            path = self._symbols.meaning(user, reference).path
            if merged_into.keys().isdisjoint(path):
                return reference
            count += 1
            return SymbolRefAttr(
                [symbol_name(_survivor(symbol, merged_into)) or "" for symbol in path]
            )

        old = user.signature
        properties = map_references(old.properties, redirect)
        discardable = map_references(old.discardable, redirect)
        assert isinstance(discardable, DictAttr)
        return Signature(old.name, old.info, properties, discardable, old.result_types), count


class NearbyEqualFunctions(_Round):
    """Merges small functions that changes have made equal, down to the names that they refer to.

    It is called with all that others change, from when it is made, and stops if symbols change.
    """

    def __init__(self, module: Module) -> None:
        super().__init__(module, {})
        self._survey()
        self._is_current = True
        self._users_of: dict[Op, dict[Op, None]] = {}
        for user in self._users:
            self._note_references(user)
        self._first: dict[Hashable, Op] = {}  # an entry may be out of date
        for op in self._candidates:
            self._first.setdefault(self._key(op), op)

    def __call__(self, changes: Changes) -> dict[str, int]:
        counts = dict.fromkeys(("changes", "functions merged", "references redirected"), 0)
        self._counts, touched = counts, self._rewriter.touched
        if any(symbol_name(op) is not None for op in (*changes.touched, *changes.erased)):
            self._is_current = False
        if not self._is_current:
            return counts
        for op in dict.fromkeys(changes.touched):
            if op.block is not None:
                self._note_references(op)
        changed = changed_ops(changes.touched, changes.shrunk)
        while changed:
            seen = len(touched)
            for op in changed:
                self._merge(op)
            changed = changed_ops(touched[seen:])
        return counts

    def _note_references(self, user: Op) -> None:
        for parsed, textual in self._symbols.groups(user):
            for index, reference in enumerate(parsed + textual):
                meaning = self._symbols.meaning(user, reference)
                if index >= len(parsed) or not meaning.path:
                    self._pin(meaning)
                for symbol in meaning.path:
                    self._users_of.setdefault(symbol, {})[user] = None

    def _key(self, op: Op) -> Hashable | None:
        if op.block is None or op not in self._numbers or not is_function(op):
            return None
        if self._inner[op] or self._symbols.references(op).parsed or not is_small(op):
            return None

        def label(inner: Op) -> Hashable:
            signature = inner.signature
            return self._blank(signature, True) if inner is op else self._keys.signature(signature)

        return op.parent, outline(op, label)

    def _merge(self, op: Op) -> None:
        if (key := self._key(op)) is None:
            return
        rival = self._first.get(key)
        self._first[key] = op
        if rival is None or rival is op or self._key(rival) != key:
            return
        first, second = (rival, op) if is_before(rival, op) else (op, rival)
        self._first[key] = first
        if second in self._pinned:
            return
        users = [user for user in self._users_of.pop(second, ()) if self._is_in_place(user)]
        self._merge_all([second], users, {second: first})
        self._users_of.setdefault(first, {}).update(dict.fromkeys(users))


def _inner_symbols(op: Op) -> dict[Op, int]:
    """Each with its position among them."""
    symbols = [inner for inner in op.walk()[1:] if symbol_name(inner) is not None]
    return {symbol: position for position, symbol in enumerate(symbols)}


def _links_by_name(symbol: Op, hooks: Hooks) -> bool:
    """Whether its name says which thing outside the file is meant, as a declaration's does."""
    if (answer := hooks.links_by_name(symbol)) is not None:
        return answer
    defined = any(key in symbol.attributes for key in ("initial_value", "value"))
    return not (defined or has_body(symbol))


def _ancestors(op: Op) -> list[Op]:
    found = []
    while op.parent is not None:
        op = op.parent
        found.append(op)
    return found


def _survivor(symbol: Op, merged_into: dict[Op, Op]) -> Op:
    """What takes a symbol's place always stands before it, so this ends."""
    while symbol in merged_into:
        symbol = merged_into[symbol]
    return symbol
