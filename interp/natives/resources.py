"""The data of `dense_resource` constants. Such an attribute only names a blob of its file, so
natives find the data through the file that rules are being applied to.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import TYPE_CHECKING

from interp.ir.attributes import TextAttr
from interp.ir.core import Module
from interp.ir.dense import DenseAttr, ScalarType, element_size, scalar_type
from interp.ir.strings import bare_or_quoted
from interp.ir.types import ComplexType, ShapedType

if TYPE_CHECKING:
    from interp.text.resources import Entry

_ALIGNMENT_BYTES = 4  # with which a blob starts
_IN_FORCE: ContextVar[Resources | None] = ContextVar("resources", default=None)


class Resources:
    """The blobs of one file."""

    def __init__(self, module: Module) -> None:
        self._module = module

    @contextmanager
    def in_force(self) -> Iterator[None]:
        token = _IN_FORCE.set(self)
        try:
            yield
        finally:
            _IN_FORCE.reset(token)

    @cached_property
    def _blobs(self) -> dict[str, Entry]:
        from interp.text.resources import blobs, resource_sections

        sections = resource_sections(self._module)
        return {bare_or_quoted(blob.path[-1]): blob for one in sections for blob in blobs(one)}

    def data(self, name: str) -> bytes | None:
        blob = self._blobs.get(name)
        if blob is None:
            return None
        _, prefix, digits = self._module.source.text[blob.start : blob.end].rpartition('"0x')
        return bytes.fromhex(digits.removesuffix('"'))[_ALIGNMENT_BYTES:] if prefix else None


def resolved(constant: TextAttr) -> DenseAttr:
    """The `dense<...>` constant with the data of a `dense_resource`."""
    type_, resources = constant.type, _IN_FORCE.get()
    data = resources.data(constant.body) if resources else None
    if data is None:
        raise ValueError(f"the file has no data for {constant}")
    if not isinstance(type_, ShapedType) or not isinstance(type_.element, ScalarType | ComplexType):
        raise TypeError(f"{constant} is not a constant of numbers")
    width = scalar_type(type_).width
    if width % 8 and width != 1:
        raise TypeError(f"it is not known how the elements of {constant} are packed")
    if type_.count is None or len(data) != type_.count * element_size(type_):
        raise ValueError(f"{len(data)} bytes do not fill {constant}")
    return DenseAttr(type_, data)
