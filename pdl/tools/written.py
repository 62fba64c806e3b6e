"""Rules as their author wrote them, before `AnyOrder` made variants of them."""

from __future__ import annotations

from collections.abc import Iterable

from attrs import frozen

from interp.support.diagnostics import Span
from pdl.rules.model import Rule


@frozen(eq=False)
class Written:
    """One rule of a file. `AnyOrder` gives it several variants; the first is the written order."""

    variants: tuple[Rule, ...]

    @property
    def name(self) -> str:
        return self.variants[0].title

    @property
    def benefit(self) -> int:
        return self.variants[0].benefit

    @property
    def size(self) -> int:
        return self.variants[0].size

    @property
    def span(self) -> Span:
        return self.variants[0].span


def as_written(rules: Iterable[Rule]) -> list[Written]:
    groups: list[list[Rule]] = []
    for rule in rules:
        if rule.variant:
            groups[-1].append(rule)
        else:
            groups.append([rule])
    return [Written(tuple(group)) for group in groups]
