"""Reading a file of IR: a fast path for ordinary ops, over the full parser.

Real IR repeats itself. An op whose line differs from an earlier one only in its values is read with
one regex match. The full parser reads the first such line and teaches the fast loop what it means,
so the loop knows no syntax. Whatever is unusual, errors too, is left to the full parser.
"""

import re
from collections.abc import Mapping
from operator import attrgetter
from typing import NamedTuple

from interp.ir.core import Block, Module, Op, Registry, Signature, Value
from interp.ir.interning import before_reading
from interp.ir.types import Type
from interp.support.diagnostics import PdlError, Source
from interp.support.limits import headroom
from interp.syntax.scanner import SPACE, SUFFIX_ID
from interp.tables.registry import Dialects
from interp.text.file_parser import FileParser
from interp.text.forms import Form
from interp.text.phrases import PhraseParser

# An op on one line, as: result, text before the operands, operands, text after them. The lookahead
# makes sure that the next line does not continue it. The bounds keep a one-line file linear. The
# first pattern takes only the commonest of the second one's lines, in half the time.
_match_generic_line = re.compile(
    r'(%[0-9]++)( = "[^"]*+"\()(%[^)]*+)(.{0,2000}+)\n *+(?=[%"}])'
).match
_match_line = re.compile(
    rf"(%{SUFFIX_ID}(?= = ))?+([^%\n]{{1,2000}}+)((?:%[\w$.#\-]++(?:, (?=%))?+)*+)(.{{0,2000}}+)\n"
    rf'{SPACE}(?=%[\w$.\-]++(?: =|:[0-9])|["}}^]|\w++\.|return\b)',
    re.ASCII,
).match
_match_location = re.compile(r"(#[\w$\-]++)\)\r?", re.ASCII).fullmatch
_match_generic_head = re.compile(r'( = )?"([\w$.]++)"\(', re.ASCII).fullmatch
_match_result_number = re.compile(f"{SPACE}#").match


class _Ending(NamedTuple):
    """Only on the template of a line that needs `_finish`."""

    trailing: int  # how many characters of the line follow the op
    location: tuple[str, ...]


# What a line's text says. It is a plain tuple, as the hot loop unpacks that faster than a record.
_Template = tuple[
    Signature,
    tuple[Type, ...],  # the operands' types
    Type | None,  # the second operand's type, if there are exactly two
    Type | None,  # the type of the one result, if there is one
    _Ending | None,
]
_Templates = dict[str, dict[str, _Template]]  # by the text before the operands, then after them
_NO_TEMPLATES: dict[str, _Template] = {}
_TYPE = attrgetter("type")


def read_module(
    source: Source,
    dialects: Registry | None = None,
    forms: Mapping[str, Form] | None = None,
    fast: bool = True,
) -> Module:
    """Read and check a file. `forms` adds custom forms; `fast` changes nothing but the time."""
    before_reading(len(source.text))
    with headroom:
        parser = _FastReader if fast else FileParser
        return parser(source, dialects or Dialects(), forms).module()


