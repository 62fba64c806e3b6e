"""A fast path for lines that differ in the sizes of their tensors.

It also takes the lines that are too rich for `LineReader`: those with several results, with text
between their operands, or with an implied body.

The reader cuts the values and the static tensor types out of a line, and looks up what is left,
with each tensor's rank and element type. To learn what that means, the parser reads it once with
other sizes, no two alike. That must change the op's types, each to one of the line's, and nothing
else. Each new set of sizes is still verified. The name of a callee is cut out in the same way.
"""

import re
from collections.abc import Mapping, Sequence
from itertools import count
from typing import NamedTuple

from interp.ir.attributes import DictAttr, SymbolRefAttr
from interp.ir.core import IMPLIED, WRITTEN, Block, Op, Region, Registry, Signature, Value
from interp.ir.types import TensorType, Type
from interp.support.diagnostics import Source
from interp.syntax.scanner import SPACE, SUFFIX_ID
from interp.text.forms import Form
from interp.text.lines import NEXT_OP, without_location
from interp.text.parser import Use
from interp.text.varied_attributes import AttributeReader

# An op on one line, as: its results' name, their count, and the rest.
_match_line = re.compile(
    rf"(?:(%{SUFFIX_ID})(?::([1-9][0-9]{{0,3}}+))?+ = )?+([\"a-z][^\r\n]{{0,2000}}+)(?<!\{{)\r?\n"
    rf"{SPACE}{NEXT_OP}",
    re.ASCII,
).match
_split_values = re.compile(rf"(%{SUFFIX_ID}(?:#[0-9]++)?+)").split
_split_tensors = re.compile(r"(tensor<[0-9]\w*+>)", re.ASCII).split
_STATIC_TENSOR = re.compile(
    r"tensor<((?:[0-9]{1,18}+x(?=[0-9]))*+[0-9]{1,18}+)x([a-z]\w*+)>", re.ASCII
)
_match_callee = re.compile(r"[\w.]++ @([A-Za-z_][\w$.]*+)\(", re.ASCII).match
_PROBE_CALLEE = "probe.callee"
_FIRST_PROBE_SIZE = 1009
_PROBE_LOCATION = "#probe"

_Key = tuple[object, ...]


class _Line(NamedTuple):
    """A line without its results' name and its location."""

    texts: list[str]  # around the values
    names: list[str]
    key: _Key


class _Sized(NamedTuple):
    """The static tensor types of a line, and the texts around them."""

    tensors: list[TensorType]
    texts: list[str]
    key: _Key
    callee: str | None


class _Pattern(NamedTuple):
    """What a line means whatever its sizes.

    A type is given by its place in a list of the line's tensor types and then the `other_types`.
    """

    probe: Op
    other_types: list[Type]
    operand_types: list[int]
    result_types: list[int]
    callee_slot: int | None  # among the properties


class _Meaning(NamedTuple):
    probe: Op
    operand_types: list[Type]
    signature: Signature


