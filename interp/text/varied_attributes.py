"""A fast path for lines that differ in attributes that vary from op to op, such as an id.

The reader notes which discardable attributes have many values, and then cuts those values out of
each line. What is left is looked up. To learn what it means, the parser reads it once with a marker
in each gap: the markers must come out as attributes of the op, and nothing else may change.
"""

import re
from collections.abc import Callable, Mapping
from typing import NamedTuple

from interp.ir.attributes import EMPTY, Attribute, DictAttr, IntegerAttr, StringAttr
from interp.ir.core import Registry
from interp.ir.types import I32, I64, INDEX, IndexType, IntegerType
from interp.ir.variants import Variants
from interp.support.diagnostics import Source
from interp.text.forms import Form
from interp.text.lines import Template, Templates, is_unknown_generic
from interp.text.varied_sizes import SizeReader

_VARIED_ABOVE = 16  # values of one key
_MOST_KEYS = 8
_MOST_MET = 2000
_KEY = re.compile(r"[A-Za-z_][\w$.]*+", re.ASCII)
_VALUE = r'((?:[\w .:#@+\-]++|<[^<>]*+>|\[[^\[\]]*+\]|"[^"]*+")++)(?=[,}])'
# Values that cannot be wrong, and so may be left unread.
_SIMPLE = r'([0-9]{1,18}+(?: : (?:i64|index)|)|[0-9]{1,9}+ : i32|"[ !#-\[\]-~]*+")'
_match_simple = re.compile(_SIMPLE).fullmatch
_SIMPLE_TYPES: dict[str, IntegerType | IndexType] = {"i32": I32, "index": INDEX}


def _read_simple(text: str) -> Attribute:
    if text[0] == '"':
        return StringAttr(text[1:-1])
    digits, _, type_name = text.partition(" : ")
    return IntegerAttr(int(digits), _SIMPLE_TYPES.get(type_name, I64))


class _Gapped(NamedTuple):
    """What a line means but for the values in its gaps."""

    variants: Variants
    template: Template


class AttributeReader(SizeReader):
    def __init__(self, source: Source, dialects: Registry, forms: Mapping[str, Form] | None):
        super().__init__(source, dialects, forms)
        self._values_of: dict[str, set[Attribute]] = {}  # by key, until it is known to vary
        self._varied: list[str] = []
        self._split: Callable[[str], list[str]] | None = None
        self._split_simple: Callable[[str], list[str]] = str.split  # set with `_split`
        self._gapped: dict[tuple[str, ...], _Gapped | None] = {}  # None: it cannot be learned
        self._gapped_unknown: dict[tuple[str, ...], _Gapped] = {}  # as `_unknown`
        self._met: set[str] = set()  # the texts of recent values in gaps

    def _derived(self, head: str, names: str, tail: str, templates: Templates) -> Template | None:
        """This runs for each op of a file whose attributes are unique, so it calls little."""
        if self._split is None:
            return super()._derived(head, names, tail, templates)
        met = self._met
        if len(met) > _MOST_MET:
            met.clear()
        parts = self._split_simple(tail or head)
        if len(parts) == 3:  # one gap with a new, simple value, as is usual
            before, text, after = parts
            gapped = self._gapped.get((self.default_dialect, tail and head, before, after))
            if gapped is not None and text not in met:
                met.add(text)
                variants, (_, types, second_type, result_type, ending) = gapped
                return variants.unread((text,)), types, second_type, result_type, ending
        parts = self._split(tail or head)
        if len(parts) == 1:
            return super()._derived(head, names, tail, templates)
        texts, gaps = parts[::2], parts[1::2]
        gapped = self._gapped.get((self.default_dialect, tail and head, *texts))
        gapped = gapped or self._gapped_with_other_name(head, texts)
        if gapped is None:
            return super()._derived(head, names, tail, templates)
        is_new = not met.issuperset(gaps)
        met.update(gaps)
        if is_new and all(map(_match_simple, gaps)):
            return (gapped.variants.unread(gaps), *gapped.template[1:])
        values = [*filter(None, map(self._snippets.read_attribute, gaps))]
        if len(values) < len(gaps) or any(value.deferred for value in values):
            return None
        template = (gapped.variants.with_values(values), *gapped.template[1:])
        if not is_new:  # so the whole line may well come again
            super()._keep(head, tail, template, templates)
        return template

    def _gapped_with_other_name(self, head: str, texts: list[str]) -> _Gapped | None:
        other = self._gapped_unknown.get(tuple(texts))
        template = other and self._with_other_name(other.template, head)
        if other is None or template is None:
            return None
        gapped = _Gapped(Variants(template[0], other.variants.keys, _read_simple), template)
        self._gapped[self.default_dialect, head, *texts] = gapped
        return gapped

    def _keep(self, head: str, tail: str, template: Template, templates: Templates) -> None:
        super()._keep(head, tail, template, templates)
        signature = template[0]
        if signature.discardable is EMPTY:
            return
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
            self._split_simple = re.compile(rf" = (?:{keys}){_SIMPLE}(?=[,}}])").split

    def _learn_gaps(
        self, head: str, tail: str, parts: list[str], template: Template
    ) -> _Gapped | None:
        signature, operand_types, _, result_type, ending = template
        if "%" in tail or (ending and ending.complete):
            return None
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
        variants = Variants(signature, keys, _read_simple)
        is_same = variants.with_values(markers) is probe.signature
        return _Gapped(variants, template) if is_same else None
