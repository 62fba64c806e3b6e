"""A rule's verdict, and the words for what a proof covered."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal

from attrs import frozen

from interp.ir.types import FloatType, IndexType, IntegerType, ShapedType, Type
from interp.support.diagnostics import Place
from interp.symbolic.ops import Bounds
from pdl.tools.json_report import as_json
from pdl.tools.prove.counterexample import Counterexample
from pdl.tools.prove.search import LADDERS, Search


@frozen
class Proof:
    """What `prove` found of one rule.

    `verdict` is "proved", "refuted", "unknown" or "unsupported", and `detail` says for what or why.
    `types` are the element types at which the rule matched, and `assumed` the natives that are
    not modelled. `input` is the file in which the counterexample was saved.
    """

    name: str
    place: Place
    verdict: Literal["proved", "refuted", "unknown", "unsupported"]
    detail: str
    types: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()
    counterexample: Counterexample | None = None
    input: str | None = None

    def to_json(self) -> dict[str, object]:
        return as_json(self)

    def __str__(self) -> str:
        lines = [f"{self.name}: {self.verdict}: {self.detail}"]
        if self.counterexample is not None:
            found = self.counterexample
            lines += [*found.inputs, f"before: {found.before}", f"after:  {found.after}"]
        if self.input is not None:
            lines.append(f"the rule fires on {self.input}")
        return "\n  ".join(lines)


def type_names(types: Iterable[Type]) -> tuple[str, ...]:
    def order(type_: Type) -> tuple[int, str, int]:
        kinds = [isinstance(type_, kind) for kind in (IntegerType, IndexType, FloatType, Type)]
        return kinds.index(True), getattr(type_, "signedness", ""), getattr(type_, "width", 0)

    return tuple(map(str, sorted(types, key=order)))


def coverage(search: Search, limits: Sequence[str]) -> str:
    parts = [f"for {', '.join(type_names(search.elements))}"]
    if search.shapes:
        parts.append(f"as {' and '.join(map(_shape_name, search.shapes))}")
    if search.rungs is not None:
        reached = [
            ladder[count - 1] for ladder, count in zip(LADDERS, search.rungs, strict=True) if count
        ]
        widest = [
            it for it in reached if not any(_holds(other, it) for other in reached if other != it)
        ]
        ladder_elements = ", ".join(type_names(search.ladder_elements))
        bounded = ", or of ".join(map(_bounds_name, widest))
        parts.append(f"with bounded sizes: for {ladder_elements}, every shape of {bounded}")
        if len(search.elements) > len(search.ladder_elements):
            parts.append("for the other types, some of those shapes")
        parts.append("larger shapes were only sampled")
    parts += [f"only {limit}" for limit in limits]
    if search.assumed:
        parts.append(f"whatever {' and '.join(search.assumed)} may say")
    if search.trusted:
        parts.append(f"taking {' and '.join(search.trusted)} on trust")
    return parts[0] + "".join([f"{',' if it.startswith('as ') else ';'} {it}" for it in parts[1:]])


def _shape_name(shape: Type) -> str:
    return f"{shape.text.removesuffix('i1>')}T>" if isinstance(shape, ShapedType) else "scalars"


def _holds(outer: Bounds, inner: Bounds) -> bool:
    return set(inner.shapes()) <= set(outer.shapes())


def _bounds_name(bounds: Bounds) -> str:
    least, most = min(bounds.sizes), max(bounds.sizes)
    sizes = f"sizes {least} to {most}" if least < most else f"sizes of {most}"
    name = f"rank up to {bounds.rank} with {sizes}"
    is_capped = bounds.elements < most**bounds.rank
    return f"{name} and up to {bounds.elements} elements" if is_capped else name
