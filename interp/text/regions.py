"""A fast path for generic ops with one small region, such as reductions.

An op that differs from an earlier one only in the names of its values is copied from that. The
names in its region must be as long as the earlier ones, so that all offsets there are the same.
"""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import NamedTuple

from interp.ir.core import WRITTEN, Block, Op, Registry
from interp.ir.types import Type
from interp.support.diagnostics import Source
from interp.support.limits import ORDINARY_NESTING
from interp.syntax.scanner import SPACE, SUFFIX_ID
from interp.tables.verify import types_of
from interp.text.bodies import Body, empty_copy
from interp.text.forms import Form
from interp.text.lines import NEXT_OP, Templates
from interp.text.varied_attributes import AttributeReader

# As: the result, the text before the operands, the operands, and the rest. That has a label and a
# few lines of generic ops. It is compiled only if the file has such an op.
_OP = (
    rf'(%{SUFFIX_ID})( = "[\w$.]++"\()((?:%[\w#]++(?:, (?=%))?+)++)'
    r"(\) .{0,400}+\n *+\^.{0,400}+\n"
    r'(?: *+(?:%\w++ = )?+".{0,400}+\n){1,8}+'
    rf" *+\}}\) [^\r\n]{{0,400}}+)\r?\n{SPACE}{NEXT_OP}"
)
_split_names = re.compile(rf"(%{SUFFIX_ID})").split


class _Model(NamedTuple):
    op: Op
    operand_types: tuple[Type, ...]
    body: Body
    definitions: list[int]  # for each value of the body, its place among the names in the text
    values: list[int]  # for each name in the text, the number of its value


class RegionReader(AttributeReader):
    def __init__(self, source: Source, dialects: Registry, forms: Mapping[str, Form] | None):
        super().__init__(source, dialects, forms)
        self._models: dict[tuple[object, ...], _Model] = {}

    @cached_property
    def _pattern_of_op(self) -> re.Pattern[str]:
        return re.compile(_OP, re.ASCII)

    def _other_op(self, block: Block, line: re.Match[str] | None, templates: Templates) -> None:
        found = None
        if line and line[4].endswith(("({", "({\r")) and self.depth < ORDINARY_NESTING:
            found = self._pattern_of_op.match(self.text, self.pos)
        if found is None or "loc" in (rest := found[4]):
            super()._other_op(block, line, templates)
            return
        parts = _split_names(rest)
        names = parts[1::2]
        parts[1::2] = map(len, names)
        key = found[2], *parts
        model = self._models.get(key)
        if model is not None and self._copy(model, block, found, names):
            return
        super()._other_op(block, line, templates)
        if model is None and block.last and (model := _model(block.last, found, names)):
            self._models[key] = model

    def _copy(self, model: _Model, parent: Block, found: re.Match[str], names: list[str]) -> bool:
        """False if anything about its values is unusual."""
        like, operand_types, body, definitions, numbers = model
        defined = [names[place] for place in definitions]
        if [defined[number] for number in numbers] != names or len({*defined}) < len(defined):
            return False
        values, result = self.values, found[1]
        try:
            operands = [*map(values.__getitem__, found[3].split(", "))]
        except KeyError:
            return False
        if types_of(operands) != operand_types or not values.keys().isdisjoint(defined):
            return False
        if result in values or result in self.scope.pending_values:
            return False
        shift = found.start(4) - body.start
        block = empty_copy(body.block, like.regions[0].start + shift)
        region = block.region
        region.end = like.regions[0].end + shift
        for value, name in zip(body.copy_to(block, found.start(4)), defined, strict=True):
            value.name = name
        op = Op.build(like.signature, operands, (region,), (), self.pos, WRITTEN)
        op.length = found.end(4) - op.start
        op.results[0].name = result
        values[result] = op.results[0]
        parent.append(op)
        if self._is_new_context((parent, body)):
            self._in_context += [*[inner for inner in block if inner.has_trait("Terminator")], op]
        self.last, self.pos = found.end(4), found.end()
        return True


def _model(op: Op, found: re.Match[str], names: list[str]) -> _Model | None:
    """`op` is what the full parser has read and verified there. None unless it copies exactly."""
    if op.end != found.end(4) or op.has_trait("Terminator"):
        return None
    if len(op.regions) != 1 or len(op.regions[0].blocks) != 1:
        return None
    (block,) = op.regions[0].blocks
    defined = [argument.name for argument in block.arguments]
    spelled = defined.copy()
    for inner in block:
        if inner.regions or inner.successors or len(inner.results) > 1:
            return None
        results = [result.name for result in inner.results]
        if not found.string.startswith(f'{results[0]} = "' if results else '"', inner.start):
            return None  # a custom form may spell its values in any order
        used = [operand.name for operand in inner.operands]
        if not {*used} <= {*defined}:
            return None
        defined += results
        spelled += results + used
    if spelled != names or block.first is None:
        return None
    definitions, values = [*map(names.index, defined)], [*map(defined.index, names)]
    return _Model(op, types_of(op.operands), Body(found.start(4), block), definitions, values)
