"""Deduplication of private functions and of executables, such as IREE's.

Each candidate gets an outline in which references to other candidates are left blank. Candidates
are bucketed by a hash of it, and compared only within a bucket. The classes of equal outlines are
then split until equal candidates refer to equal candidates. So callers merge with their callees
in one round, however long the chain, and equal recursive functions merge too.

Many candidates may use one long list of symbols. So an array or dictionary that holds references is
left blank too, and is outlined once, as a node of its own in the graph that is split.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import NamedTuple

from interp.ir.attributes import ArrayAttr, Attribute, DictAttr, SymbolRefAttr
from interp.ir.core import Changes, Module, Op, Signature
from interp.ir.dominance import is_before
from interp.ir.references import References, finder_of
from interp.ir.symbols import (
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


class _Blanked(NamedTuple):
    key: Hashable
    blanks: list[Attribute]  # left out of the key: references, and containers that hold some


class _Graph:
    """The candidates and the containers of references, by number, and what each refers to."""

    def __init__(self, candidates: int) -> None:
        self.edges: list[list[int]] = [[] for _ in range(candidates)]
        self.containers: dict[Hashable, int] = {}  # by identity and scope
        self.alike: dict[Hashable, list[int]] = {}  # the containers of each outline

    def add_container(self, key: Hashable, shape: Hashable, edges: list[int]) -> None:
        self.containers[key] = len(self.edges)
        self.alike.setdefault(shape, []).append(len(self.edges))
        self.edges.append(edges)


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
        self._finder = finder_of(module)
        self._keys = Keys()
        plain = symbols.plain
        self._may_refer = [op for op in symbols.ops if op.regions or op.signature not in plain]
        self._candidates = [op for op in self._may_refer if op.regions and self._is_candidate(op)]
        self._numbers = {op: number for number, op in enumerate(self._candidates)}
        self._inner = {op: _inner_symbols(op) for op in self._candidates}
        self._users: list[Op] = []
        self._pinned: set[Op] = set()  # by a reference that cannot be redirected
        self._uncertain: set[int] = set()
        self._spelled: set[str] = set()  # the names that stand in text that we cannot parse
        self._blanked: dict[tuple[Signature, bool], _Blanked] = {}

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
        redirector = _Redirector(self._symbols, merged_into)
        changes = [(user, redirector.signature(user)) for user in users]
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
        for op in self._may_refer:
            if symbols.refers(op):
                self._users.append(op)
            for group in symbols.unseen(op, seen):
                for reference in group.textual:
                    self._spelled.update(reference.path)
                self._pin_uncertain(op, group)

    def _pin_uncertain(self, user: Op, group: References) -> None:
        for index, reference in enumerate(group.parsed + group.textual):
            meaning = self._symbols.meaning(user, reference)
            if index >= len(group.parsed) or not meaning.path:
                self._pinned.update(meaning.unseen(self._uncertain))

    # Comparing

    def _classes(self, bucket_of: Callable[[Op], Hashable] | None) -> list[list[int]]:
        buckets: dict[Hashable, list[tuple[Hashable, list[int]]]] = {}
        graph = _Graph(len(self._candidates))
        for number, op in enumerate(self._candidates):
            shape = op.parent, self._outline(op, graph)
            bucket = buckets.setdefault(bucket_of(op) if bucket_of else hash(shape), [])
            for other, numbers in bucket:
                self._counts["comparisons"] += 1
                if other == shape:
                    numbers.append(number)
                    break
            else:
                bucket.append((shape, [number]))
        self._counts["buckets"] = max(self._counts["buckets"], len(buckets))
        alike = [numbers for bucket in buckets.values() for _, numbers in bucket]
        classes = refine([*alike, *graph.alike.values()], graph.edges)
        return [numbers for numbers in classes if numbers[0] < len(self._candidates)]

    def _outline(self, candidate: Op, graph: _Graph) -> Hashable:
        """Adds to the graph what the candidate refers to, in order."""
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

        def container(user: Op, attribute: Attribute) -> int:
            key = self._symbols.key_of(user, attribute), candidate if inside else None
            if key not in graph.containers:
                blanks: list[Attribute] = []
                edges: list[int] = []
                shape = self._blank_values(attribute, blanks)
                targets = [target(user, blank, edges) for blank in blanks]
                graph.add_container(key, (shape, *targets), edges)
            return graph.containers[key]

        def target(user: Op, reference: Attribute, edges: list[int]) -> Hashable:
            if not isinstance(reference, SymbolRefAttr):
                edges.append(container(user, reference))
                return "container"
            meaning = self._symbols.meaning(user, reference)
            if meaning.found and meaning.found[-1] in inside:
                rest = [local.get(name, name) for name in reference.path[1:]]
                return "inside", inside[meaning.found[-1]], *rest
            for index, symbol in enumerate(meaning.path):
                if symbol in self._numbers:
                    edges.append(self._numbers[symbol])
                    return tuple(
                        [self._inner[symbol][inner] for inner in meaning.path[index + 1 :]]
                    )
            return reference

        def label(op: Op) -> Hashable:
            is_plain = op.signature in self._symbols.plain or not self._symbols.refers(op)
            if is_plain and op not in renamed:
                return self._keys.signature(op.signature)
            key, blanks = self._blank(op.signature, op in renamed)
            edges = graph.edges[self._numbers[candidate]]
            return key, renamed.get(op), *[target(op, blank, edges) for blank in blanks]

        return outline(candidate, label)

    def _blank(self, signature: Signature, nameless: bool) -> _Blanked:
        """A signature without what it refers to, and perhaps without its own name."""
        if (signature, nameless) not in self._blanked:
            blanks: list[Attribute] = []
            held = [
                self._blank_values(attributes, blanks, "sym_name" if nameless else None)
                for attributes in (signature.properties, signature.discardable)
            ]
            key = signature.name, *held, signature.result_types
            self._blanked[signature, nameless] = _Blanked(key, blanks)
        return self._blanked[signature, nameless]

    def _blank_values(
        self, attribute: Attribute, blanks: list[Attribute], ignored: str | None = None
    ) -> Hashable:
        """The key of an attribute, without those of its values that this adds to `blanks`."""

        def key(value: Attribute) -> Hashable:
            if not any(group.parsed for group in self._finder.within(value)):
                return self._keys.attribute(value)
            blanks.append(value)
            return None

        if isinstance(attribute, DictAttr):
            entries = [(name, key(value)) for name, value in attribute.items() if name != ignored]
            return "dictionary", *entries
        if isinstance(attribute, ArrayAttr):
            return "array", *map(key, attribute.values)
        return key(attribute)


class _Redirector:
    """Makes references name the survivors. A list that many ops share is rebuilt once."""

    def __init__(self, symbols: Symbols, merged_into: dict[Op, Op]) -> None:
        self._symbols = symbols
        self._merged_into = merged_into
        self._containers: dict[Hashable, tuple[Attribute, int]] = {}

    def signature(self, user: Op) -> tuple[Signature, int]:
        """With how many of its references are new."""
        old = user.signature
        properties, in_properties = self._attribute(user, old.properties)
        discardable, in_discardable = self._attribute(user, old.discardable)
        assert isinstance(discardable, DictAttr)
        new = Signature(old.name, old.info, properties, discardable, old.result_types)
        return new, in_properties + in_discardable

    def _attribute(self, user: Op, old: Attribute) -> tuple[Attribute, int]:
        if isinstance(old, SymbolRefAttr):
            path = self._symbols.meaning(user, old).path
            if self._merged_into.keys().isdisjoint(path):
                return old, 0
            return SymbolRefAttr([symbol_name(self._survivor(one)) or "" for one in path]), 1
        if not isinstance(old, ArrayAttr | DictAttr):
            return old, 0
        key = self._symbols.key_of(user, old)
        if key not in self._containers:
            redirected = [self._attribute(user, value) for value in old.values]
            values = tuple([value for value, _ in redirected])
            if isinstance(old, DictAttr):
                new: Attribute = DictAttr.with_layout(old.layout, values)
            else:
                new = ArrayAttr(values)
            self._containers[key] = new, sum([count for _, count in redirected])
        return self._containers[key]

    def _survivor(self, symbol: Op) -> Op:
        """What takes a symbol's place always stands before it, so this ends."""
        while symbol in self._merged_into:
            symbol = self._merged_into[symbol]
        return symbol


