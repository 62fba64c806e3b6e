"""Reading one op or attribute out of context, to see what a text would mean."""

from __future__ import annotations

from collections.abc import Mapping

from interp.ir.attributes import Attribute
from interp.ir.core import Op, Region, Registry
from interp.ir.types import Type
from interp.support.diagnostics import PdlError, Source
from interp.syntax.scanner import Scanner
from interp.text.forms import Form
from interp.text.parser import Parser, Scope


class SnippetParser(Parser):
    """Reads one text after another, and remembers the forms, types and attributes that it met."""

    def __init__(
        self,
        dialects: Registry,
        forms: Mapping[str, Form] | None,
        aliases: dict[str, Attribute | Type],
    ) -> None:
        super().__init__(Source("", ""), dialects, forms)
        self.aliases = aliases

    def read_op(self, text: str, default_dialect: str = "builtin") -> Op | None:
        """None unless the text is one op, whatever op may follow. The op is not verified.

        Each use of a value from outside gives a new value with that name.
        """
        Scanner.__init__(self, Source("", text))
        self.values, self.scope, self.default_dialect = {}, Scope(Region()), default_dialect
        self.open_ended, self._resolved, self._sought_at = [], [], -1
        try:
            op = self.operation()
        except PdlError:
            return None
        return op if self.at_end() and op not in self.open_ended else None

    def read_attribute(self, text: str) -> Attribute | None:
        """None unless the text is one attribute."""
        Scanner.__init__(self, Source("", text))
        try:
            attribute = self.attribute()
        except PdlError:
            return None
        return attribute if self.at_end() else None
