"""What a run did, and how long it took."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeVar

from interp.support.diagnostics import counted

_Amount = TypeVar("_Amount", int, float)


class Stats(NamedTuple):
    """How often each rule fired, what each clean-up did, and the seconds that each phase took."""

    rules: dict[str, int]
    cleanups: dict[str, dict[str, int]]
    seconds: dict[str, float]

    def to_json(self) -> dict[str, Any]:
        return self._asdict()


def add_to(totals: dict[str, _Amount], more: Mapping[str, _Amount]) -> None:
    for key, amount in more.items():
        totals[key] = totals.get(key, 0) + amount


def total(parts: Iterable[Stats]) -> Stats:
    stats = Stats({}, {}, {})
    for part in parts:
        add_to(stats.rules, part.rules)
        add_to(stats.seconds, part.seconds)
        for name, counts in part.cleanups.items():
            add_to(stats.cleanups.setdefault(name, {}), counts)
    return stats


def count_lines(counts: Mapping[str, int]) -> list[str]:
    """The largest first."""
    by_count = sorted(counts.items(), key=lambda entry: -entry[1])
    return [f"{count:9}  {name}" for name, count in by_count]


def describe(stats: Stats) -> str:
    """The table that `--stats` prints."""
    lines = []
    if stats.rules:
        lines.append(f"rules ({counted(sum(stats.rules.values()), 'rewrite')})")
    lines += count_lines(stats.rules)
    for name, counts in stats.cleanups.items():
        lines.append(name)
        lines += [f"{count:9}  {what}" for what, count in counts.items()]
    lines.append("seconds")
    lines += [f"{spent:9.3f}  {phase}" for phase, spent in stats.seconds.items()]
    return "\n".join(lines)
