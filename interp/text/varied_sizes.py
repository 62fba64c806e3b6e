"""A fast path for lines that differ in the sizes of their tensors.

It also makes the templates that `LineReader` cannot learn by itself: those of lines with several
results, with text between their operands, or with an implied body.

The reader cuts the values and the static tensor types out of a line, and looks up what is left,
with each tensor's rank and element type. To learn what that means, the parser reads it once with
other sizes, no two alike. That must change the op's types, each to one of the line's, and nothing
else. Each new set of sizes is still verified. The name of a callee is cut out in the same way.
"""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import count
from typing import NamedTuple

from interp.ir.attributes import DictAttr, SymbolRefAttr
from interp.ir.core import IMPLIED, Block, Op, Registry, Signature, Value
from interp.ir.types import TensorType, Type
from interp.support.diagnostics import Source
from interp.tables.verify import types_of
from interp.text.bodies import Body, empty_copy
from interp.text.forms import Form
from interp.text.lines import (
    CUT_LOCATION,
    CUT_VALUE,
    Ending,
    LineReader,
    Template,
    Templates,
    cut_line,
)
from interp.text.parser import Use
from interp.text.snippets import SnippetParser

_split_tensors = re.compile(r"(tensor<[0-9]\w*+>)", re.ASCII).split
_STATIC_TENSOR = re.compile(
    r"tensor<((?:[0-9]{1,18}+x(?=[0-9]))*+[0-9]{1,18}+)x([a-z]\w*+)>", re.ASCII
)
_match_callee = re.compile(r"(?:[:0-9]*+ = )?+[\w.]++ @([A-Za-z_][\w$.]*+)\(", re.ASCII).match
_PROBE_CALLEE = "probe.callee"
_FIRST_PROBE_SIZE = 1009
_PROBE_LOCATION = "#probe"

_Key = tuple[object, ...]

# A line without its sizes, as: the key of its pattern, its static tensor types, and its callee.
_Sized = tuple[_Key, list[TensorType], str | None]


class _Pattern(NamedTuple):
    """What a line means whatever its sizes.

    A type is given by its place in a list of the line's tensor types and then the `other_types`.
    """

    probe: Op  # it takes on the types of each new line, to be verified in its place
    other_types: list[Type]
    operands: list[tuple[Value, int]]  # the probe's, each with the place of its type
    results: list[tuple[Value, int]]
    callee_slot: int | None  # among the properties
    ending: Ending | None


class SizeReader(LineReader):
    def __init__(self, source: Source, dialects: Registry, forms: Mapping[str, Form] | None):
        super().__init__(source, dialects, forms)
        self._snippets = SnippetParser(dialects, forms, self.aliases)
        self._tensors: dict[str, tuple[TensorType, str]] = {}  # with the text but for its digits
        self._seen_once: set[_Key] = set()
        self._patterns: dict[_Key, _Pattern | None] = {}  # None: it cannot be learned
        self._contexts: set[_Key] = set()
        self._completed = 0  # how many ops of known lines have several results or a body

    def _derived(self, head: str, names: str, tail: str, templates: Templates) -> Template | None:
        if tail in self._unknown and (template := super()._derived(head, names, tail, templates)):
            return template
        sized = self._sized(head, names, tail)
        pattern = sized and self._patterns.get(sized[0])
        if sized is None or pattern is None:
            return None
        template = _fit(pattern, sized)
        if self._verifier.check_new(pattern.probe):
            return None  # the full parser will say what is wrong
        self._keep(head, tail, template, templates)
        return template

    def _sized(self, head: str, names: str, tail: str) -> _Sized | None:
        if tail.endswith(("{", "{\r")):
            return None
        callee = None
        if "@" in head:
            head, callee = _with_probe_callee(head)
        parts = _split_tensors(f"{head}%{tail}")
        tensors = []
        for place in range(1, len(parts), 2):
            known = self._tensors.get(parts[place]) or self._tensor(parts[place])
            if known is None:
                return None
            tensor, parts[place] = known
            tensors.append(tensor)
        return (self.default_dialect, names.count("%"), *parts), tensors, callee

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

    def _complete(self, body: Body | None, op: Op, name: str) -> None:
        """Give the op of a known line its results, if it has several, and its implied body."""
        self._completed += 1
        types = op.signature.result_types
        if len(types) > 1:
            op.results = tuple([Value.build(type_, op, at) for at, type_ in enumerate(types)])
            self._name_results(op, [(Use(name, op.start), len(types))])
        if body is None:
            return
        block = _imply_body(op, body)
        if self._is_new_context((self.scope.region, body, op.signature, types_of(op.operands))):
            self._in_context += [*[inner for inner in block if inner.has_trait("Terminator")], op]

    def _is_new_context(self, context: _Key) -> bool:
        """`context` is all that `check_context` can see of an op, so one op stands for all."""
        is_new = context not in self._contexts
        self._contexts.add(context)
        return is_new

    def _learn(self, op: Op, line: re.Match[str], templates: Templates) -> None:
        super()._learn(op, line, templates)
        name, head, names, tail = line.groups()
        trailing = int((tail or head).endswith("\r"))
        if op.end + trailing != line.end(4) or bool(name) != bool(op.results):
            return
        head, names, tail, _ = cut_line(head, names, tail)
        sized = self._sized(head, names, tail)
        if sized is None or (key := sized[0]) in self._patterns:
            return
        if names.count("%") != len(op.operands) or self._lacks_places(op):
            return
        if key in self._seen_once:
            self._patterns[key] = self._pattern(op, head, tail, sized)
        else:
            self._seen_once.add(key)  # many a line never comes again

    def _pattern(self, op: Op, head: str, tail: str, sized: _Sized) -> _Pattern | None:
        """`op` is what the full parser has read and verified on that line."""
        is_generic = head.endswith(f'"{op.name}"(')  # then its form need not be loaded
        form = None if is_generic else self.forms.find(op.name)
        if form is not None and form.merges_operands:
            self._merging.add(op.name)
        _, tensors, callee = sized
        sizes = count(_FIRST_PROBE_SIZE)
        others = [TensorType([next(sizes) for _ in t.shape or ()], t.element) for t in tensors]
        probe = self._probe(op, _with_probe_callee(head)[0], tail, others)
        if probe is None or _body(probe) != _body(op):
            return None
        if probe.attributes.deferred or probe.signature.properties.deferred:
            return None
        slot = _callee_slot(probe) if callee else None
        if callee and (slot is None or callee == _PROBE_CALLEE):
            return None
        own = [value.type for value in (*probe.operands, *probe.results)]
        types = [*dict.fromkeys([*others, *own])]
        number_of = {type_: number for number, type_ in enumerate(types)}
        operands = [(value, number_of[value.type]) for value in probe.operands]
        results = [(value, number_of[value.type]) for value in probe.results]
        ending = self._ending(probe, int((tail or head).endswith("\r")))
        pattern = _Pattern(probe, types[len(others) :], operands, results, slot, ending)
        signature, operand_types, *_ = _fit(pattern, sized)
        is_same = signature is op.signature and operand_types == types_of(op.operands)
        return pattern if is_same else None

    def _probe(self, op: Op, head: str, tail: str, tensors: Sequence[Type]) -> Op | None:
        """Read the line of `op` with these tensor types, and with values that all differ."""
        names = [f"%probe{number}" for number in range(len(op.operands))]
        texts = tail.split(CUT_VALUE)
        listed = len(names) - len(texts) + 1
        if listed < 0:
            return None
        text = head + ", ".join(names[:listed]) + _between(texts, names[listed:])
        if text.count("%") != len(names) or re.search(r"%probe[0-9]++\s*+#", text):  # as in `%x #0`
            return None
        text = _between(_split_tensors(text)[::2], [tensor.text for tensor in tensors])
        text = ("%result" if op.results else "") + text.rstrip(CUT_LOCATION + "\r")
        location = (_PROBE_LOCATION,) if (tail or head).endswith(CUT_LOCATION) else ()
        whole = f"{text} loc({_PROBE_LOCATION})" if location else text
        probe = self._snippets.read_op(whole, self.default_dialect)
        if probe is None or probe.successors or probe.location != location:
            return None
        if [operand.name for operand in probe.operands] != names:
            return None
        if (probe.regions or probe.results) and probe.has_trait("Terminator"):
            return None
        return probe if _has_plain_body(probe, len(text)) else None

    def _ending(self, probe: Op, trailing: int) -> Ending | None:
        complete = None
        if probe.regions:
            region = probe.regions[0]
            complete = partial(self._complete, Body(region.start, region.blocks[0]))
        elif len(probe.results) > 1:
            complete = partial(self._complete, None)
        ending = Ending(trailing, (), probe.has_trait("Terminator"), complete)
        return ending if any(ending) else None


