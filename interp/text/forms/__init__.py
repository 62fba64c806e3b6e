"""Custom forms: the syntax that a dialect gives its ops.

A form reads what follows the op's name, up to its location, into an `OpState`, and writes the same
part, with its leading space. A dialect's module lists its hand-written forms in `FORMS`; every
other op gets the form that its table's assembly format describes.

The printer reads back what a form writes, and uses the generic form unless that gives the same op.
It cannot see into regions: a form that leaves out part of one must check that part itself. A form
spells the sizes of an operand's or a result's tensor only within its type; see `sizeless`.
"""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, NamedTuple

from interp.tables.packages import import_part
from interp.tables.registry import bundled

if TYPE_CHECKING:
    from interp.ir.core import Op, Registry
    from interp.ir.opinfo import OpInfo
    from interp.text.parser import OpState, Parser
    from interp.text.printer import Printer


class Form(NamedTuple):
    read: Callable[["Parser", "OpState"], None]
    write: Callable[["Printer", "Op"], str]
    merges_operands: bool = False  # a value that is written twice may be read as one operand


class UnprintableError(Exception):
    """Raised by a form that cannot spell an op, which is then printed in generic form."""


class Forms:
    """Finds each op's form once."""

    def __init__(self, dialects: "Registry", extra: Mapping[str, Form] | None = None) -> None:
        self._dialects = dialects
        self._found: dict[str, Form | None] = dict(extra or {})

    def find(self, name: str) -> Form | None:
        if name not in self._found:
            self._found[name] = self._look_up(name)
        return self._found[name]

    def _look_up(self, name: str) -> Form | None:
        info = self._dialects.op(name)
        if info is None:
            return None
        form = _hand_written(name.partition(".")[0]).get(name)
        if form is not None and _is_as_bundled(info):
            return form
        if info.format is None:
            return None
        from interp.text.forms.declarative import declarative_form

        return declarative_form(info)


def _is_as_bundled(info: "OpInfo") -> bool:
    """A user's table may give another version of an op, which our form would misread."""
    table = bundled(info.name.partition(".")[0])
    ours = table.op(info.name) if table else None
    return ours is None or ours is info or _syntax(ours) == _syntax(info)


def _syntax(info: "OpInfo") -> object:
    arities = [group.arity for group in info.operands + info.results]
    return info.format, arities, info.own_names


def _hand_written(dialect: str) -> Mapping[str, Form]:
    forms: Mapping[str, Form] = getattr(import_part(dialect, "forms"), "FORMS", {})
    return forms
