"""Shortcuts for the ops that take the full parser, such as those with regions or several results.

Each reads the usual spelling of a phrase with one match, and leaves any other, errors too, to the
method that it overrides.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from interp.ir.attributes import EMPTY, Attribute, DictAttr
from interp.ir.core import Op, Registry, Signature
from interp.ir.types import Type
from interp.support.diagnostics import Source
from interp.syntax.literals import PLAIN
from interp.syntax.scanner import SUFFIX_ID
from interp.text.file_parser import FileParser
from interp.text.forms import Form
from interp.text.parser import VALUE, Opening, Parameter, Use, use_name

_T = TypeVar("_T")

_USE = rf"%{SUFFIX_ID}(?:#[0-9]{{1,9}}+)?+"
_PARAMETER = re.compile(rf"(%{SUFFIX_ID}): ({PLAIN})(?:, (?=%)|(?=[,)]))")
_match_listed_type = re.compile(rf"({PLAIN}), (?=[a-z])").match
_match_results = re.compile(r'(%[0-9]++)(?::([1-9][0-9]?+))?+ = (?=["a-z])').match
_match_opening = re.compile(
    rf'"([\w$.]++)"\(((?:{_USE}(?:, {_USE})*+)?+)\) '
    r"(?:<(\{[^{}\n]{1,400}+\})> )?+(?=[(:{])",
    re.ASCII,
).match


class PhraseParser(FileParser):
    def __init__(self, source: Source, dialects: Registry, forms: Mapping[str, Form] | None):
        super().__init__(source, dialects, forms)
        self._signatures: dict[tuple[object, ...], Signature] = {}

    def separated(self, item: Callable[[], _T]) -> list[_T]:
        if item != self.type:
            return super().separated(item)
        text, known = self.text, self._types
        types: list[Any] = []
        while True:
            plain = _match_listed_type(text, self.pos)
            if plain and plain[1] in known:
                types.append(known[plain[1]])
                self.pos = plain.end()
                continue
            types.append(item())
            if not self.accept(","):
                return types

    def parameter(self, attributes: bool = False) -> Parameter:
        plain = _PARAMETER.match(self.text, self.pos)
        if plain is None or (type_ := self._types.get(plain[2])) is None:
            return super().parameter(attributes)
        self.pos = self.last = plain.end(2)
        return Parameter(Use(plain[1], plain.start()), type_)

    def _block_parameters(self) -> Sequence[Parameter]:
        text, pos, parameters = self.text, self.pos + 1, []
        while (plain := _PARAMETER.match(text, pos)) and (type_ := self._types.get(plain[2])):
            parameters.append(Parameter(Use(plain[1], pos), type_))
            pos = plain.end()
        if not (self.at("(") and text.startswith("):", pos)):
            return super()._block_parameters()
        self.advance(pos + 2)
        return parameters

    def _result_names(self) -> list[tuple[Use, int]]:
        plain = _match_results(self.text, self.pos)
        if plain is None:
            return super()._result_names()
        self.last, self.pos = plain.end() - 1, plain.end()
        return [(Use(plain[1], plain.start()), int(plain[2] or 1))]

    def _name_results(self, op: Op, names: Sequence[tuple[Use, int]]) -> None:
        (name, _), count = names[0]
        results, values = op.results, self.values
        is_whole = len(names) == 1 and 0 < count == len(results)
        if not is_whole or name in values or self.scope.pending_values:
            super()._name_results(op, names)
        else:
            values[name] = results[0]
            for value in results:
                value.name = name if count == 1 else f"{name}#{value.index}"
                values[value.name] = value

    def _opening(self) -> Opening:
        plain = _match_opening(self.text, self.pos)
        if plain is None:
            return super()._opening()
        properties = self._dictionaries.get(plain[3]) if plain[3] else EMPTY
        if properties is None or (plain[3] and properties is EMPTY):
            return super()._opening()
        found = VALUE.finditer(self.text, *plain.span(2))
        self.last, self.pos = plain.end() - 1, plain.end()
        return plain[1], [Use(use_name(one), one.start()) for one in found], (), properties

    def _signature(
        self, name: str, properties: Attribute, attributes: DictAttr, types: tuple[Type, ...]
    ) -> Signature:
        if properties.deferred or attributes.deferred:  # comparing these may decode them
            return super()._signature(name, properties, attributes, types)
        key = name, properties, attributes, types
        signature = self._signatures.get(key)
        if signature is None:
            signature = self._signatures[key] = super()._signature(*key)
        return signature