def _with_probe_callee(head: str) -> tuple[str, str | None]:
    """Also give the callee that the line had."""
    found = _match_callee(head)
    if found is None:
        return head, None
    return head[: found.start(1)] + _PROBE_CALLEE + head[found.end(1) :], found[1]


def _callee_slot(probe: Op) -> int | None:
    properties, callee = probe.signature.properties, SymbolRefAttr(_PROBE_CALLEE)
    values = properties.values if isinstance(properties, DictAttr) else ()
    return values.index(callee) if values.count(callee) == 1 else None


def _fit(pattern: _Pattern, sized: _Sized) -> Template:
    """Give the probe the line's types and callee, and make the line's template."""
    probe, other_types, operands, results, slot, ending = pattern
    _, tensors, callee = sized
    types = [*tensors, *other_types]
    operand_types = []
    for operand, place in operands:
        operand.type = types[place]
        operand_types.append(operand.type)
    result_types = []
    for result, place in results:
        result.type = types[place]
        result_types.append(result.type)
    model = probe.signature
    properties = model.properties
    if slot is not None and callee and isinstance(properties, DictAttr):
        values = [*properties.values]
        values[slot] = SymbolRefAttr(callee)
        properties = DictAttr.with_layout(properties.layout, tuple(values))
    signature = probe.signature = Signature(
        model.name, model.info, properties, model.discardable, tuple(result_types)
    )
    second_type = operand_types[1] if len(operand_types) == 2 else None
    result_type = result_types[0] if len(result_types) == 1 else None
    return signature, tuple(operand_types), second_type, result_type, ending


def _imply_body(op: Op, body: Body) -> Block:
    """Copy a probe's body, as a form implies it where the op's own text ends."""
    end = op.start + op.length
    if op.location:
        end -= len(f" loc({op.location[0]})")
    block = empty_copy(body.block, end)
    body.copy_to(block, end)
    block.region.op = op
    op.regions = (block.region,)
    if op.location:
        for inner in block:
            inner.location = inner.location and op.location
    return block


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
    if block.first is None or any(one.name or one.location for one in block.arguments):
        return False
    return all(
        (inner.origin, inner.start) == (IMPLIED, end - 1)
        and not (inner.regions or inner.successors or len(inner.results) > 1)
        and inner.location in ((), op.location)
        and all(operand.block is block for operand in inner.operands)
        for inner in block
    )


def _body(op: Op) -> list[object]:
    blocks: list[Block] = [block for region in op.regions for block in region.blocks]
    return [([a.type for a in b.arguments], [inner.signature for inner in b]) for b in blocks]
