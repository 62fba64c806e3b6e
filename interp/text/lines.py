"""A fast path for ordinary ops, over the full parser.

Real IR repeats itself. An op whose line differs from an earlier one only in its values is read with
one regex match. The full parser reads the first such line and teaches the fast loop what it means,
so the loop knows no syntax. Whatever is unusual, errors too, is left to the full parser.
"""

import re
from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import NamedTuple

from interp.ir.core import Block, Op, Registry, Signature, Value
from interp.ir.types import Type
from interp.support.diagnostics import Source
from interp.syntax.scanner import SPACE, SUFFIX_ID
from interp.text.forms import Form
from interp.text.phrases import PhraseParser

NEXT_OP = r'(?=%[\w$.\-]++(?: =|:[0-9])|["}^]|\w++\.|return\b)'
"""What can only begin an op or end a block, and so does not continue the op before it."""

# An op on one line, as: result, text before the operands, operands, text after them. The lookahead
# makes sure that the next line does not continue it. The bounds keep a one-line file linear. The
# first pattern takes only the commonest of the second one's lines, in half the time.
_USE = r"%[0-9A-Za-z_$.#\-]++"
_match_common_line = re.compile(
    r"(%[0-9]++|%[a-z][0-9A-Za-z_$.\-]*+)"
    r'( = (?:"[^"]*+"\(|[\t -$&-~]{1,2000}+))'
    rf'((?<="\()[^)]*+|{_USE}(?:, {_USE})*+|)'
    r'(.{0,2000}+)\n *+(?=[%"}])'
).match
_match_line = re.compile(
    rf"(?![}}^:])(%{SUFFIX_ID}(?= = |:[0-9]))?+([^%\n]{{1,2000}}+)"
    rf"((?:%[\w$.#\-]++(?:, (?=%))?+)*+)(.{{0,2000}}+)\n{SPACE}{NEXT_OP}",
    re.ASCII,
).match
_split_values = re.compile(rf"(%{SUFFIX_ID}(?:#[0-9]++)?+)").split
_match_location = re.compile(r"(#[\w$\-]++)\)\r?", re.ASCII).fullmatch
_match_generic_head = re.compile(r'( = )?"([\w$.]++)"\(', re.ASCII).fullmatch
_match_result_number = re.compile(f"{SPACE}#").match


# What stands for the parts that are cut out of a line. No line has a newline of its own.
CUT_VALUE = "\n%"
CUT_LOCATION = "\n"


class Ending(NamedTuple):
    """Only on the template of a line that has any of these."""

    trailing: int  # how many characters of the line follow the op
    location: tuple[str, ...]
    is_terminator: bool
    complete: Callable[[Op, str], None] | None  # adds several results of that name, or a body


# What a line's text says. It is a plain tuple, as the hot loop unpacks that faster than a record.
Template = tuple[
    Signature,
    tuple[Type, ...],  # the operands' types
    Type | None,  # the second operand's type, if there are exactly two
    Type | None,  # the type of the one result, if there is one
    Ending | None,
]
Templates = dict[str, dict[str, Template]]  # by the text before the operands, then after them
_MOST_NAMES = 4096  # worth sharing: any more come from one large function
_PLAIN_ENDING = Ending(0, (), False, None)
_NO_TEMPLATES: dict[str, Template] = {}
_TYPE = attrgetter("type")


