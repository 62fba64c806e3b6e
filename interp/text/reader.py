"""Reading a file of IR: aliases, resources, checks, and a fast path for ordinary ops."""

from __future__ import annotations

import re
from collections.abc import Mapping

from interp.diagnostics import Source, shorten
from interp.dialects import verify
from interp.dialects.registry import Dialects
from interp.ir.attributes import LocationAttr
from interp.ir.core import IMPLIED, Block, Module, Op, Signature, Value
from interp.ir.types import Type
from interp.limits import MAX_ALIAS_EXPANSION, MAX_NESTING, headroom
from interp.text.forms import Form
from interp.text.parser import Parser
from interp.text.scanner import SPACE, STRING, SUFFIX_ID

ALIAS = re.compile(rf"[#!]{SUFFIX_ID}")

# An op on one line, as: result, text before the operands, operands, text after them. The lookahead
# makes sure that the next line does not continue it. The bounds keep a one-line file linear.
_match_line = re.compile(
    rf"(?:(%{SUFFIX_ID}) = )?+([^%\n]{{1,2000}}+)((?:%[\w$.#\-]++(?:, (?=%))?+)*+)(.{{0,2000}}+)\n"
    rf'{SPACE}(?=%[\w$.\-]++(?: =|:[0-9])|["}}^]|\w++\.|return\b)',
    re.ASCII,
).match
_match_location = re.compile(r"(#[\w$\-]++)\)\r?", re.ASCII).fullmatch

# What a line's text says: the signature, the operand types, the one result's type, and how many
# characters of the line come after the op.
_Template = tuple[Signature, tuple[Type, ...], Type | None, int]


def read_module(
    source: Source,
    dialects: Dialects | None = None,
    forms: Mapping[str, Form] | None = None,
    fast: bool = True,
) -> Module:
    """Read and check a file. `forms` adds custom forms; `fast` changes nothing but the time."""
    with headroom:
        return (_FastReader if fast else _Reader)(source, dialects or Dialects(), forms).module()


class _Reader(Parser):
    def __init__(self, source: Source, dialects: Dialects, forms: Mapping[str, Form] | None):
        super().__init__(source, dialects, forms)
        self._weights: dict[str, tuple[int, int]] = {}  # of each alias: expanded size, and depth
        self._checked: set[object] = set()
        self._in_context: list[Op] = []

    def module(self) -> Module:
        region = self.scope.region
        block = region.add_block()
        sections = []
        while not self.at_end():
            start = self.pos
            if self.at(("#", "!")):
                self._alias_definition()
            elif self.at("{-#"):
                self._resources()
            else:
                self._top_level_op(block)
                continue
            sections.append((start, self.last))
        self.close_scope(self.scope, None)
        root = block.first
        if root is None or root is not block.last or root.name != "builtin.module":
            root = Op.build(self.dialects.signature("builtin.module"), (), [region], origin=IMPLIED)
        root.block = None
        self._check_whole()
        module = Module(self.source, self.dialects, root)
        module.aliases, module.sections = self.aliases, sections
        return module

    def _top_level_op(self, block: Block) -> None:
        block.append(self.operation())

    def operation(self) -> Op:
        op = super().operation()
        info = op.signature.info
        if info is not None:
            key = (
                op.signature,
                len(op.regions),
                len(op.successors),
                *[v.type for v in op.operands],
            )
            if key not in self._checked:
                if problem := verify.check_form(op) or verify.check_types(op):
                    raise self.error(problem, op.start)
                self._checked.add(key)
            if op.regions or "Terminator" in info.traits:
                self._in_context.append(op)
        return op

    def _check_whole(self) -> None:
        for alias, pos in self.location_aliases.items():
            if not isinstance(self.aliases.get(alias), LocationAttr):
                fault = "is not a location" if alias in self.aliases else "is not defined"
                raise self.error(f"the alias '{shorten(alias)}' {fault}", pos)
        for op in self._in_context:
            if problem := verify.check_context(op):
                raise self.error(problem, op.start)
        if self.forward_uses:
            from interp.ir.dominance import Dominance

            dominance = Dominance()
            for user, value, pos in self.forward_uses:
                if not dominance.reaches(value, user):
                    raise self.error(f"'{shorten(value.name)}' is used before it is defined", pos)

    def _alias_definition(self) -> None:
        start, name = self.pos, self.take(ALIAS)
        if name is None or "." in name:
            raise self.error("expected an alias's name, which has no '.'", start)
        if name in self.aliases:
            raise self.error(f"the alias '{shorten(name)}' is defined twice", start)
        self.expect("=")
        body, self.deepest = self.pos, 0
        value = self.type() if name[0] == "!" else self.attribute()
        size, depth = self._weights[name] = self._weigh(body, self.deepest)
        if not isinstance(value, LocationAttr):  # those are referred to, and never expanded
            self._check_weight(size, depth, start)
        self.aliases[name] = value

    def _weigh(self, start: int, own_depth: int) -> tuple[int, int]:
        """The size and depth that the text just read would have with its aliases expanded."""
        names = ALIAS.findall(self.text, start, self.last)
        weights = [self._weights[name] for name in names if name in self._weights]
        size = min(self.last - start + sum(size for size, _ in weights), 1 << 62)
        return size, max(own_depth, 1) + max((depth for _, depth in weights), default=0)

    def _check_weight(self, size: int, depth: int, pos: int) -> None:
        if depth > MAX_NESTING:
            raise self.error(f"with its aliases, nested more than {MAX_NESTING} levels deep", pos)
        if size > MAX_ALIAS_EXPANSION + len(self.text):
            raise self.error(f"its aliases expand to over {MAX_ALIAS_EXPANSION} characters", pos)

    def _resources(self) -> None:
        """`{-# dialect_resources: {...} #-}`, which is checked and then kept as text."""

        def entry() -> None:
            self.word_or_string("a resource's name")
            self.expect(":")
            if self.at("{"):
                self.descend()
                self.delimited("{}", entry)
                self.depth -= 1
            elif not self.take(re.compile(rf"{STRING}|true|false")):
                raise self.expected("a resource: a string, 'true' or 'false'")

        self.expect("{-#")
        if not self.at("#-}"):
            self.separated(entry)
        self.expect("#-}")


