"""A fast path for lines that differ in attributes that vary from op to op, such as an id.

The reader notes which discardable attributes have many values, and then cuts those values out of
each line. What is left is looked up. To learn what it means, the parser reads it once with a marker
in each gap: the markers must come out as attributes of the op, and nothing else may change.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from interp.ir.attributes import Attribute, DictAttr, StringAttr
from interp.ir.core import Registry
from interp.ir.types import IntegerType
from interp.ir.variants import Variants, unique_integer, unique_string
from interp.support.diagnostics import Source
from interp.text.forms import Form
from interp.text.lines import LineReader, Template, Templates, is_unknown_generic
from interp.text.snippets import SnippetParser

_VARIED_ABOVE = 16  # values of one key
_MOST_KEYS = 8
_MOST_MET = 2000
_KEY = re.compile(r"[A-Za-z_][\w$.]*+", re.ASCII)
_VALUE = r'((?:[\w .:#@+\-]++|<[^<>]*+>|\[[^\[\]]*+\]|"[^"]*+")++)(?=[,}])'
_match_plain_string = re.compile(r'"[ !#-\[\]-~]*+"').fullmatch


class _Gapped(NamedTuple):
    """What a line means but for the values in its gaps."""

    variants: Variants
    template: Template


class AttributeReader(LineReader):
    def __init__(self, source: Source, dialects: Registry, forms: Mapping[str, Form] | None):
        super().__init__(source, dialects, forms)
        self._snippets = SnippetParser(dialects, forms, self.aliases)
        self._values_of: dict[str, set[Attribute]] = {}  # by key, until it is known to vary
        self._varied: list[str] = []
        self._split: Callable[[str], list[str]] | None = None
        self._gapped: dict[tuple[str, ...], _Gapped | None] = {}  # None: it cannot be learned
        self._gapped_unknown: dict[tuple[str, ...], _Gapped] = {}  # as `_unknown`
        self._met: set[str] = set()  # the texts of recent values in gaps

    def _derived(self, head: str, tail: str, templates: Templates) -> Template | None:
        """This runs for each op of a file whose attributes are unique, so it calls little."""
        if self._split is None or len(parts := self._split(tail or head)) == 1:
            return super()._derived(head, tail, templates)
        met = self._met
        if len(met) > _MOST_MET:
            met.clear()
        if len(parts) == 3:  # one gap with a new value, as is usual
            before, text, after = parts
            gapped = self._gapped.get((self.default_dialect, tail and head, before, after))
            if gapped is not None and text not in met and (value := self._value(text)):
                met.add(text)
                variants, (_, types, second_type, result_type, ending) = gapped
                return variants.with_value(value), types, second_type, result_type, ending
        texts, gaps = parts[::2], parts[1::2]
        gapped = self._gapped.get((self.default_dialect, tail and head, *texts))
        gapped = gapped or self._gapped_with_other_name(head, texts)
        values = [*filter(None, map(self._value, gaps))]
        if gapped is None or len(values) < len(gaps):
            return None
        if not met.issuperset(gaps):
            met.update(gaps)
            return (gapped.variants.with_values(values), *gapped.template[1:])
        template = (gapped.variants.interned(values), *gapped.template[1:])
        super()._keep(head, tail, template, templates)  # the whole line may well come again
        return template

    def _gapped_with_other_name(self, head: str, texts: list[str]) -> _Gapped | None:
        other = self._gapped_unknown.get(tuple(texts))
        template = other and self._with_other_name(other.template, head)
        if other is None or template is None:
            return None
        gapped = _Gapped(Variants(template[0], other.variants.keys), template)
        self._gapped[self.default_dialect, head, *texts] = gapped
        return gapped

    def _value(self, text: str) -> Attribute | None:
        """None if the text is no attribute, or a deferred one."""
        digits, _, type_name = text.partition(" : ")
        type_ = self._types.get(type_name)
        if type(type_) is IntegerType and digits.isdigit() and len(digits) < 19:
            number = int(digits)
            if 0 < number.bit_length() < type_.width:
                return unique_integer(number, type_)
        elif _match_plain_string(text):
            return unique_string(text[1:-1])
        value = self._snippets.read_attribute(text)
        return None if value is None or value.deferred else value

    def _keep(self, head: str, tail: str, template: Template, templates: Templates) -> None:
        super()._keep(head, tail, template, templates)
        signature = template[0]
        if signature.properties.deferred or signature.discardable.deferred:
            return
        for key, value in signature.discardable.items():
            self._count(key, value)
        if self._split is not None and len(parts := self._split(tail or head)) > 1:
            texts = self.default_dialect, tail and head, *parts[::2]
            if texts not in self._gapped:
                gapped = self._gapped[texts] = self._learn_gaps(head, tail, parts, template)
                if gapped and is_unknown_generic(signature, head, tail):
                    self._gapped_unknown[texts[2:]] = gapped

    def _count(self, key: str, value: Attribute) -> None:
        if key in self._varied or len(self._varied) == _MOST_KEYS:
            return
        values = self._values_of.setdefault(key, set())
        values.add(value)
        if len(values) > _VARIED_ABOVE and _KEY.fullmatch(key):
            self._varied.append(key)
            # Each key stays in the text before its value, without a group or a search of its own.
            keys = "|".join([f"(?<={re.escape(key)} = )" for key in self._varied])
            self._split = re.compile(rf" = (?:{keys}){_VALUE}", re.ASCII).split

    def _learn_gaps(
        self, head: str, tail: str, parts: list[str], template: Template
    ) -> _Gapped | None:
        signature, operand_types, _, result_type, _ = template
        texts = parts[::2]
        markers = [StringAttr(f"\0{number}") for number in range(len(texts) - 1)]
        text = "".join([f"{texts[at]} = {marker}" for at, marker in enumerate(markers)]) + texts[-1]
        operands = ", ".join([f"%{number}" for number in range(len(operand_types))])
        line = ("%r" if result_type else "") + (head + operands + text if tail else text)
        probe = self._snippets.read_op(line, self.default_dialect)
        if probe is None or tuple([operand.type for operand in probe.operands]) != operand_types:
            return None
        key_of = {value: key for key, value in probe.signature.discardable.items()}
        own = signature.info.own_names if signature.info else ()  # these need verifying
        keys = [key_of[marker] for marker in markers if key_of.get(marker) not in (None, *own)]
        if len(keys) != len(markers) or any(key not in signature.discardable for key in keys):
            return None
        if isinstance(signature.properties, DictAttr) and {*keys} & {*signature.properties}:
            return None
        variants = Variants(signature, keys)
        is_same = variants.interned(markers) is probe.signature
        return _Gapped(variants, template) if is_same else None