class LineReader(PhraseParser):
    def __init__(self, source: Source, dialects: Registry, forms: Mapping[str, Form] | None):
        super().__init__(source, dialects, forms)
        # By default dialect, as that decides what a bare name such as `call` means.
        self._templates: dict[str, Templates] = {}
        self._names: dict[str, str] = {}  # each function has the same ones: keep one copy
        # Generic lines of ops that no table knows, by their text after the operands.
        self._unknown: dict[str, Template] = {}
        self._merging: set[str] = set()  # ops whose forms may read a repeated value as one operand

    def _top_level_op(self, block: Block) -> None:
        self.block_body(block, stop=("#", "!", "{-#"))

    def block_body(self, block: Block, stop: tuple[str, ...] = ("}", "^")) -> None:
        templates = self._templates.setdefault(self.default_dialect, {})
        text = self.text
        while not text.startswith(stop, self.pos) and self.pos < len(text):
            line = self._known_lines(block, templates)
            if text.startswith(stop, self.pos):
                return
            self._other_op(block, line, templates)

    def _other_op(self, block: Block, line: re.Match[str] | None, templates: Templates) -> None:
        """Read an op whose line is not known."""
        op = self.operation()
        block.append(op)
        if line is not None:
            self._learn(op, line, templates)

    def _known_lines(self, block: Block, templates: Templates) -> re.Match[str] | None:
        """Read ops while their lines are known; return the match of the line that is not.

        This is the hot loop of reading. It builds objects in place: calls would double its time.
        """
        text, pos, last, values = self.text, self.pos, self.last, self.values
        pending = self.scope.pending_values or None
        previous = before_first = block.last or Op()
        shared_name = self._names.setdefault if len(self._names) < _MOST_NAMES else self._names.get
        with_head = templates.get
        operands: tuple[Value, ...]
        while line := _match_common_line(text, pos) or _match_line(text, pos):
            name, head, names, tail = line.groups()
            template = with_head(head, _NO_TEMPLATES).get(tail)
            if template is None:
                if "%" in tail or " loc(" in (tail or head):
                    template, names = self._with_cuts(head, names, tail, templates)
                else:
                    template = self._derived(head, names, tail, templates)
                if template is None:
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
                elif not (types or names):
                    operands = ()
                else:
                    operands = tuple(map(values.__getitem__, names.split(", ")))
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
            op.length = line.end(4) - pos
            op.block = block
            op.prev = previous
            previous.next = previous = op
            if ending is not None:
                self._end(op, name, ending)
            pos = line.end()
        if previous is not before_first:
            _close_list(block, before_first, previous)
            last = previous.start + previous.length
        self.last, self.pos = last, pos
        return line

    def _end(self, op: Op, name: str, ending: Ending) -> None:
        """`op` has the length of its whole line so far."""
        trailing, location, is_terminator, complete = ending
        if location:
            end = self.text.rindex(")", op.start, op.start + op.length)
            op.location = location
            op.length = end + 1 - op.start
            self.location_aliases.setdefault(location[0], end - len(location[0]))
        else:
            op.length -= trailing
        if complete is not None:
            complete(op, name)
        if is_terminator:
            self._in_context.append(op)

    def _with_cuts(
        self, head: str, names: str, tail: str, templates: Templates
    ) -> tuple[Template | None, str]:
        """The template of a line with a location or with scattered values, and all its values."""
        head, names, tail, location = cut_line(head, names, tail)
        template = templates.get(head, _NO_TEMPLATES).get(tail)
        template = template or self._derived(head, names, tail, templates)
        if template is None or (template[0].name in self._merging and self._repeats(names)):
            return None, names
        if not location:
            return template, names
        _, _, is_terminator, complete = template[4] or _PLAIN_ENDING
        return (*template[:4], Ending(0, location, is_terminator, complete)), names

    def _repeats(self, names: str) -> bool:
        values = [*map(self.values.get, names.split(", "))]
        return len({*values}) < len(values)

    def _derived(self, head: str, names: str, tail: str, templates: Templates) -> Template | None:
        """A template for a new line, made from that of another."""
        other = self._unknown.get(tail)
        template = other and self._with_other_name(other, head)
        if template is not None:
            self._keep(head, tail, template, templates)
        return template

    def _with_other_name(self, other: Template, head: str) -> Template | None:
        """`other` is of a generic op that no table knows; so must this one be."""
        found = _match_generic_head(head)
        if found is None:
            return None
        old, name = other[0], found[2]
        if bool(found[1]) != bool(old.result_types) or self.dialects.op(name) is not None:
            return None
        new = self.dialects.signature(name, old.properties, old.discardable, old.result_types)
        return (new, *other[1:])

    def _keep(self, head: str, tail: str, template: Template, templates: Templates) -> None:
        templates.setdefault(head, {})[tail] = template

    def _learn(self, op: Op, line: re.Match[str], templates: Templates) -> None:
        name, head, names, tail = line.groups()
        if op.regions or op.successors or len(op.results) != (name is not None):
            return
        if self.pos != line.end() or "%" in tail or op in self.open_ended[-1:]:
            return
        spelled = names.split(", ") if names else []
        if spelled != [operand.name for operand in op.operands] or self._lacks_places(op):
            return
        if _match_result_number(tail):
            return  # as in `%x #0`; another line's last value may have a number already
        is_generic = head.startswith(('"', ' = "'))
        if not is_generic and len(set(spelled)) < len(spelled):
            return  # a repeated value could hide that the form reorders its operands
        trailing = line.end(4) - op.end
        if op.location:
            head, _, tail, location = cut_line(head, names, tail)
            if location != op.location or trailing > 1:
                return
        types = tuple([operand.type for operand in op.operands])
        result_type = op.results[0].type if name else None
        is_terminator = op.has_trait("Terminator")
        if is_terminator and name:
            return  # it might take in a value on the next line, which the first pattern allows
        ending = Ending(trailing, (), is_terminator, None) if trailing or is_terminator else None
        template = op.signature, types, types[1] if len(types) == 2 else None, result_type, ending
        self._keep(head, tail, template, templates)
        if is_unknown_generic(op.signature, head, tail):
            self._unknown[tail] = template

    def _lacks_places(self, op: Op) -> bool:
        """Whether the printer may not just edit its operands' names, as it does on known lines."""
        return self.operand_places.get(op.start) == ()


def _close_list(block: Block, before_first: Op, last: Op) -> None:
    """Ops have been linked on to `before_first`: the block's last op, or a blank if it had none."""
    if block.last is None:
        block.first = before_first.next
        assert block.first is not None
        block.first.prev = None
    block.last = last
    last.next = None


def is_unknown_generic(signature: Signature, head: str, tail: str) -> bool:
    """Whether a line would mean the same with the name of any other op that no table knows."""
    return signature.info is None and bool(tail and _match_generic_head(head))


def cut_line(head: str, names: str, tail: str) -> tuple[str, str, str, tuple[str, ...]]:
    """Move the values in the tail to the names, and split off a final `loc(#alias)`."""
    if "%" in tail:
        parts = _split_values(tail)
        names = ", ".join([names, *parts[1::2]])
        tail = CUT_VALUE.join(parts[::2])
    before, cut, after = (tail or head).rpartition(" loc(")
    found = _match_location(after) if cut else None
    if found is None:
        return head, names, tail, ()
    if tail:
        return head, names, before + CUT_LOCATION, (found[1],)
    return before + CUT_LOCATION, names, tail, (found[1],)
