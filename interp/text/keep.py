"""Printing a changed module as edits to its source, so that all else comes back byte for byte."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Mapping
from itertools import islice
from operator import attrgetter, itemgetter

from interp.ir.core import CREATED, IMPLIED, WRITTEN, Block, Module, Op, Region, Signature, Value
from interp.ir.types import Type
from interp.support.spliced import Spliced
from interp.syntax.scanner import COMMENT, SPACE, STRING
from interp.text.forms import Form
from interp.text.parser import VALUE, use_name
from interp.text.printer import Printer

_OP_NAME = re.compile(rf'(?:%(?:[^=/]|{COMMENT})*+={SPACE})?(")?([\w.$]*)')
_VALUE_OR_OTHER = re.compile(rf"{VALUE.pattern}|{STRING}|{COMMENT}")
_REST_OF_LINE = re.compile(r"[ \t]*+(\r?\n|\Z)?")
_LONGEST_INDENT = 4096
_NEIGHBOURS = 20  # ops of a block that are asked for its style

# The kinds of edit, in the order in which those at one place are made.
_LABEL, _INSERT, _ERASE, _REPRINT, _RESPELL, _SUBSTITUTE = range(6)

_Edit = tuple[int, int, int, Op | str]  # start, kind, end, and the op or the new text
_Changes = dict[Op, tuple[Signature, tuple[Value, ...]] | None]  # as `Module.modified`


def print_kept(module: Module, forms: Mapping[str, Form] | None = None) -> str | Spliced:
    if not (module.modified or module.erased):
        return module.source.text
    return _KeepingPrinter(module, forms).edited()


class _KeepingPrinter(Printer):
    """A created op is inserted; an op with other operands has their names substituted; one with
    other types or attributes is respelled around its regions; and one whose text is of no use is
    reprinted with all that it holds.
    """

    def __init__(self, module: Module, forms: Mapping[str, Form] | None) -> None:
        super().__init__(module, False, forms)
        self._text = text = module.source.text
        first_break = text.find("\n")
        self.line_end = "\r\n" if text[first_break - 1 : first_break + 1] == "\r\n" else "\n"
        self._edits: list[_Edit] = []
        self._respelled: Op | None = None
        self._has_renamed = False
        self._new_locations: dict[str, str] = {}
        self._custom_in: dict[Op | None, bool] = {}
        self._plain_texts: dict[Signature, tuple[str, str, list[Type]]] = {}
        self._stems: dict[Region, set[str]] = {}

    def edited(self) -> str | Spliced:
        root, edits = self.module.root, self._edits
        created: list[Op] = []
        changes: _Changes = {}
        for op, old in self.module.modified.items():
            if op.block is None and op is not root:
                continue
            if op.origin == CREATED:
                if op.parent is not None and op.parent.origin != CREATED:
                    created.append(op)  # one inside a new op is printed with that
            else:
                changes[op] = old
        respelled = self._rename_where_needed(changes)
        if root.origin == IMPLIED and root in changes:
            return self.file()
        # The last new op at the place of an erased one takes over its span, and so its line.
        erased = self.module.erased.copy()
        created.sort(key=attrgetter("rank"))
        for op in reversed(created):
            edits.append((op.start, _INSERT, erased.pop(op.start, op.start), op))
        edits.reverse()
        edits += [(start, _ERASE, end, "") for start, end in erased.items()]
        for op, old in changes.items():
            if op.origin == CREATED:
                continue  # renaming touched it, but it is printed afresh anyway
            if old is None:
                edits.append((op.start, _REPRINT, op.end, op))
            elif op in respelled or old[0] is not op.signature or not self._substitute(op, old[1]):
                edits.append((op.start, _RESPELL, op.end, op))
        for block in self.module.emptied:
            self._label_if_empty(block)
        edits.sort(key=itemgetter(1))  # two sorts by a number are quicker than one by a pair
        edits.sort(key=itemgetter(0))
        end = len(self._text)
        replacements = self._replacements(0, end + 1)
        if self._new_locations:
            lines = [f"{name} = {loc}" for loc, name in self._new_locations.items()]
            gap = "" if self._text.endswith("\n") else self.line_end
            replacements.append((end, end, gap + self.line_end.join([*lines, ""])))
        return Spliced(self._text, 0, end, replacements)

    def _label_if_empty(self, block: Block) -> None:
        """In generic form an empty block needs a label, or it reads back as no block at all."""
        region, owner = block.region, block.region.op
        if block.first or block.label or owner is None or region.start == region.end:
            return
        if self._is_generic(owner.start) and region.blocks[:1] == [block]:
            at, indent = region.start + 1, self._indentation(owner.start)[0]
            label = f"{self.line_end}{indent}{self.successor(block)}:"
            self._edits.append((at, _LABEL, at, label))

    def _rename_where_needed(self, changes: _Changes) -> set[Op]:
        """Name the newly used values that have no name, or one that means another at the use.

        Adds to `changes` the ops that this touches, and returns those whose results it renames.
        """
        renamed: dict[Value, None] = {}
        for op in self.module.modified:
            if op.block is None:
                continue
            for value in op.operands:
                source = value.op
                if not value.name:
                    if source is not None and source.origin == WRITTEN:
                        renamed[value] = None
                elif (source is None or source.start >= op.start) and self._is_hidden(value, op):
                    renamed[value] = None
        self._has_renamed = bool(renamed)
        respelled = set()
        for value in renamed:
            source = value.op
            group = [value] if source is None else source.results
            self.names.rename(group)
            for user in [user for member in group for user in member.uses]:
                changes.setdefault(user, (user.signature, user.operands))
            if source is not None:
                changes.setdefault(source, (source.signature, source.operands))
                respelled.add(source)
            elif value.block is not None and value.block.region.op is not None:
                changes[value.block.region.op] = None
        for op in [op for op in changes if op.origin == IMPLIED and op.parent is not None]:
            del changes[op]
            changes[op.parent or op] = None
        return respelled

    def _is_hidden(self, value: Value, user: Op) -> bool:
        """Whether a region around the user, ahead of the definition, has the same name."""
        block = value.block
        if block is None or block is user.block:
            return False
        if value.op is None and block is block.region.blocks[0]:
            return False
        stem = value.name.partition("#")[0]
        inner: Op | None = user
        while inner is not None and inner.block and inner.block.region is not block.region:
            if stem in self._stems_in(inner.block.region):
                return True
            inner = inner.parent
        return False

    def _stems_in(self, region: Region) -> set[str]:
        """The names that a region's own blocks and ops define."""
        if region not in self._stems:
            values: list[Value] = [a for block in region.blocks for a in block.arguments]
            values += [value for block in region.blocks for op in block for value in op.results]
            self._stems[region] = {value.name.partition("#")[0] for value in values}
        return self._stems[region]

    def _substitute(self, op: Op, old_operands: tuple[Value, ...]) -> bool:
        """Edit the operands' names in the op's own text, if that is all it takes."""
        if len(old_operands) != len(op.operands):
            return False
        names: dict[str, str] = {}
        changed, name_of = False, self.names.value
        for old, new in zip(old_operands, op.operands, strict=True):
            name = name_of(new)
            if old.type is not new.type or names.setdefault(old.name, name) != name:
                return False
            if name != old.name:
                changed = True
        if not changed:
            return True
        names = {old.removesuffix("#0"): new for old, new in names.items() if old != new}
        braces = sorted((r.start, r.end) for r in op.regions if r.start < r.end)
        bounds = [op.start, *[at for pair in braces for at in pair], op.end]
        if op.regions and any(a.name in names for a in _entry_arguments(op)):
            return False
        bounds[0] = _OP_NAME.match(self._text, op.start).start(2)  # type: ignore[union-attr]
        if self._text[bounds[0] - 1 : bounds[0]] == '"':
            bounds[0] -= 1  # the quote before a generic op's name
        for start, end in zip(bounds[::2], bounds[1::2], strict=True):
            for token in _VALUE_OR_OTHER.finditer(self._text, start, end):
                if token[1] and (name := names.get(use_name(token), "")):
                    self._edits.append((token.start(), _SUBSTITUTE, token.end(), name))
        return True

    def _replacements(self, start: int, end: int) -> list[tuple[int, int, str]]:
        """What the edits that begin between two offsets do to the source."""
        edits, cursor = self._edits, start
        replacements = []
        edits = edits[bisect_left(edits, (start,)) : bisect_left(edits, (end,))]
        for at, kind, until, subject in edits:
            if at < cursor:
                continue  # inside something erased or printed afresh
            if kind == _ERASE:
                at, until = self._with_own_line(at, until, cursor)
            text = subject if isinstance(subject, str) else self._print_at(subject, kind)
            if at == until and kind == _INSERT:
                text += self.line_end + self._indentation(at)[0]
            replacements.append((at, until, text))
            cursor = until
        return replacements

    def _indentation(self, at: int) -> tuple[str, bool]:
        """The indentation of the line that holds an offset, and whether only that precedes it."""
        earliest = max(0, at - _LONGEST_INDENT)
        before = self._text[self._text.rfind("\n", earliest, at) + 1 or earliest : at]
        before = before.removeprefix("\ufeff")
        rest = before.lstrip(" \t")
        return before[: len(before) - len(rest)], not rest

    def _with_own_line(self, start: int, end: int, cursor: int) -> tuple[int, int]:
        """What goes with an erased op: its line, or else the space after it. Comments stay."""
        indent, starts_line = self._indentation(start)
        rest = _REST_OF_LINE.match(self._text, end)
        assert rest is not None
        if rest[1] is None:
            return start, rest.end()
        if starts_line and start - len(indent) >= cursor:
            return start - len(indent), rest.end()
        return start, end

    def _print_at(self, op: Op, kind: int) -> str:
        self.position = op.start
        if op.signature.info is None and not op.regions and not self._extra_forms:
            return self._plain_line(op) or self.op_in_form(op, None)
        self.indent = self._indentation(op.start)[0]
        self.step = "\t" if "\t" in self.indent else "  "
        self.custom = self._is_custom_at(op)
        form = self.form(op) if self.custom else None
        self._has_renamed |= bool(op.regions)  # a form may give its arguments one name
        # Regions keep their text only if the op keeps its form, which may spell their arguments.
        keeps_regions = kind == _RESPELL and self._is_generic(op.start) == (form is None)
        self._respelled = op if keeps_regions else None
        return self.op_in_form(op, form)

    def _plain_line(self, op: Op) -> str | None:
        """The usual new op, quickly: one result, all values named, and no more than that."""
        if len(op.results) != 1 or op.location or op.successors or self._has_renamed:
            return None
        result, names, types = op.results[0].name, [], []
        for value in op.operands:
            if not value.name:
                return None
            names.append(value.name)
            types.append(value.type)
        if not result:
            return None
        known = self._plain_texts.get(op.signature)
        if known is None or known[2] != types or self._aliases:
            known = self._plain_texts[op.signature] = (*self.generic_texts(op), types)
        return f"{result} = {known[0]}({', '.join(names)}){known[1]}"

    def region(
        self, region: Region, entry_label: bool = True, terminator: str | None = None
    ) -> str:
        has_text = region.op is self._respelled and region.start < region.end
        # A written label may name the arguments that the form has now spelled before the region.
        named_twice = not entry_label and any(b.label and b.arguments for b in region.blocks[:1])
        if not has_text or named_twice or self._probing:
            return super().region(region, entry_label, terminator)
        state = self.indent, self.step, self.position, self.custom, self._respelled
        span = region.start, region.end
        text = str(Spliced(self._text, *span, self._replacements(*span)))
        self.indent, self.step, self.position, self.custom, self._respelled = state
        return text

    def _is_generic(self, start: int) -> bool:
        return bool(_OP_NAME.match(self._text, start)[1])  # type: ignore[index]

    def _is_custom_at(self, op: Op) -> bool:
        """Follow the op written here, unless that had no choice; then follow the ops around."""
        written = _OP_NAME.match(self._text, op.start)
        assert written is not None
        if not written[1] or op.origin == WRITTEN or self.module.dialects.op(written[2]):
            return not written[1]
        parent = op.parent
        if parent not in self._custom_in:
            around = [parent, *islice(op.block or (), _NEIGHBOURS)] if parent else []
            self._custom_in[parent] = any(
                other.origin == WRITTEN and not self._is_generic(other.start) for other in around
            )
        return self._custom_in[parent]

    def location(self, location: tuple[str, ...]) -> str:
        """MLIR allows an alias ahead of its definition only as a whole location, so define one."""
        if not location:
            return ""
        text = super().location(location)
        positions = self.alias_positions
        if len(location) == 1 or all(positions.get(part, -1) < self.position for part in location):
            return text
        fused = text.lstrip()
        if fused not in self._new_locations:
            name = f"#fused{len(self._new_locations)}"
            while name in positions:
                name += "_"
            self._new_locations[fused] = name
        return f" loc({self._new_locations[fused]})"


def _entry_arguments(op: Op) -> list[Value]:
    return [argument for r in op.regions if r.blocks for argument in r.blocks[0].arguments]
