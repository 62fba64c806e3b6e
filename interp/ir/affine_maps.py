"""A view of an affine map or an integer set, which the IR holds as canonical text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from interp.ir.attributes import Attribute, TextAttr

_BODY = re.compile(r"\(([^)]*)\)(?:\[([^\]]*)\])? (?:->|:) \((.*)\)")
_DIMENSION = re.compile(r"d([0-9]+)")


class AffineMap(NamedTuple):
    """`results` are expressions over `d0`, `d1`, ... and `s0`, `s1`, ..."""

    dimensions: int
    symbols: int
    results: tuple[str, ...]

    @staticmethod
    def of(attribute: Attribute | None, keyword: str = "affine_map") -> AffineMap | None:
        """None for any other attribute. With `affine_set`, the results are its constraints."""
        if not (isinstance(attribute, TextAttr) and attribute.keyword == keyword):
            return None
        found = _BODY.fullmatch(attribute.body)
        assert found is not None
        dimensions, symbols, results = (part.split(", ") if part else [] for part in found.groups())
        return AffineMap(len(dimensions), len(symbols), tuple(results))

    @staticmethod
    def selecting(dimensions: int, selected: Iterable[int]) -> AffineMap:
        """The map that gives the selected dimensions, in that order."""
        return AffineMap(dimensions, 0, tuple([f"d{number}" for number in selected]))

    @property
    def inputs(self) -> int:
        return self.dimensions + self.symbols

    def selected(self) -> list[int | None]:
        """For each result, the dimension that it is, if it is just one."""
        matches = map(_DIMENSION.fullmatch, self.results)
        return [int(found[1]) if found else None for found in matches]

    def attribute(self) -> TextAttr:
        head = f"({', '.join([f'd{number}' for number in range(self.dimensions)])})"
        if self.symbols:
            head += f"[{', '.join([f's{number}' for number in range(self.symbols)])}]"
        return TextAttr("affine_map", f"{head} -> ({', '.join(self.results)})")
