"""Rules that compete for one op: duplicates, rules that always lose, and ties."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from functools import cache
from itertools import groupby, islice, takewhile
from typing import assert_never

from attrs import fields

from interp.bytecode.precedence import why_first
from interp.support.diagnostics import shorten
from interp.tables.registry import Dialects
from pdl.rules.model import (
    AnyOfNode,
    ArgumentNode,
    AttributeNode,
    CallNode,
    CallResultNode,
    EraseNode,
    Node,
    OperandNode,
    OperationNode,
    OrElseNode,
    RangeNode,
    ReplaceNode,
    ResultNode,
    ResultsNode,
    Rule,
    ThroughNode,
    TypeNode,
    TypesNode,
    YieldsNode,
)
from pdl.rules.roots import traversal
from pdl.tools.cells import (
    Conflict,
)
from pdl.tools.lint.compare import embed, overlap
from pdl.tools.lint.findings import Findings
from pdl.tools.lint.graph import RuleGraph
from pdl.tools.lint.index import FeatureIndex, Features, Variant, call_features, features
from pdl.tools.quoting import listing
from pdl.tools.written import Written

_MOST_TIES = 3  # that one finding lists
_MOST_TRIES = 50  # for one rule, among the rules that the index could not tell from it


def check(ranked: Sequence[Variant], dialects: Dialects, findings: Findings) -> list[Variant]:
    """Gives the variants of the rules that can still fire. A rule gets at most one finding."""
    variants: dict[Written, list[Variant]] = {}
    for one in ranked:
        variants.setdefault(one.written, []).append(one)
    _drop_duplicates(variants, findings)
    shadowing = _Shadowing([one for own_variants in variants.values() for one in own_variants])
    firing = [
        one
        for rule, own_variants in variants.items()
        if not shadowing.report(rule, own_variants, findings)
        for one in own_variants
    ]
    for _, tied in groupby(firing, lambda one: one.rule.benefit):
        _report_ties(list(tied), dialects, findings)
    return firing


def _normal_form(rule: Rule, with_rewrite: bool) -> object:
    """Equal for rules that differ only in names, and in where they declare their variables."""
    numbers: dict[Node, int] = {}
    forms: list[object] = []

    def form(value: object) -> object:
        if not isinstance(value, Node):
            return tuple(map(form, value)) if type(value) is tuple else value
        if value not in numbers:
            held = {f.name: getattr(value, f.name) for f in fields(type(value)) if not f.kw_only}
            if isinstance(value, OperationNode):
                held["attributes"] = tuple(sorted(value.attributes, key=lambda entry: entry[0]))
            forms.append((type(value), *map(form, held.values())))
            numbers[value] = len(numbers)
        return numbers[value]

    def effects(nodes: Iterable[Node]) -> object:
        return tuple(form(node) for node in nodes if not _is_declaration(node))

    parts = form(traversal(rule).root), effects(rule.match)
    rewrite = (effects(rule.rewrite), form(rule.external)) if with_rewrite else None
    return parts, rewrite, tuple(forms)


def _is_declaration(node: Node) -> bool:
    """Whether the node has no effect unless another node uses it."""
    match node:
        case TypeNode() | TypesNode() | AttributeNode() | OperandNode() | RangeNode():
            return not node.inputs
        case OperationNode() | ResultNode() | ResultsNode() | CallNode() | CallResultNode():
            return False
        case EraseNode() | ReplaceNode():
            return False
        case AnyOfNode() | ThroughNode() | OrElseNode() | ArgumentNode() | YieldsNode():
            return False
        case _:
            assert_never(node)


def _drop_duplicates(variants: dict[Written, list[Variant]], findings: Findings) -> None:
    firsts: dict[object, Written] = {}
    for rule, own_variants in list(variants.items()):
        first = firsts.setdefault(
            frozenset(_normal_form(one.rule, True) for one in own_variants), rule
        )
        if first is not rule:
            message = (
                f"{shorten(rule.name)} has the same match and rewrite as {shorten(first.name)}"
            )
            findings.add("duplicate", message, [rule, first])
            del variants[rule]


class _Shadowing:
    """Finds, for a rule, an earlier one that matches wherever it does."""

    def __init__(self, ranked: Sequence[Variant]) -> None:
        self._index = FeatureIndex(
            {one: one.features | call_features(one.typical) for one in ranked}
        )
        self._match_form = cache(lambda one: _normal_form(one.rule, False))

    def report(self, rule: Written, variants: Sequence[Variant], findings: Findings) -> bool:
        covers = []
        for variant in [one for one in variants if not one.is_spelling]:
            if (cover := self._cover(variant)) is None:
                return False
            covers.append(cover)
        if not covers:
            return False
        winners = list({winner.written: None for winner, _ in covers})
        doubt = next((doubt for _, doubt in covers if doubt), "")
        names = listing([shorten(winner.name) for winner in winners])
        if len(winners) == 1:
            winner, _ = covers[0]
            why = why_first(winner.written, rule)
            reason = f"{names} matches wherever it does, and {why}"
        else:
            reason = f"wherever it matches, so does one of {names}, which go first"
        message = f"{shorten(rule.name)} {'may never fire' if doubt else 'never fires'}: {reason}"
        findings.add("shadowed", message + doubt, [rule, *winners], certain=not doubt)
        return True

    def _cover(self, loser: Variant) -> tuple[Variant, str] | None:
        """The winner, and the end of the message if that is not certain."""
        candidates = self._index.within(loser.features | call_features(loser.typical))
        rivals = [c for c in candidates if c.rank < loser.rank and c.written is not loser.written]
        doubtful = None
        for rival in rivals[: _MOST_TRIES * 4]:
            if _covers(rival.exact, loser.exact) or (
                not rival.exact.has_one_root and self._match_form(rival) == self._match_form(loser)
            ):
                if _always_changes(rival.rule):
                    return rival, ""
                doubtful = doubtful or (rival, " (unless its rewrite changes nothing)")
            elif doubtful is None and _covers(rival.typical, loser.typical):
                doubtful = rival, " (but for ops with several results or grouped operands)"
        return doubtful


def _covers(general: RuleGraph, specific: RuleGraph) -> bool:
    """Whether `general` is sure to match wherever `specific` does."""
    found = embed(general, specific, specific.root)
    is_guess = general.has_guessed or specific.has_guessed
    return found is not None and not found.assumed and not is_guess


def _always_changes(rule: Rule) -> bool:
    """After a rewrite that changes nothing, the driver goes on to the next match."""
    return any(isinstance(node, (OperationNode, EraseNode, ReplaceNode)) for node in rule.rewrite)


def _report_ties(tied: Sequence[Variant], dialects: Dialects, findings: Findings) -> None:
    index = FeatureIndex({one: _typed_features(one, dialects) for one in tied})
    for rule, group in groupby(tied, lambda one: one.written):
        variants = list(group)
        winners = _winners_of_ties(variants, index, dialects, findings)
        if not winners:
            continue
        names = listing([shorten(winner.written.name) for winner in winners])
        graphs = [one.exact for one in (*variants, *winners)]
        is_certain = all(graph.has_one_root and not graph.calls for graph in graphs)
        is_larger = [winner.written.size > rule.size for winner in winners]
        grounds = []
        if any(is_larger):
            grounds.append("matches fewer ops")
        if not all(is_larger):
            grounds.append("comes later")
        message = (
            f"{shorten(rule.name)} {'can' if is_certain else 'may'} match the same op as {names} "
            f"with the same benefit, and loses only because it {' or '.join(grounds)}; "
            "give them different benefits"
        )
        rules = [rule, *[winner.written for winner in winners]]
        findings.add("overlap", message, rules, certain=is_certain)


def _typed_features(one: Variant, dialects: Dialects) -> Features:
    """With these, the index tells apart rules that are written for different types."""
    try:
        graph = RuleGraph(one.rule, is_typical=True)
        graph.share_types(dialects)
    except Conflict:
        return one.features
    return features(graph.root)


def _winners_of_ties(
    variants: Sequence[Variant], index: FeatureIndex, dialects: Dialects, findings: Findings
) -> list[Variant]:
    winners: dict[Written, Variant] = {}
    rule, rank = variants[0].written, variants[0].rank
    if findings.allows("overlap", [rule]):
        return []
    pairs = (
        (rival, variant)
        for variant in variants
        for rival in takewhile(lambda one: one.rank < rank, index.agreeing(variant))
        if rival.written not in winners and not findings.allows("overlap", [rival.written])
    )
    for rival, variant in islice(pairs, _MOST_TRIES):
        if overlap(rival.rule, variant.rule, dialects):
            winners[rival.written] = rival
            if len(winners) == _MOST_TIES:
                break
    return sorted(winners.values(), key=lambda one: one.rank)
