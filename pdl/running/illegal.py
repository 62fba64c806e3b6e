"""What is left of the dialects that a lowering had to get rid of."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from interp.ir.attributes import Attribute
from interp.ir.core import Module, Op
from interp.ir.types import Type
from interp.rewrite.conversion import CAST
from interp.support.diagnostics import Diagnostic, PdlError, shorten
from interp.syntax.scanner import STRING
from interp.tables.verify import list_types, types_of

_DIALECT_OR_STRING = re.compile(rf"[!#]([\w$]+)[.<]|{STRING}")


def refuse_illegal(module: Module, names: str | Sequence[str]) -> None:
    """Raise an error for each op that is illegal. `names` are those of dialects and of ops."""
    illegal = {names} if isinstance(names, str) else set(names)
    illegal.discard("")
    faults = [
        Diagnostic(message, module.place(op))
        for op in (module.root.walk() if illegal else ())
        if (message := _fault(op, illegal))
    ]
    if faults:
        raise PdlError(*faults)


def _fault(op: Op, illegal: set[str]) -> str | None:
    if _is_named(op, illegal):
        return f"the illegal op '{op.name}' is left"
    if op.name == CAST:
        producers = [value.op for value in op.operands]
        users = [user for value in op.results for user in value.uses]
        if any(_is_named(neighbour, illegal) for neighbour in [*producers, *users]):
            return None  # that op is the cause, and is listed
        sources, results = list_types(types_of(op.operands)), list_types(types_of(op.results))
        return f"a cast from ({sources}) to ({results}) is left"
    for part in _parts(op):
        if not illegal.isdisjoint(_DIALECT_OR_STRING.findall(part.text)):
            noun = "type" if isinstance(part, Type) else "attribute"
            return f"'{op.name}' still has the {noun} {shorten(part.text)}"
    return None


def _is_named(op: Op | None, illegal: set[str]) -> bool:
    return op is not None and (op.name in illegal or op.name.partition(".")[0] in illegal)


def _parts(op: Op) -> Iterator[Type | Attribute]:
    """The types of the values that it defines, and its attributes. No large constant is decoded."""
    yield from op.signature.result_types
    for region in op.regions:
        for block in region.blocks:
            yield from types_of(block.arguments)
    pending = list(op.attributes.values)
    while pending:
        attribute = pending.pop()
        if attribute.deferred:
            pending += attribute.children()
            yield from filter(None, [attribute.type])
        else:
            yield attribute
