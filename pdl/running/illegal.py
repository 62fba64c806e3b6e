"""What is left of the dialects that a lowering had to get rid of."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from interp.ir.attributes import Attribute, LocationAttr
from interp.ir.core import Module, Op
from interp.ir.types import Type
from interp.rewrite.casts import is_cast
from interp.support.diagnostics import Diagnostic, PdlError, shorten
from interp.syntax.scanner import ALIAS, STRING
from interp.tables.verify import list_types, types_of

_DIALECT_OR_STRING = re.compile(rf"[!#]([\w$]+)[.<]|{STRING}")


def require_gone(module: Module, names: str | Sequence[str]) -> bool:
    """Raise an error for each illegal op; `names` are those of dialects and of ops. If there is
    none, drop the dialects' aliases, and say whether there were any.
    """
    illegal = {names} if isinstance(names, str) else set(names)
    illegal.discard("")
    faults = [
        Diagnostic(message, module.place(op))
        for op in (module.root.walk() if illegal else ())
        if (message := _fault(op, illegal))
    ]
    if faults:
        raise PdlError(*faults)
    return _drop_aliases(module, illegal)


def _drop_aliases(module: Module, illegal: set[str]) -> bool:
    """A tool without the dialect would refuse them. No op has one now, but a location may."""
    text = module.source.text
    spans = {name[0]: span for span in module.sections if (name := ALIAS.match(text, span[0]))}
    unwanted = {
        name
        for name, value in module.aliases.items()
        if not isinstance(value, LocationAttr) and _has_illegal(value, illegal)
    }
    if not unwanted:
        return False
    kept = [text[start:end] for name, (start, end) in spans.items() if name not in unwanted]
    kept += [location for op in module.root.walk() for location in op.location]
    if any(not unwanted.isdisjoint(ALIAS.findall(part)) for part in kept):
        return False
    module.erased.update(spans[name] for name in sorted(unwanted))
    return True


def _has_illegal(subject: Type | Attribute, illegal: set[str]) -> bool:
    """No large constant is decoded."""
    if isinstance(subject, Attribute) and subject.deferred:
        parts: list[Type | Attribute] = [*subject.children(), *filter(None, [subject.type])]
        return any(_has_illegal(part, illegal) for part in parts)
    return not illegal.isdisjoint(_DIALECT_OR_STRING.findall(subject.text))


def _fault(op: Op, illegal: set[str]) -> str | None:
    if _is_named(op, illegal):
        return f"the illegal op '{op.name}' is left"
    if is_cast(op):
        producers = [value.op for value in op.operands]
        users = [user for value in op.results for user in value.uses]
        if any(_is_named(neighbour, illegal) for neighbour in [*producers, *users]):
            return None  # that op is the cause, and is listed
        sources, results = list_types(types_of(op.operands)), list_types(types_of(op.results))
        return f"a cast from ({sources}) to ({results}) is left"
    for part in _parts(op):
        if _has_illegal(part, illegal):
            noun = "type" if isinstance(part, Type) else "attribute"
            return f"'{op.name}' still has the {noun} {shorten(part.text)}"
    return None


def _is_named(op: Op | None, illegal: set[str]) -> bool:
    return op is not None and (op.name in illegal or op.name.partition(".")[0] in illegal)


def _parts(op: Op) -> Iterator[Type | Attribute]:
    """The types of the values that it defines, and its attributes."""
    yield from op.signature.result_types
    for region in op.regions:
        for block in region.blocks:
            yield from types_of(block.arguments)
    yield from op.attributes.values