class _FastReader(_Reader):
    """Reads an op whose line differs from an earlier one only in its values with one regex match.

    The full parser reads the first such line and teaches this loop what it means, so the loop
    knows no syntax. Whatever is in any way unusual, errors too, is left to the full parser.
    """

    def __init__(self, source: Source, dialects: Dialects, forms: Mapping[str, Form] | None):
        super().__init__(source, dialects, forms)
        # By default dialect, as that decides what a bare name such as `call` means.
        self._templates: dict[str, dict[tuple[str, str], _Template]] = {}

    def _top_level_op(self, block: Block) -> None:
        self.block_body(block, stop=("#", "!", "{-#"))

    def block_body(self, block: Block, stop: tuple[str, ...] = ("}", "^")) -> None:
        templates = self._templates.setdefault(self.default_dialect, {})
        while not self.text.startswith(stop, self.pos) and not self.at_end():
            line = self._known_lines(block, templates)
            if self.at(stop):
                return
            op = self.operation()
            block.append(op)
            if line is not None:
                self._learn(op, line, templates)

    def _known_lines(
        self, block: Block, templates: dict[tuple[str, str], _Template]
    ) -> re.Match[str] | None:
        """Read ops while their lines are known; return the match of the line that is not.

        This is the hot loop of reading: it builds objects in place, as calls would double its time.
        """
        text, pos, values = self.text, self.pos, self.values
        pending = self.scope.pending_values
        previous = block.last
        while line := _match_line(text, pos):
            name, head, names, tail = line.groups()
            template = templates.get((head, tail))
            location = None
            if template is None:
                head, tail, location = _without_location(head, names, tail)
                template = templates.get((head, tail)) if location else None
                if template is None:
                    break
            signature, types, result_type, trailing = template
            if (name is None) is not (result_type is None) or name in values or name in pending:
                break
            try:
                if len(types) == 1:
                    first = values[names]
                    if first.type is not types[0]:
                        break
                    op = Op(signature, (first,), pos)
                    first.uses.append(op)
                elif len(types) == 2:
                    left, right = names.split(", ")
                    first, second = values[left], values[right]
                    if first.type is not types[0] or second.type is not types[1]:
                        break
                    op = Op(signature, (first, second), pos)
                    first.uses.append(op)
                    second.uses.append(op)
                else:
                    operands = tuple([values[key] for key in names.split(", ")]) if names else ()
                    if tuple([operand.type for operand in operands]) != types:
                        break
                    op = Op(signature, operands, pos)
                    for operand in operands:
                        operand.uses.append(op)
            except (KeyError, ValueError):
                break
            if result_type is not None:
                values[name] = result = Value(result_type, op, 0, name)
                op.results = (result,)
            op.end = line.end(4) - trailing
            if location:
                op.end = text.rindex(")", pos, line.end(4)) + 1
                op.location = (location,)
                self.location_aliases.setdefault(location, op.end - len(location) - 1)
            op.block = block
            op.prev = previous
            if previous is None:
                block.first = op
            else:
                previous.next = op
            previous = op
            pos = line.end()
        if previous is not None and previous is not block.last:
            block.last, self.last, self.pos = previous, previous.end, pos
        return line

    def _learn(
        self, op: Op, line: re.Match[str], templates: dict[tuple[str, str], _Template]
    ) -> None:
        name, head, names, tail = line.groups()
        if op.regions or op.successors or len(op.results) != (name is not None):
            return
        if self.pos != line.end() or "%" in tail or op.has_trait("Terminator"):
            return
        spelled = names.split(", ") if names else []
        if spelled != [operand.name for operand in op.operands]:
            return
        if head[0] != '"' and len(set(spelled)) < len(spelled):
            return  # a repeated value could hide that the form reorders its operands
        trailing = line.end(4) - op.end
        if op.location:
            head, tail, location = _without_location(head, names, tail)
            if (location,) != op.location or trailing > 1:
                return
            trailing = 0
        types = tuple([operand.type for operand in op.operands])
        templates[head, tail] = op.signature, types, op.results[0].type if name else None, trailing


def _without_location(head: str, names: str, tail: str) -> tuple[str, str, str | None]:
    """Split off a final `loc(#alias)`, as nearly every op has its own. A newline marks the cut."""
    before, cut, after = (tail if names else head).rpartition(" loc(")
    found = _match_location(after) if cut else None
    if found is None:
        return head, tail, None
    return (head, before + "\n", found[1]) if names else (before + "\n", tail, found[1])