class _Sharers(NamedTuple):
    """The ops that have, or once had, one group of references."""

    group: References
    ops: dict[Op, None]


class NearbyEqualFunctions(_Round):
    """Merges small functions that changes have made equal, down to the names that they refer to.

    It is called with all that others change, from when it is made, and stops if symbols change.
    """

    def __init__(self, module: Module) -> None:
        super().__init__(module, {})
        self._survey()
        self._is_current = True
        self._by_group: dict[Hashable, _Sharers] = {}
        self._users_of: dict[Op, dict[Hashable, _Sharers]] = {}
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
        for group in self._symbols.groups(user):
            key = self._symbols.key_of(user, group)
            if key not in self._by_group:
                self._by_group[key] = _Sharers(group, {})
                self._pin_uncertain(user, group)
                for reference in group.parsed:
                    for symbol in self._symbols.meaning(user, reference).path:
                        self._users_of.setdefault(symbol, {})[key] = self._by_group[key]
            self._by_group[key].ops[user] = None

    def _key(self, op: Op) -> Hashable | None:
        if op.block is None or op not in self._numbers or not is_function(op):
            return None
        if self._inner[op] or self._symbols.refers(op) or not is_small(op):
            return None

        def label(inner: Op) -> Hashable:
            if inner is op:
                return self._blank(op.signature, True).key
            return self._keys.signature(inner.signature)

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
        groups = self._users_of.pop(second, {})
        users = {user: None for sharers in groups.values() for user in sharers.ops}
        self._merge_all([second], [*filter(self._is_in_place, users)], {second: first})
        self._users_of.setdefault(first, {}).update(groups)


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
