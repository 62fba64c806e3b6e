"""For the StableHLO library: finding a window in concatenations that nest deeply.

A buffer that is appended to in a loop nests n deep, and may be sliced n times. So each
concatenation is linked to its largest part, and by a jump pointer (Myers, 1983) to one further in.
A search then takes a logarithmic number of steps along such links. Any other step halves the size.
"""

from operator import add, sub
from weakref import WeakKeyDictionary

from interp.dialects.stablehlo.natives.dimensions import Shape, static_shape
from interp.dialects.stablehlo.natives.slices import (
    SlicedValue,
    Window,
    bounds_of,
    part_holding,
    seams_of,
    window_of,
)
from interp.ir.attributes import Attribute
from interp.ir.core import Value
from interp.natives.declare import rewrite
from interp.rewrite.rewriter import Rewriter


class _Link:
    """A value, which holds `inner` as its largest part. Rewrites keep that true of the elements."""

    def __init__(self, value: Value, inner: "_Link | None", offset: Shape) -> None:
        self.value = value
        self.shape = static_shape(value.type) or ()
        self.inner = inner
        self.depth: int = inner.depth + 1 if inner else 0
        # Where the innermost value starts in this one.
        self.origin: Shape = tuple(map(add, inner.origin, offset)) if inner else offset
        self.jump: _Link = inner or self
        if inner and inner.depth - inner.jump.depth == inner.jump.depth - inner.jump.jump.depth:
            self.jump = inner.jump.jump

    def narrowed(self, window: Window, inner: "_Link") -> Window | None:
        """A window of this value as one of `inner`, if it lies within that."""
        shifts = map(sub, self.origin, inner.origin)
        moved = [
            range(picks.start - shift, picks.stop - shift, picks.step)
            for picks, shift in zip(window, shifts, strict=True)
        ]
        sizes = zip(moved, inner.shape, strict=True)
        fits = all(picks and picks[0] >= 0 and picks[-1] < size for picks, size in sizes)
        return moved if fits and inner.value.block is not None else None


_links: WeakKeyDictionary[Rewriter, dict[Value, _Link]] = WeakKeyDictionary()  # for each run


def _largest_part(whole: Value) -> tuple[Value, Shape] | None:
    """With where it starts. It is smaller than the whole, so that a cycle has an end."""
    seams = seams_of(whole.op) if whole.op else None
    if whole.op is None or seams is None:
        return None
    dim, offsets = seams
    sizes = list(map(sub, offsets[1:], offsets))
    at = sizes.index(max(sizes))
    offset = [0] * len(static_shape(whole.type) or ())
    offset[dim] = offsets[at]
    return (whole.op.operands[at], tuple(offset)) if sizes[at] < offsets[-1] else None


def _link_of(value: Value, links: dict[Value, _Link]) -> _Link:
    outer: list[tuple[Value, Shape]] = []
    while value not in links:
        if largest := _largest_part(value):
            outer.append((value, largest[1]))
            value = largest[0]
        else:
            links[value] = _Link(value, None, (0,) * len(static_shape(value.type) or ()))
    link = links[value]
    for whole, offset in reversed(outer):
        link = links[whole] = _Link(whole, link, offset)
    return link


def _descend(link: _Link, window: Window) -> tuple[Value, Window]:
    while link.inner is not None:
        for inner in (link.jump, link.inner):
            if moved := link.narrowed(window, inner):
                link, window = inner, moved
                break
        else:
            break
    return link.value, window


@rewrite(name="HloInnermostWindow")
def innermost_window(
    rewriter: Rewriter, source: Value, starts: Attribute, limits: Attribute, strides: Attribute
) -> SlicedValue:
    """The same elements, as a window of the innermost part that holds them all."""
    window = window_of(source, starts, limits, strides)
    if window is None or source.op is None or seams_of(source.op) is None:
        return source, starts, limits, strides
    links = _links.setdefault(rewriter, {})
    seen: set[Value] = set()  # a graph region may have a cycle
    while source not in seen:
        seen.add(source)
        source, window = _descend(_link_of(source, links), window)
        if source.op and (inner := part_holding(source.op, window)):
            source, window = inner
    return source, *bounds_of(window)
