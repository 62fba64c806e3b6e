"""Printing ops afresh, in generic or custom form. `keep` prints a file with the least change."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from interp.ir.attributes import EMPTY, UNIT, ArrayAttr, Attribute, DictAttr
from interp.ir.core import IMPLIED, Argument, Block, Module, Op, Region, Value
from interp.ir.strings import bare_or_quoted, quote
from interp.ir.types import FunctionType, Type
from interp.support.limits import headroom
from interp.support.spliced import Spliced
from interp.syntax.scanner import ALIAS
from interp.text.forms import Form, UnprintableError
from interp.text.names import Names

if TYPE_CHECKING:
    from interp.text.sizeless import Gaps
    from interp.text.snippets import SnippetParser

STYLES = ("keep", "generic", "custom")

_ALIASED_ABOVE = 16  # a shorter attribute or type is clearer than a name that happens to equal it

# A large region's text is set aside, and its number stands in for it between two marks. Otherwise
# it would be copied once for each level of nesting. The mark is no character of any UTF-8 text.
_SET_ASIDE_ABOVE = 4096
_MARK = "\ud800"
_NEWLINE = "\n\ud801"  # in a `_CustomLine`, for a line break and indentation not yet known


class _GenericLine:
    """The text around the operands of all ops without regions or successors that have one
    signature and one list of operand types.
    """

    __slots__ = ("head", "tail")

    def __init__(self, head: str, tail: str) -> None:
        self.head = head
        self.tail = tail


class _CustomLine:
    """The same in custom form, without the name. It has a `str.format` field for each operand."""

    __slots__ = ("merges_operands", "text")

    def __init__(self, text: str, merges_operands: bool) -> None:
        self.text = text
        self.merges_operands = merges_operands  # as its form does


def print_module(
    module: Module, style: str = "keep", forms: Mapping[str, Form] | None = None
) -> str:
    return str(print_lazily(module, style, forms))


def print_lazily(
    module: Module, style: str = "keep", forms: Mapping[str, Form] | None = None
) -> str | Spliced:
    """As `print_module`, but what is kept from the source is not yet copied."""
    if style not in STYLES:
        raise ValueError(f"style must be one of {', '.join(STYLES)}, not {style!r}")
    with headroom:
        if style == "keep":
            from interp.text.keep import print_kept

            return print_kept(module, forms)
        return Printer(module, style == "custom", forms).file()


class Printer:
    """Each method returns text. An op's text starts after its indentation."""

    def __init__(
        self, module: Module, custom: bool, forms: Mapping[str, Form] | None = None
    ) -> None:
        self.module = module
        self.custom = custom
        self.names = Names(module.source.text)
        self.indent = ""
        self.step = "  "
        self.line_end = "\n"
        self.position = len(module.source.text)  # aliases defined after it cannot be used
        self._extra_forms = forms
        self._snippets: SnippetParser | None = None  # only custom forms need it
        self._lines: dict[tuple[object, ...], _GenericLine | _CustomLine] = {}
        self._gaps: dict[object, Gaps | None] = {}  # of custom lines; None: there are none
        self._probing = False
        self._set_aside: list[str] | None = None
        self.alias_positions: dict[str, int] = {}
        self._aliases: dict[object, str] = {}
        for start, end in module.sections:
            if name := ALIAS.match(module.source.text, start):
                self.alias_positions[name[0]] = start
                if end - name.end() > _ALIASED_ABOVE + len(" = "):
                    self._aliases.setdefault(_identity(module.aliases[name[0]]), name[0])
        self._alias_starts = sorted([self.alias_positions[name] for name in self._aliases.values()])

    @property
    def _parser(self) -> SnippetParser:
        if self._snippets is None:
            from interp.text.snippets import SnippetParser

            module = self.module
            self._snippets = SnippetParser(module.dialects, self._extra_forms, module.aliases)
        return self._snippets

    def file(self) -> str:
        root = self.module.root
        self.names.resolve_clashes(root.regions[0])
        sections = [text for span in self.module.sections if (text := self._section(*span))]
        ops = [root] if must_be_spelled(root) else list(root.regions[0].blocks[0])
        lines = [section for section in sections if section[0] != "{"]
        self._set_aside = []
        lines += [self.op(op) for op in ops]
        lines += [section for section in sections if section[0] == "{"]
        pieces: list[str] = []
        for line in lines:
            _expand(line + "\n", self._set_aside, pieces)
        return "".join(pieces)

    def _section(self, start: int, end: int) -> str:
        """An alias's definition, or the resources without the blobs that were dropped."""
        text, pieces = self.module.source.text, []
        if self.module.erased.get(start) == end:
            return ""
        if text.startswith("{", start):
            for at, until in sorted(self.module.erased.items()):
                if start <= at < end:
                    pieces.append(text[start:at])
                    start = until
        return "".join([*pieces, text[start:end]]).replace("\r\n", "\n")

    # Values, types and attributes

    def value(self, value: Value) -> str:
        return self.names.value(value)

    def values(self, values: Iterable[Value]) -> str:
        return ", ".join([self.names.value(value) for value in values])

    def successor(self, block: Block) -> str:
        return self.names.label(block)

    def argument(self, argument: Argument, attributes: str = "") -> str:
        """`%name: type`, the given attribute text, and the location."""
        typed = f"{self.value(argument)}: {self.type(argument.type)}"
        return typed + attributes + self.location(argument.location)

    def _alias(self, value: Attribute | Type) -> str | None:
        name = self._aliases.get(_identity(value)) if self._aliases else None
        return name if name and self.alias_positions[name] < self.position else None

    def type(self, type_: Type) -> str:
        return self._alias(type_) or type_.text

    def types(self, types: Iterable[Type]) -> str:
        return ", ".join([self.type(type_) for type_ in types])

    def result_types(self, types: Sequence[Type]) -> str:
        """What follows an arrow."""
        bare = len(types) == 1 and not isinstance(types[0], FunctionType)
        return self.type(types[0]) if bare else f"({self.types(types)})"

    def functional_type(self, op: Op) -> str:
        """`(operand types) -> result types`."""
        inputs = self.types([operand.type for operand in op.operands])
        return f"({inputs}) -> {self.result_types(op.signature.result_types)}"

    def attribute(self, attribute: Attribute, short: bool = False) -> str:
        if self._aliases:
            if name := self._alias(attribute):
                return name
            if isinstance(attribute, ArrayAttr):
                return f"[{', '.join([self.attribute(a, True) for a in attribute.values])}]"
            if isinstance(attribute, DictAttr):
                return self.dictionary(attribute)
        return attribute.short_text if short else attribute.text

    def dictionary(self, dictionary: DictAttr) -> str:
        """In braces, for the places where an alias may not stand for it."""
        return self._entries(dictionary.items()) if self._aliases else dictionary.text

    def _entries(self, items: Iterable[tuple[str, Attribute]]) -> str:
        entries = [
            bare_or_quoted(key) + ("" if value is UNIT else f" = {self.attribute(value)}")
            for key, value in items
        ]
        return f"{{{', '.join(entries)}}}"

    def attribute_dictionary(
        self, op: Op, spelled: Collection[str] = (), keyword: bool = False
    ) -> str:
        """The attributes that the form has not `spelled`, after a space; nothing if none."""
        items = [item for item in op.attributes.items() if item[0] not in spelled]
        return f" {'attributes ' * keyword}{self._entries(items)}" if items else ""

    def location(self, location: tuple[str, ...]) -> str:
        if len(location) > 1:
            return f" loc(fused[{', '.join(location)}])"
        return f" loc({location[0]})" if location else ""

    # Regions

    def newline(self) -> str:
        """A line break, and the indentation of the current op."""
        return self.line_end + self.indent

    def region(
        self, region: Region, entry_label: bool = True, terminator: str | None = None
    ) -> str:
        """`{...}`. Without `entry_label`, the form spells the entry block's arguments.

        A final op named `terminator` is left out if reading would imply exactly it.
        """
        lines = []
        for index, block in enumerate(region.blocks[: 1 if self._probing else None]):
            ops = list(block)
            if terminator and len(region.blocks) == 1 and _implies(ops, terminator):
                ops.pop()
            needs_label = block.arguments or (block.first is None and not terminator)
            if index or (entry_label and needs_label):
                arguments = ", ".join([self.argument(argument) for argument in block.arguments])
                lines.append(f"{self.successor(block)}{f'({arguments})' if arguments else ''}:")
            if self._probing:
                lines += ['"probe.body"() : () -> ()'] if ops else []
                continue
            outer = self.indent
            self.indent += self.step
            lines += [self.step + self.op(op) for op in ops]
            self.indent = outer
        newline = self.newline()
        text = "{" + "".join([newline + line for line in lines]) + newline + "}"
        if self._set_aside is None or self._probing or len(text) < _SET_ASIDE_ABOVE:
            return text
        self._set_aside.append(text)
        return f"{_MARK}{len(self._set_aside) - 1}{_MARK}"

    # Ops

    def op(self, op: Op) -> str:
        if op.regions or op.successors:
            return self.op_in_form(op, self.form(op) if self.custom else None)
        return self.plain_op(op, self.custom)

    def plain_op(self, op: Op, custom: bool) -> str:
        """An op without regions or successors. Most are like an earlier one but for their names."""
        given, results = self.names.given, op.results
        if len(results) == 1:
            (result,) = results
            text = (given.get(result) or result.name or self.names.value(result)) + " = "
        else:
            text = f"{self.names.results(op)} = " if results else ""
        key: list[object] = [op.signature, custom]
        names = []
        for operand in op.operands:
            key.append(operand.type)
            names.append(given.get(operand) or operand.name or self.names.value(operand))
        if self._aliases:
            key.append(bisect_left(self._alias_starts, self.position))
        line = self._lines.get(tuple(key))
        if line is None:
            line = self._lines[tuple(key)] = self._line(op, custom)
        if isinstance(line, _GenericLine):
            text = f"{text}{line.head}{', '.join(names)}{line.tail}"
        elif line.merges_operands and len({*names}) < len(names):
            return self.op_in_form(op, self.form(op))
        else:
            text += _short_name(op) + line.text.format(*names).replace(_NEWLINE, self.newline())
        return text + self.location(op.location) if op.location else text

    def _line(self, op: Op, custom: bool) -> _GenericLine | _CustomLine:
        form = self._parser.forms.find(op.name) if custom else None
        if form is not None and (text := self._custom_line(op, form)) is not None:
            return _CustomLine(text, form.merges_operands)
        return _GenericLine(f"{quote(op.name)}(", f"){self._generic_tail(op)}")

    def _custom_line(self, op: Op, form: Form) -> str | None:
        from interp.text.sizeless import gaps_in, sizeless

        kind = sizeless(op)
        if kind is None or (self._aliases and any(map(self._alias, kind.sized))):
            return self._written_line(op, form)
        key = kind.key, bisect_left(self._alias_starts, self.position)
        if gaps := self._gaps.get(key):
            return gaps.filled(kind.shapes)
        text = self._written_line(op, form)
        if text is not None and key not in self._gaps:
            self._gaps[key] = gaps_in(text, kind)
        return text

    def _written_line(self, op: Op, form: Form) -> str | None:
        """Write a stand-in for the op, in which each operand's name says which one it is."""
        numbered = enumerate(op.operands)
        operands = [Value.build(v.type, None, 0, f"{_MARK}{n}{_MARK}") for n, v in numbered]
        stand_in = Op.build(op.signature, operands)
        layout = self.indent, self.line_end
        self.indent, self.line_end = "", _NEWLINE
        try:
            pieces = _escaped(form.write(self, stand_in)).split(_MARK)
        except UnprintableError:
            return None
        finally:
            self.indent, self.line_end = layout
        pieces[1::2] = [f"{{{number}}}" for number in pieces[1::2]]
        text = "".join(pieces)
        for number, operand in enumerate(operands):
            operand.name = f"%{number}"
        written = text.format(*[operand.name for operand in operands]).replace(_NEWLINE, "\n")
        return text if self._reads_back(stand_in, written) else None

    def op_in_form(self, op: Op, form: Form | None) -> str:
        results = f"{self.names.results(op)} = " if op.results else ""
        if form is None:
            body = f"{quote(op.name)}({self.values(op.operands)}){self._generic_tail(op)}"
        else:
            body = _short_name(op) + form.write(self, op)
        return results + body + self.location(op.location)

    def _generic_tail(self, op: Op) -> str:
        signature, text = op.signature, ""
        if op.successors:
            text += f"[{', '.join([self.successor(block) for block in op.successors])}]"
        if signature.properties is not EMPTY:
            text += f" <{self.attribute(signature.properties)}>"
        if op.regions:
            text += f" ({', '.join([self.region(region) for region in op.regions])})"
        if signature.discardable is not EMPTY:
            text += f" {self.dictionary(signature.discardable)}"
        return f"{text} : {self.functional_type(op)}"

    def form(self, op: Op) -> Form | None:
        """The op's custom form, if it has one that loses nothing."""
        form = self._parser.forms.find(op.name)
        if form is None:
            return None
        was_probing, self._probing = self._probing, True  # the regions' bodies are left out
        try:
            return form if self._reads_back(op, form.write(self, op)) else None
        except UnprintableError:
            return None
        finally:
            self._probing = was_probing

    def _reads_back(self, op: Op, written: str) -> bool:
        """Whether what a form wrote gives the same op, whatever op may follow."""
        if self._aliases and re.search(r"%[\w$.\-]++ #", written):
            return False  # MLIR would take the alias for a result number
        again = self._parser.read_op(op.name + written)
        if again is None:
            return False
        return _outline(op, self.value) == _outline(again, lambda value: value.name)