class SizeReader(AttributeReader):
    def __init__(self, source: Source, dialects: Registry, forms: Mapping[str, Form] | None):
        super().__init__(source, dialects, forms)
        self._tensors: dict[str, tuple[TensorType, str]] = {}  # with the text but for its digits
        self._seen_once: set[_Key] = set()
        self._patterns: dict[_Key, _Pattern | None] = {}  # None: it cannot be learned
        self._meanings: dict[_Key, _Meaning] = {}  # only verified ones
        self._contexts: set[_Key] = set()

    def operation(self) -> Op:
        found = _match_line(self.text, self.pos)
        if found is None:
            return super().operation()
        name, result_count, text = found.groups()
        location: tuple[str, ...] = ()
        if " loc(" in text:
            text, _, location = without_location(text, "", "")
        parts = _split_values(text)
        texts = parts[::2]
        line = _Line(texts, parts[1::2], (self.default_dialect, *texts))
        meaning = self._meanings.get(line.key)
        sized = None
        if meaning is None and (sized := self._sized(line)) is not None:
            pattern = self._patterns.get(sized.key)
            meaning = pattern and _meaning(pattern, sized)
        op = meaning and self._build(meaning, line, name, int(result_count or bool(name)))
        if meaning is None or op is None:
            op = super().operation()
            if sized is not None and sized.key not in self._patterns and op.end == found.end(3):
                self._learn_sizes(op, line, sized)
            return op
        op.end = found.end(3)
        if location:
            self._locate(op, location, op.end)
        if meaning.probe.regions:
            self._imply_body(op, meaning.probe, found.start(3) + len(text.rstrip("\n")))
        if sized is not None:
            self._verify(op)
            self._meanings[line.key] = meaning
        if op.has_trait("Terminator"):
            self._in_context.append(op)
        elif op.regions and self._is_new_context((self.scope.region, line.key)):
            ops = op.regions[0].blocks[0]
            self._in_context += [*[inner for inner in ops if inner.has_trait("Terminator")], op]
        self.last, self.pos = op.end, found.end()
        return op

    def _is_new_context(self, context: _Key) -> bool:
        """`context` is all that `check_context` can see of an op, so one op stands for all."""
        is_new = context not in self._contexts
        self._contexts.add(context)
        return is_new

    def _sized(self, line: _Line) -> _Sized | None:
        text, callee = "%".join(line.texts), None
        if found := _match_callee(text):
            text, callee = text[: found.start(1)] + _PROBE_CALLEE + text[found.end(1) :], found[1]
        parts = _split_tensors(text)
        texts = parts[::2]
        tensors, key = [], [self.default_dialect, len(line.names), *texts]
        for text in parts[1::2]:
            known = self._tensors.get(text) or self._tensor(text)
            if known is None:
                return None
            tensors.append(known[0])
            key.append(known[1])
        return _Sized(tensors, texts, tuple(key), callee)

    def _type(self) -> Type:
        found = _STATIC_TENSOR.match(self.text, self.pos)
        known = found and (self._tensors.get(found[0]) or self._tensor(found[0]))
        if found is None or known is None:
            return super()._type()
        self.advance(found.end())
        return known[0]

    def _tensor(self, text: str) -> tuple[TensorType, str] | None:
        """None unless it is static, and its element type has been read before."""
        found = _STATIC_TENSOR.fullmatch(text)
        if found is None or (element := self._types.get(found[2])) is None:
            return None
        tensor = TensorType(map(int, found[1].split("x")), element)
        known = self._tensors[text] = tensor, "x" * found[1].count("x") + "x" + found[2]
        return known

    def _build(self, meaning: _Meaning, line: _Line, name: str | None, count: int) -> Op | None:
        """None if anything about its values is unusual."""
        try:
            operands = [self.values[used] for used in line.names]
        except KeyError:
            return None
        if [operand.type for operand in operands] != meaning.operand_types:
            return None
        if count != len(meaning.signature.result_types) or name in self.values:
            return None
        if self.scope.pending_values:
            return None
        op = Op.build(meaning.signature, operands, (), (), self.pos, WRITTEN)
        if name:
            self._name_results(op, [(Use(name, op.start), count)])
        return op

    def _imply_body(self, op: Op, probe: Op, end: int) -> None:
        """Copy the probe's body, as a form implies it where the op's own text ends."""
        model = probe.regions[0].blocks[0]
        region = Region(end)
        region.op, op.regions = op, (region,)
        block = region.add_block([argument.type for argument in model.arguments])
        copies: dict[Value, Value] = dict(zip(model.arguments, block.arguments, strict=True))
        inner = model.first
        while inner is not None:
            operands = map(copies.__getitem__, inner.operands)
            copy = Op.build(inner.signature, operands, (), (), end - 1, IMPLIED)
            copy.location = inner.location and op.location
            for result in inner.results:
                copies[result] = copy.results[result.index]
            block.append(copy)
            inner = inner.next

    def _learn_sizes(self, op: Op, line: _Line, sized: _Sized) -> None:
        if sized.key in self._seen_once:
            self._patterns[sized.key] = self._pattern(op, line, sized)
        else:
            self._seen_once.add(sized.key)  # many a line never comes again

    def _pattern(self, op: Op, line: _Line, sized: _Sized) -> _Pattern | None:
        sizes = count(_FIRST_PROBE_SIZE)
        others = [
            TensorType([next(sizes) for _ in t.shape or ()], t.element) for t in sized.tensors
        ]
        text = _between(sized.texts, [tensor.text for tensor in others]).rstrip("\n")
        names = [f"%probe{number}" for number in range(len(line.names))]
        if text.count("%") != len(names) or re.search(r"%\s*+#", text):  # as in `%x #0`
            return None
        text = _between(text.split("%"), names)
        located = f"{text} loc({_PROBE_LOCATION})"
        probe = self._snippets.read_op(located, self.default_dialect)
        if probe is None or probe.successors or [v.name for v in probe.operands] != names:
            return None
        if self._snippets.read_op(text, self.default_dialect) is None:
            return None  # without a location, it takes in what follows
        if probe.regions and probe.has_trait("Terminator"):
            return None
        if not _has_plain_body(probe, len(text)) or _body(probe) != _body(op):
            return None
        if probe.attributes.deferred or probe.signature.properties.deferred:
            return None
        slot = _callee_slot(probe) if sized.callee else None
        if sized.callee and (slot is None or sized.callee == _PROBE_CALLEE):
            return None
        own = [value.type for value in (*probe.operands, *probe.results)]
        types = [*dict.fromkeys([*others, *own])]
        number_of = {type_: number for number, type_ in enumerate(types)}
        operand_types = [number_of[value.type] for value in probe.operands]
        result_types = [number_of[value.type] for value in probe.results]
        pattern = _Pattern(probe, types[len(others) :], operand_types, result_types, slot)
        meaning = _meaning(pattern, sized)
        is_same = meaning.operand_types == [operand.type for operand in op.operands]
        return pattern if is_same and meaning.signature is op.signature else None


