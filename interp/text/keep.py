"""Printing a changed module as edits to its source, so that all else comes back byte for byte."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from itertools import islice
from operator import attrgetter, itemgetter

from interp.ir.core import CREATED, IMPLIED, WRITTEN, Block, Module, Op, Region, Signature, Value
from interp.support.spliced import Spliced
from interp.syntax.scanner import COMMENT, SPACE
from interp.text.forms import Form
from interp.text.names import Scopes
from interp.text.parser import VALUE
from interp.text.printer import Printer, must_be_spelled

# Many runs need none of these, so they are left to `re` to compile.
_OP_NAME = rf'(?:%(?:[^=/]|{COMMENT})*+={SPACE})?(")?([\w.$]*)'
_REST_OF_LINE = r"[ \t]*+(\r?\n|\Z)?"
_NAME_GOES_ON = rf"([A-Za-z0-9_$.\-])|{SPACE}#"
_LONGEST_INDENT = 4096
_NEIGHBOURS = 20  # ops of a block that are asked for its style

# The kinds of edit, in the order in which those at one place are made.
_TEXT, _INSERT, _ERASE, _REPRINT, _RESPELL, _SUBSTITUTE = range(6)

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
        self._new_locations: dict[str, str] = {}
        self._custom_in: dict[Op | None, bool] = {}
        self._fresh_blocks: dict[Block | None, bool] = {None: False}
        self._scopes = Scopes()

    def edited(self) -> str | Spliced:
        root, edits = self.module.root, self._edits
        created, changes, renamed = self._survey()
        respelled = self._rename(renamed, changes)
        respelled.update(self._close_open_ends(changes))
        if root.origin == IMPLIED and (root in changes or not self._spell_root_if_needed()):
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
        spliced = self._spliced(0, len(self._text), edits)
        if self._new_locations:
            lines = [f"{name} = {loc}" for loc, name in self._new_locations.items()]
            gap = "" if self._text.endswith("\n") else self.line_end
            spliced.append(gap + self.line_end.join([*lines, ""]))
        return spliced

    def _survey(self) -> tuple[list[Op], _Changes, dict[Value, None]]:
        """The new ops, the changed ones, and the newly used values that need a new name: those
        that have none, or one that means another value at the use.

        This is one pass, as most of the time goes to fetching each op from memory.
        """
        created: list[Op] = []
        changes: _Changes = {}
        renamed: dict[Value, None] = {}
        nameless: list[Value] = []
        fresh_blocks = self._fresh_blocks
        for op, old in self.module.modified.items():
            block, operands = op.block, op.operands
            if block is None:
                if op is self.module.root:
                    changes[op] = old
                continue
            if op.origin != CREATED:
                changes[op] = old
            else:
                if fresh_blocks.get(block) is False or not self._is_in_created_op(block):
                    created.append(op)
                    for result in op.results:
                        if not result.name:  # it may have lost its name by being moved
                            nameless.append(result)
                if op.regions:
                    operands = tuple([value for inner in op.walk() for value in inner.operands])
            for value in operands:
                source = value.op
                if not value.name:
                    if source is not None and source.origin == WRITTEN:
                        renamed[value] = None
                elif source is None:
                    if value.block is not block and self._is_hidden(value, op):
                        renamed[value] = None
                elif source.start + source.length > op.start and self._is_hidden(value, op):
                    renamed[value] = None
        for value in nameless:
            _add_users(value, changes)
        return created, changes, renamed

    def _is_in_created_op(self, block: Block | None) -> bool:
        found = self._fresh_blocks.get(block)
        if found is None:
            owner = block.region.op if block else None
            found = self._fresh_blocks[block] = owner is not None and (
                owner.origin == CREATED or self._is_in_created_op(owner.block)
            )
        return found

    def _spell_root_if_needed(self) -> bool:
        """Put the implied module around a lone module, which would else be taken for the root.

        Says whether edits are enough for that.
        """
        root = self.module.root
        lone = root.regions[0].blocks[0].first
        if not must_be_spelled(root):
            return True
        if lone is None or lone.origin != WRITTEN:
            return False
        is_generic = self._is_generic(lone.start)
        head, tail = (f'"{root.name}"() ({{', "}) : () -> ()") if is_generic else ("module {", "}")
        self._edits.append((lone.start, _TEXT, lone.start, head + self.line_end))
        self._edits.append((lone.end, _TEXT, lone.end, self.line_end + tail))
        return True

    def _close_open_ends(self, changes: _Changes) -> list[Op]:
        """The ops to respell, as their text might take in the start of what now follows them."""
        found = []
        for op in self.module.open_ended:
            following = op.next
            if following is None or following.origin == IMPLIED:
                continue
            was_next = re.compile(SPACE).fullmatch(self._text, op.end, following.start)
            if not was_next or following.origin == CREATED or following in changes:
                changes.setdefault(op, (op.signature, op.operands))
                found.append(op)
        return found

    def _label_if_empty(self, block: Block) -> None:
        """In generic form an empty block needs a label, or it reads back as no block at all."""
        region, owner = block.region, block.region.op
        if block.first or block.label or owner is None or region.start == region.end:
            return
        if self._is_generic(owner.start) and region.blocks[:1] == [block]:
            at, indent = region.start + 1, self._indentation(owner.start)[0]
            label = f"{self.line_end}{indent}{self.successor(block)}:"
            self._edits.append((at, _TEXT, at, label))

    def _rename(self, renamed: Iterable[Value], changes: _Changes) -> set[Op]:
        """Adds to `changes` the ops that this touches, and returns those whose results it names."""
        respelled = set()
        for value in renamed:
            source = value.op
            group = [value] if source is None else source.results
            self.names.rename(group)
            for member in group:
                _add_users(member, changes)
            if source is not None:
                changes.setdefault(source, (source.signature, source.operands))
                respelled.add(source)
            elif value.block is not None and value.block.region.op is not None:
                changes[value.block.region.op] = None
        for op in [op for op in changes if op.origin == IMPLIED and op.parent is not None]:
            del changes[op]
            while op.origin == IMPLIED and op.parent is not None:
                op = op.parent
            changes[op] = None
        return respelled

    def _is_hidden(self, value: Value, user: Op) -> bool:
        """Whether a use ahead of the definition may be bound to a value of the same name.

        MLIR binds it to the next definition in the text, however deep in a region that is.
        """
        block = value.block
        if block is None:
            return False
        if value.op is None:
            if block is block.region.blocks[0]:
                return False
            if block.first is not None and block.first.start <= user.start:
                return False
        return value.name.partition("#")[0] in self._scopes.nested(block.region)

    def _substitute(self, op: Op, old_operands: tuple[Value, ...]) -> bool:
        """Edit the operands' names where the parser found them, if that is all it takes."""
        text, operands, at = self._text, op.operands, op.start
        places = self.module.operand_places.get(at)
        count = len(operands)
        if len(old_operands) != count or places == ():
            return False
        if count > 1 and _splits_a_value(old_operands, operands):
            return False
        if op.successors and not self._is_generic(at) and self.form(op) is None:
            return False  # a form may not take every name
        edits, given = self._edits, self.names.given
        before = len(edits)
        for index, old in enumerate(old_operands):
            new = operands[index]
            if old.type is not new.type:
                del edits[before:]
                return False
            at = places[index] if places else text.index("%", at + 1)
            name, old_name = given.get(new) or new.name or self.names.value(new), old.name
            if name != old_name:
                end = at + len(old_name)
                if text[at:end] != old_name or text[end : end + 1] not in (")", ","):
                    end = VALUE.match(text, at).end()  # type: ignore[union-attr]
                    name += _separator(name, text, end)
                edits.append((at, _SUBSTITUTE, end, name))
        return True

    def _spliced(self, start: int, end: int, edits: list[_Edit]) -> Spliced:
        """The source between two offsets, with its edits made."""
        source, cursor = self._text, start
        kept: list[int] = []
        texts = []
        for at, kind, until, subject in edits:
            if at < cursor:
                continue  # inside something erased or printed afresh
            if not isinstance(subject, str):
                text = self._print_at(subject, kind)
                if at == until and kind == _INSERT:
                    text += self.line_end + self._indentation(at)[0]
                elif source[until : until + 1] not in "\n\r \t/}":
                    text += " "
                if at and source[at - 1] != " ":
                    text = self._kept_apart(at, until, text)
            elif kind == _SUBSTITUTE:
                text = subject
            elif kind == _TEXT:
                text = self._kept_apart(at, until, subject)
            else:
                line = source.rfind("\n", cursor and cursor - 1, at) + 1
                if line and source[until : until + 1] == "\n" and source[line:at].isspace():
                    at, until, text = line, until + 1, ""  # the usual case of what follows
                else:
                    at, until = self._with_own_line(at, until, cursor)
                    text = self._kept_apart(at, until, "")
            kept.append(cursor)
            kept.append(at)
            texts.append(text)
            cursor = until
        kept += cursor, end
        texts.append("")
        return Spliced(source, kept, texts)

    def _kept_apart(self, at: int, until: int, text: str) -> str:
        """Ops may stand without space between them, which other text would need."""
        following = text[:1] or self._text[until : until + 1]
        if at and self._text[at - 1] not in " \n\t\r{\ufeff" and not following.isspace():
            return " " + text
        return text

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
        rest = re.compile(_REST_OF_LINE).match(self._text, end)
        assert rest is not None
        if rest[1] is None:
            return start, rest.end()
        if starts_line and start - len(indent) >= cursor:
            return start - len(indent), rest.end()
        return start, end

    def _print_at(self, op: Op, kind: int) -> str:
        self.position = op.start
        is_plain = not (op.regions or op.successors)
        if is_plain and op.signature.info is None and not self._extra_forms:
            return self.plain_op(op, False)
        self.indent = self._indentation(op.start)[0]
        self.step = "\t" if "\t" in self.indent else "  "
        self.custom = self._is_custom_at(op)
        if is_plain:
            return self.plain_op(op, self.custom)
        form = self.form(op) if self.custom else None
        # Regions keep their text only if the op keeps its form, which may spell their arguments.
        keeps_regions = kind == _RESPELL and self._is_generic(op.start) == (form is None)
        self._respelled = op if keeps_regions else None
        if not keeps_regions:  # they may have come from elsewhere
            for region in op.regions:
                self.names.resolve_clashes(region, self._scopes.around(op))
        return self.op_in_form(op, form)

    def region(
        self, region: Region, entry_label: bool = True, terminator: str | None = None
    ) -> str:
        has_text = region.op is self._respelled and region.start < region.end
        # A written label may name the arguments that the form has now spelled before the region.
        named_twice = not entry_label and any(b.label and b.arguments for b in region.blocks[:1])
        if not has_text or named_twice or self._probing:
            return super().region(region, entry_label, terminator)
        state = self.indent, self.step, self.position, self.custom, self._respelled
        first, last = (bisect_left(self._edits, (at,)) for at in (region.start, region.end))
        text = str(self._spliced(region.start, region.end, self._edits[first:last]))
        self.indent, self.step, self.position, self.custom, self._respelled = state
        return text

    def _is_generic(self, start: int) -> bool:
        return bool(self._match_name(self._text, start)[1])  # type: ignore[index]

    @cached_property
    def _match_name(self) -> Callable[[str, int], re.Match[str] | None]:
        return re.compile(_OP_NAME).match

    def _is_custom_at(self, op: Op) -> bool:
        """Follow the op written here, unless that had no choice; then follow the ops around."""
        written = self._match_name(self._text, op.start)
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


def _add_users(value: Value, changes: _Changes) -> None:
    for user in value.uses:
        if user.origin != CREATED:
            changes.setdefault(user, (user.signature, user.operands))


def _splits_a_value(old: tuple[Value, ...], new: tuple[Value, ...]) -> bool:
    """Whether operands that were one value now differ. Which had which place is not known."""
    if len(old) == 2:
        return old[0] is old[1] and new[0] is not new[1]
    distinct = len({*old})
    return distinct < len(old) and distinct < len({*zip(old, new, strict=True)})


def _separator(name: str, text: str, end: int) -> str:
    """What keeps a new name from taking in the text after it, as letters or as a result number."""
    found = re.compile(_NAME_GOES_ON).match(text, end)
    if found is None:
        return ""
    if found[1]:
        return " "
    return "" if "#" in name else "#0"