def must_be_spelled(root: Op) -> bool:
    """Whether a file of only the ops inside the root would be read as something else."""
    if root.origin != IMPLIED or root.attributes is not EMPTY:
        return True
    block = root.regions[0].blocks[0]
    return block.first is not None and block.first is block.last and block.first.name == root.name


def _escaped(text: str) -> str:
    """For `str.format`."""
    return text.replace("{", "{{").replace("}", "}}")


def _expand(text: str, set_aside: list[str], pieces: list[str]) -> None:
    for index, piece in enumerate(text.split(_MARK)):
        if index % 2:
            _expand(set_aside[int(piece)], set_aside, pieces)
        else:
            pieces.append(piece)


def _outline(op: Op, name_of: Callable[[Value], str]) -> object:
    """All that a form must keep."""
    entries = [region.blocks[0] if region.blocks else None for region in op.regions]
    attributes = [item for item in op.attributes.items() if not _says_nothing(*item)]
    return (
        attributes,
        op.signature.discardable,
        op.signature.result_types,
        [(name_of(operand).removesuffix("#0"), operand.type) for operand in op.operands],
        len(op.successors),
        [block and [(a.type, a.location) for a in block.arguments] for block in entries],
    )


def _says_nothing(key: str, value: Attribute) -> bool:
    """Whether this is a list of empty argument attributes, which no custom form can spell."""
    is_list = key in ("arg_attrs", "res_attrs") and isinstance(value, ArrayAttr)
    return is_list and all(entry is EMPTY for entry in value.children())


def _identity(value: Attribute | Type) -> object:
    """A key that finds an alias without decoding a large constant."""
    return id(value) if isinstance(value, Attribute) and value.deferred else value


def _implies(ops: list[Op], terminator: str) -> bool:
    if not ops or ops[-1].name != terminator or (len(ops) > 1 and ops[-2].has_trait("Terminator")):
        return False
    last = ops[-1]
    return not (last.operands or last.results or last.location or last.attributes is not EMPTY)


def _short_name(op: Op) -> str:
    parent = op.parent
    info = parent.signature.info if parent else None
    default = info.default_dialect if info else ""
    if parent is None:
        default = "builtin"
    dialect, _, rest = op.name.partition(".")
    return rest if dialect == default and "." not in rest else op.name
