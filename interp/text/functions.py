"""A fast path for functions whose header differs from an earlier one only in the name.

The header is the text up to the first op of the body. To learn what it means, the parser reads it
once with another name, around a body of one op. A body that is the same text as the last one under
its header, as in a file that awaits `--dedup`, is copied from that.
"""

import re
from collections.abc import Callable, Mapping
from operator import attrgetter
from typing import NamedTuple

from interp.ir.attributes import StringAttr
from interp.ir.core import Block, Op, Region, Registry
from interp.ir.variants import Variants
from interp.support.diagnostics import Source
from interp.support.limits import ORDINARY_NESTING
from interp.syntax.scanner import SPACE
from interp.text.bodies import Body, empty_copy
from interp.text.forms import Form
from interp.text.lines import NEXT_OP, Templates
from interp.text.parser import Scope
from interp.text.regions import RegionReader

# As: the text before the name, the name, and the rest with the entry block's label.
_match_header = re.compile(
    r'((?>".{0,2000}sym_name = "|[a-z][\w. ]{0,100}+@))([A-Za-z_][\w$.]*+)'
    rf"((?>.{{0,2000}}\{{\r?\n)(?: *+\^.{{0,2000}}+\n)?+){SPACE}(?![}}^])",
    re.ASCII,
).match
_GENERIC_END = "}) : () -> ()"
_match_generic_end = re.compile(rf"({re.escape(_GENERIC_END)}){SPACE}").match
_match_custom_end = re.compile(rf"(\}}){SPACE}(?:{NEXT_OP}|(?=loc\(|#|\Z))", re.ASCII).match
_PROBE_NAME = "probe"
_TYPE = attrgetter("type")

_Key = tuple[str, str, str]  # the default dialect, and the texts around the name


class _Body(Body):
    """The last body under a header that had only known lines."""

    __slots__ = ("parent", "text")

    def __init__(self, text: str, start: int, parent: Block, block: Block) -> None:
        super().__init__(start, block)
        self.text = text  # with the closing brace
        self.parent = parent  # of the function


class _Header(NamedTuple):
    variants: Variants
    entry: Block  # of the probe
    default_dialect: str  # of the body
    templates: Templates  # for that dialect
    brace: int  # the offset of the body's brace from the end of the name
    match_end: Callable[[str, int], re.Match[str] | None]