class _FastReader(PhraseParser):
    def __init__(self, source: Source, dialects: Registry, forms: Mapping[str, Form] | None):
        super().__init__(source, dialects, forms)
        # By default dialect, as that decides what a bare name such as `call` means.
        self._templates: dict[str, _Templates] = {}
        self._names: dict[str, str] = {}  # each function has the same ones: keep one copy
        # Generic lines by their text around the attribute dictionary.
        self._by_outer_text: dict[tuple[str, str, str], _Template] = {}
        # Generic lines of ops that no table knows, by their text after the operands.
        self._unknown: dict[str, _Template] = {}

    def _top_level_op(self, block: Block) -> None:
        self.block_body(block, stop=("#", "!", "{-#"))

    def block_body(self, block: Block, stop: tuple[str, ...] = ("}", "^")) -> None:
        templates = self._templates.setdefault(self.default_dialect, {})
        text = self.text
        while not text.startswith(stop, self.pos) and self.pos < len(text):
            line = self._known_lines(block, templates)
            if text.startswith(stop, self.pos):
                return
            op = self.operation()
            block.append(op)
            if line is not None and not op.regions:
                self._learn(op, line, templates)

    def _known_lines(self, block: Block, templates: _Templates) -> re.Match[str] | None:
        """Read ops while their lines are known; return the match of the line that is not.

        This is the hot loop of reading. It builds objects in place: calls would double its time.
        """
        text, pos, last, values = self.text, self.pos, self.last, self.values
        pending = self.scope.pending_values or None
        previous = before_first = block.last or Op()
        shared_name, with_head = self._names.setdefault, templates.get
        operands: tuple[Value, ...]
        while line := _match_generic_line(text, pos) or _match_line(text, pos):
            name, head, names, tail = line.groups()
            template = with_head(head, _NO_TEMPLATES).get(tail)
            if template is None and (template := self._similar(line, templates)) is None:
                break
            if name in values or (pending is not None and name in pending):
                break
            signature, types, second_type, result_type, ending = template
            op = Op()
            try:
                if second_type is not None:
                    left, _, right = names.partition(", ")
                    first, second = values[left], values[right]
                    if first.type is not types[0] or second.type is not second_type:
                        break
                    operands = first, second
                    first.uses.append(op)
                    second.uses.append(op)
                elif len(types) == 1:
                    first = values[names]
                    if first.type is not types[0]:
                        break
                    operands = (first,)
                    first.uses.append(op)
                else:
                    operands = tuple(map(values.__getitem__, names.split(", "))) if names else ()
                    if tuple(map(_TYPE, operands)) != types:
                        break
                    for operand in operands:
                        operand.uses.append(op)
            except KeyError:
                break
            if result_type is None:
                op.results = ()
            else:
                result = values[name] = Value()
                result.type = result_type
                result.op = op
                result.index = 0
                result.name = shared_name(name, name)
                result.uses = []
                op.results = (result,)
            op.signature = signature
            op.operands = operands
            op.regions = op.successors = op.location = ()
            op.origin = op.rank = 0  # WRITTEN, and first at its start
            op.start = pos
            op.end = line.end(4)
            op.block = block
            op.prev = previous
            previous.next = previous = op
            if ending is not None:
                self._finish(op, *ending)
            pos = line.end()
        if previous is not before_first:
            if block.last is None:
                block.first = before_first.next
                assert block.first is not None
                block.first.prev = None
            block.last = previous
            previous.next = None
            last = previous.end
        self.last, self.pos = last, pos
        return line

    def _finish(self, op: Op, trailing: int, location: tuple[str, ...]) -> None:
        op.end -= trailing
        if location:
            op.location, op.end = location, self.text.rindex(")", op.start, op.end + trailing) + 1
            self.location_aliases.setdefault(location[0], op.end - len(location[0]) - 1)
        if op.has_trait("Terminator"):
            self._in_context.append(op)

    def _similar(self, line: re.Match[str], templates: _Templates) -> _Template | None:
        """A template for a line that is known but for its location, its name or its attributes."""
        _, head, names, tail = line.groups()
        if head[0] in "}^" or tail.endswith("{"):
            return None  # the edge of a region or a block
        location: tuple[str, ...] = ()
        if " loc(" in (tail or head):
            head, tail, location = _without_location(head, names, tail)
        template = templates.get(head, _NO_TEMPLATES).get(tail)
        if template is None:
            template = self._with_other_name(head, tail) or self._with_other_attributes(
                line, head, tail
            )
            if template is None:
                return None
            templates.setdefault(head, {})[tail] = template
        return (*template[:4], _Ending(0, location)) if location else template

    def _with_other_name(self, head: str, tail: str) -> _Template | None:
        other = self._unknown.get(tail)
        if other is None or (found := _match_generic_head(head)) is None:
            return None
        old, name = other[0], found[2]
        if bool(found[1]) != bool(old.result_types) or self.dialects.op(name) is not None:
            return None
        new = self.dialects.signature(name, old.properties, old.discardable, old.result_types)
        return (new, *other[1:])

    def _with_other_attributes(self, line: re.Match[str], head: str, tail: str) -> _Template | None:
        before, attributes, after = _around_attributes(tail)
        other = self._by_outer_text.get((head, before, after))
        if other is None:
            return None
        self.pos = start = line.start(4) + len(before)
        depth = self.depth
        try:
            dictionary = self._dictionary()  # not worth remembering: the line will be
        except PdlError:
            self.depth = depth
            return None
        old = other[0]
        new = self.dialects.signature(old.name, old.properties, dictionary, old.result_types)
        if self.last != start + len(attributes) or new.properties is not old.properties:
            return None
        return (new, *other[1:])

    def _learn(self, op: Op, line: re.Match[str], templates: _Templates) -> None:
        name, head, names, tail = line.groups()
        if op.successors or len(op.results) != (name is not None) or op in self.open_ended[-1:]:
            return
        if self.pos != line.end() or "%" in tail:
            return
        spelled = names.split(", ") if names else []
        if spelled != [operand.name for operand in op.operands]:
            return
        if _match_result_number(tail):
            return  # as in `%x #0`; another line's last value may have a number already
        is_generic = head.startswith(('"', ' = "'))
        if not is_generic and len(set(spelled)) < len(spelled):
            return  # a repeated value could hide that the form reorders its operands
        trailing = line.end(4) - op.end
        if op.location:
            head, tail, location = _without_location(head, names, tail)
            if location != op.location or trailing > 1:
                return
        types = tuple([operand.type for operand in op.operands])
        result_type = op.results[0].type if name else None
        ending = _Ending(trailing, ()) if trailing or op.has_trait("Terminator") else None
        template = op.signature, types, types[1] if len(types) == 2 else None, result_type, ending
        templates.setdefault(head, {})[tail] = template
        if names and op.signature.info is None and _match_generic_head(head):
            self._unknown[tail] = template
        before, attributes, after = _around_attributes(tail)
        span = line.start(4) + len(before), line.start(4) + len(before) + len(attributes)
        if is_generic and self.attributes_read == (*span, op.signature.discardable):
            self._by_outer_text[head, before, after] = template


def _without_location(head: str, names: str, tail: str) -> tuple[str, str, tuple[str, ...]]:
    """Split off a final `loc(#alias)`, as nearly every op has its own. A newline marks the cut."""
    before, cut, after = (tail if names else head).rpartition(" loc(")
    found = _match_location(after) if cut else None
    if found is None:
        return head, tail, ()
    return (head, before + "\n", (found[1],)) if names else (before + "\n", tail, (found[1],))


def _around_attributes(tail: str) -> tuple[str, str, str]:
    """A guess at where a generic op's attribute dictionary is, which `_learn` confirms."""
    start, end = tail.find(" {") + 1, tail.rfind("} :") + 1
    return tail[:start], tail[start:end], tail[end:]
