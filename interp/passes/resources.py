"""Dropping the blobs in `{-# dialect_resources: {builtin: {...}} #-}` that no op uses.

The section is kept as text, so a blob goes by having its span marked as erased. Other dialects'
resources stay, as only those dialects know how their ops refer to them.
"""

from __future__ import annotations

import re

from interp.ir.attributes import ArrayAttr, Attribute, DictAttr, StringAttr, SymbolRefAttr
from interp.ir.core import Module
from interp.ir.dense import DenseAttr
from interp.ir.strings import bare_or_quoted
from interp.ir.types import Type
from interp.syntax.scanner import ALIAS, STRING
from interp.text.resources import Entry, blobs, resource_sections

_WORD = re.compile(r"[\w$.]++")
_STRING = re.compile(STRING)


def drop_unused_resources(module: Module) -> int:
    """Returns how many blobs went that an earlier call had left."""
    text, erased = module.source.text, module.erased
    sections = resource_sections(module)
    if not sections:
        return 0
    mentioned = _mentioned_names(module)
    dropped = 0
    for section in sections:
        start, end = section.start, section.end
        unused = [blob for blob in blobs(section) if mentioned.isdisjoint(_spellings(blob, text))]
        dropped += sum(blob.start not in erased for blob in unused)
        # A rule may have come to use a blob since the last call, so start afresh.
        for at in [at for at in erased if start <= at < end]:
            del erased[at]
        if _erase(section, {blob.start for blob in unused}, erased):
            erased[start] = end
    return dropped


def _spellings(blob: Entry, text: str) -> list[str]:
    name = blob.path[-1]
    as_written = _STRING.match(text, blob.start)
    return [name, bare_or_quoted(name), as_written[0] if as_written else f'"{name}"']


def _erase(entry: Entry, unused: set[int], erased: dict[int, int]) -> bool:
    """Erase what is unused inside an entry. Say whether nothing is left of it."""
    goes = [_erase(inner, unused, erased) for inner in entry.inner]
    last_kept = None
    for inner, is_gone in zip(entry.inner, goes, strict=True):
        if is_gone:
            erased[inner.start] = inner.end if inner.comma is None else inner.comma + 1
        else:
            last_kept = inner
    if last_kept is not None and last_kept.comma is not None:
        erased[last_kept.comma] = last_kept.comma + 1
    return entry.start in unused or (bool(goes) and all(goes))


def _mentioned_names(module: Module) -> set[str]:
    """Each word and string that could name a blob. An unknown attribute may do so in any way."""
    pending: list[Attribute | Type | str] = []
    for op in module.root.walk():
        signature = op.signature
        pending += signature.properties, signature.discardable, *signature.result_types
        pending += op.location
        for block in [block for region in op.regions for block in region.blocks]:
            for argument in block.arguments:
                pending += argument.type, *argument.location
    text = module.source.text
    definitions = {
        name[0]: (start, end)
        for start, end in module.sections
        if (name := ALIAS.match(text, start))
    }
    names: set[str] = set()
    seen: set[int] = set()
    kept_alive = []  # so that no other object gets an id that is in `seen`
    while pending:
        item = pending.pop()
        if id(item) in seen:
            continue
        seen.add(id(item))
        kept_alive.append(item)
        if isinstance(item, DictAttr):
            pending += [value for _, value in item.items()]
        elif isinstance(item, ArrayAttr):
            pending += item.values
        elif isinstance(item, DenseAttr):
            pending.append(item.type)
        elif not isinstance(item, StringAttr | SymbolRefAttr) or "resource" in str(item):
            spelled = str(item)
            names.update(_WORD.findall(spelled), [one[0] for one in _STRING.finditer(spelled)])
            for alias in ALIAS.findall(spelled):
                if span := definitions.pop(alias, None):
                    pending.append(text[span[0] : span[1]])
    return names
