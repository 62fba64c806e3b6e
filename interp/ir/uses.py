"""The use list of a value that has many. Any other value has a plain list."""

from __future__ import annotations

from collections import Counter, OrderedDict
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from interp.ir.core import Op


class ManyUses:
    """A use list whose `remove` takes constant time."""

    __slots__ = ("_added", "_by_name", "_counts", "_removed", "_total")

    def __init__(self, users: list[Op]) -> None:
        self._counts = dict.fromkeys(users, 1)
        if len(self._counts) < len(users):
            self._counts = dict(Counter(users))
        self._total = len(users)
        self._removed = self._added = 0
        self._by_name: dict[str, dict[Op, int]] | None = None  # made when first asked for

    def append(self, user: Op) -> None:
        count = self._counts[user] = self._counts.get(user, 0) + 1
        self._total += 1
        if self._by_name is not None and count == 1:
            self._index(self._by_name, user)

    def remove(self, user: Op) -> None:
        self._total -= 1
        if self._counts[user] > 1:
            self._counts[user] -= 1
        else:
            del self._counts[user]
            if self._by_name is not None:
                del self._by_name[user.name][user]
            self._removed += 1
            if self._removed > len(self._counts):  # a dict never shrinks, and is as slow to walk
                self._counts, self._removed = dict(self._counts.items()), 0

    def by_name(self) -> dict[str, dict[Op, int]]:
        if self._by_name is None:
            self._by_name = {}
            for user in self._counts:
                self._index(self._by_name, user)
        return self._by_name

    def _index(self, by_name: dict[str, dict[Op, int]], user: Op) -> None:
        self._added += 1
        # Unlike a dict, it does not walk past the entries that were deleted.
        by_name.setdefault(user.name, OrderedDict())[user] = self._added

    def __len__(self) -> int:
        return self._total

    def __iter__(self) -> Iterator[Op]:
        return (user for user, count in self._counts.items() for _ in range(count))