def _callee_slot(probe: Op) -> int | None:
    properties, callee = probe.signature.properties, SymbolRefAttr(_PROBE_CALLEE)
    values = properties.values if isinstance(properties, DictAttr) else ()
    return values.index(callee) if values.count(callee) == 1 else None


def _meaning(pattern: _Pattern, sized: _Sized) -> _Meaning:
    type_at = [*sized.tensors, *pattern.other_types].__getitem__
    model, slot = pattern.probe.signature, pattern.callee_slot
    properties = model.properties
    if slot is not None and sized.callee and isinstance(properties, DictAttr):
        values = [*properties.values]
        values[slot] = SymbolRefAttr(sized.callee)
        properties = DictAttr.with_layout(properties.layout, tuple(values))
    results = tuple(map(type_at, pattern.result_types))
    signature = Signature(model.name, model.info, properties, model.discardable, results)
    return _Meaning(pattern.probe, [*map(type_at, pattern.operand_types)], signature)


def _between(texts: Sequence[str], fillers: Sequence[str]) -> str:
    return "".join([text + filler for text, filler in zip(texts, [*fillers, ""], strict=True)])


def _has_plain_body(op: Op, end: int) -> bool:
    """Whether it has no region, or one that `_imply_body` copies exactly."""
    if not op.regions:
        return True
    region = op.regions[0]
    if len(op.regions) != 1 or len(region.blocks) != 1 or not region.start == region.end == end:
        return False
    (block,) = region.blocks
    return not any(argument.name or argument.location for argument in block.arguments) and all(
        (inner.origin, inner.start) == (IMPLIED, end - 1)
        and not (inner.regions or inner.successors)
        and inner.location in ((), op.location)
        and all(operand.block is block for operand in inner.operands)
        for inner in block
    )


def _body(op: Op) -> list[object]:
    blocks: list[Block] = [block for region in op.regions for block in region.blocks]
    return [([a.type for a in b.arguments], [inner.signature for inner in b]) for b in blocks]