class FunctionReader(RegionReader):
    def __init__(self, source: Source, dialects: Registry, forms: Mapping[str, Form] | None):
        super().__init__(source, dialects, forms)
        self._headers: dict[_Key, _Header | None] = {}  # None: leave it to the full parser
        self._headers_seen_once: set[_Key] = set()
        self._bodies: dict[Block, _Body] = {}  # by the header's `entry`

    def _other_op(self, block: Block, line: re.Match[str] | None, templates: Templates) -> None:
        found = _match_header(self.text, self.pos) if self.depth < ORDINARY_NESTING else None
        if found is None:
            super()._other_op(block, line, templates)
            return
        key = self.default_dialect, found[1], found[3]
        if self._headers.get(key) and self._known_functions(block, found):
            return
        super()._other_op(block, line, templates)
        if key not in self._headers_seen_once:
            self._headers_seen_once.add(key)  # many a header never comes again
        elif key not in self._headers and block.last is not None:
            self._headers[key] = self._header(block.last, found)

    def _known_functions(self, parent: Block, found: re.Match[str] | None) -> bool:
        """Read functions while their headers are known, and say whether there was one."""
        outer = self.scope, self.values, self.default_dialect
        dialect, first = self.default_dialect, self.pos
        self.scope = Scope(Region())  # which serves one function after another
        self.depth += 1
        while found is not None:
            before, name, after = found.groups()
            header = self._headers.get((dialect, before, after))
            if header is None:
                break
            if not self._function(parent, header, found, name):
                self._headers[dialect, before, after] = None
                self.pos = found.start()
                break
            found = _match_header(self.text, self.pos)
        self.depth -= 1
        self.scope, self.values, self.default_dialect = outer
        return self.pos != first

    def _function(self, parent: Block, header: _Header, found: re.Match[str], name: str) -> bool:
        """False if something unusual follows the body, as that may change what the header means.

        A file may be all small functions, so this builds objects in place.
        """
        variants, entry, _, _, brace, match_end = header
        text, start = self.text, found.end()
        block = empty_copy(entry, found.end(2) + brace)
        region = block.region
        body = self._bodies.get(entry)
        op = Op()
        if (
            body is not None
            and text.startswith(body.text, start)
            and body.parent is parent
            and (end := match_end(text, start + len(body.text) - 1))
        ):
            body.copy_to(block, start)  # the checks in context of the original stand for both
        else:
            self.pos = start
            end = self._read_body(op, parent, header, block)
            if end is None:
                return False
        region.end = end.start() + 1
        region.op = op
        op.signature = variants.unread((name,))
        op.regions = (region,)
        op.operands = op.results = op.successors = op.location = ()
        op.origin = op.rank = 0  # WRITTEN, and first at its start
        op.next = None
        op.start = found.start()
        self.last, self.pos = end.end(1), end.end()
        if text.startswith("loc", self.pos):
            op.location = self.location()
        op.length = self.last - op.start
        parent.append(op)
        return True

    def _read_body(
        self, op: Op, parent: Block, header: _Header, block: Block
    ) -> re.Match[str] | None:
        """Give the match of what ends the function, and see to the checks in context."""
        text, start, scope, in_context = self.text, self.pos, self.scope, self._in_context
        scope.region, scope.blocks = block.region, {block.label: block}
        self.values = {argument.name: argument for argument in block.arguments}
        self.default_dialect = header.default_dialect
        checks, forward_uses = len(in_context), len(self.forward_uses)
        completed = self._completed
        self._known_lines(block, header.templates)
        end = header.match_end(text, self.pos)
        if end is not None:
            last = block.last
            if last is not None and len(in_context) == checks + 1 and last is in_context[-1]:
                if self._completed == completed:  # so each op is one that `Body` can copy
                    body_text = text[start : self.pos + 1]
                    self._bodies[header.entry] = _Body(body_text, start, parent, block)
                context = parent, header.entry, last.signature, *map(_TYPE, last.operands)
                if not self._is_new_context(context):
                    in_context.pop()
                    return end
        else:
            self.block_body(block)
            while self.at("^"):
                self.block_body(self._labelled_block())
            end = header.match_end(text, self.pos)
            if end is None:
                del in_context[checks:], self.forward_uses[forward_uses:]
                self.open_ended = [one for one in self.open_ended if one.start < start]
                return None
            self.close_scope(scope, None)
            scope.resolved.clear()
        in_context.append(op)
        return end

    def _header(self, op: Op, found: re.Match[str]) -> _Header | None:
        """`op` is what the full parser has read and verified at that header."""
        info = op.signature.info
        if info is None or not {"FunctionOpInterface", "IsolatedFromAbove"} <= info.traits:
            return None
        if op.signature.properties.deferred or op.signature.discardable.deferred:
            return None
        before, _, after = found.groups()
        head = before + _PROBE_NAME + after
        end = _GENERIC_END if before[0] == '"' else "}"
        text = f'{head}"probe.body"() : () -> ()\n{end}'
        probe = self._snippets.read_op(text, self.default_dialect)
        if probe is None or probe.operands or probe.results or probe.successors:
            return None
        blocks = [block for region in probe.regions for block in region.blocks]
        if len(probe.regions) != 1 or len(blocks) != 1:
            return None
        if [inner.start for inner in blocks[0]] != [len(head)] or "sym_name" not in op.attributes:
            return None
        variants = Variants(op.signature, ["sym_name"], StringAttr)
        if variants.with_values([StringAttr(_PROBE_NAME)]) is not probe.signature:
            return None
        if op.attributes["sym_name"] != StringAttr(found[2]) or found[2] == _PROBE_NAME:
            return None
        brace = probe.regions[0].start - len(before + _PROBE_NAME)
        templates = self._templates.setdefault(info.default_dialect, {})
        match_end = _match_generic_end if end == _GENERIC_END else _match_custom_end
        return _Header(variants, blocks[0], info.default_dialect, templates, brace, match_end)
