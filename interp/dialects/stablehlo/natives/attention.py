"""For the layers library: the axes of attention, and its composite.

The rule finds the ops: a dot that gives scores, a softmax, and a dot that mixes the values. Here
each axis gets its role, which shows whether the dots pair them rightly, and how to transpose each
tensor to the composite's layout. An axis of size 1 has no role, and is left out.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from interp.dialects.stablehlo.natives.computed_numbers import DEPTH, number_of
from interp.dialects.stablehlo.natives.dimensions import moved_axes, static_shape
from interp.dialects.stablehlo.natives.dots import Side, sides_of
from interp.dialects.stablehlo.natives.layers import flattened, is_as_precise
from interp.ir.attributes import (
    Attribute,
    DenseArrayAttr,
    DictAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
)
from interp.ir.core import Op, Value
from interp.ir.types import F32, F64, TensorType, Type, element_type
from interp.natives.declare import constraint, rewrite
from interp.rewrite.rewriter import Rewriter

_NAME = "nn.attention"
_LONGEST_CHAIN = 16  # of ops between two of the three, or before a dot
_MASKING = -9984.0  # -1e4, the mildest fill in common use, as bf16 rounds it
_HOLD_FILLS = ("f16", "bf16", "f32", "f64")
_QUERY, _KEY, _DEPTH = "query", "key", "depth"  # the other roles are "batch 0", "batch 1", ...

Roles = dict[int, str]  # by axis
Layout = Sequence[Sequence[str]]  # for each axis of the composite, the roles that it joins


class _Masking(NamedTuple):
    select: Op
    axes: Mapping[int, int]  # where each axis of the select goes
    is_inverted: bool  # its condition is true where a key is hidden


class _Chain(NamedTuple):
    """A value as `source`, with its axes moved, times `scale`, and perhaps masked."""

    source: Value
    axes: dict[int, int]  # where each axis of `source` goes
    scale: float = 1.0
    masking: _Masking | None = None


class _Tensor(NamedTuple):
    value: Value
    roles: Roles


class _Attention(NamedTuple):
    query: _Tensor
    key: _Tensor
    value: _Tensor
    mask: _Tensor | None
    is_inverted: bool
    result: _Tensor
    scale: float
    uses: list[tuple[Op, int]]  # the operands that the query, key, value and mask lead to


class _NotAttentionError(Exception):
    pass


def _require(condition: object) -> None:
    if not condition:
        raise _NotAttentionError


def _shape(value: Value) -> Sequence[int]:
    shape = static_shape(value.type)
    if shape is None or 0 in shape:
        raise _NotAttentionError
    return shape


def _axes(value: Value) -> list[int]:
    return [axis for axis, size in enumerate(_shape(value)) if size != 1]


# Following a value back


def _scaled_operand(op: Op) -> tuple[Value, float] | None:
    """What a product or quotient scales, and by how much."""
    if op.name not in ("stablehlo.multiply", "stablehlo.divide") or len(op.operands) != 2:
        return None
    lhs, rhs = op.operands
    if isinstance(number := number_of(rhs), FloatAttr) and number.value:
        return lhs, (number.value if op.name == "stablehlo.multiply" else 1 / number.value)
    if op.name == "stablehlo.multiply" and isinstance(number := number_of(lhs), FloatAttr):
        return rhs, number.value
    return None


def _moved(chain: _Chain, may_broadcast: bool = False) -> _Chain | None:
    """The chain from one op earlier, if that op only moves axes."""
    op = chain.source.op
    places = moved_axes(op) if op is not None and op.operands else None
    if op is None or places is None:
        return None
    source = op.operands[0]
    if not may_broadcast and len(_axes(source)) != len(chain.axes):
        return None
    _require(all(places[axis] in chain.axes for axis in _axes(source)))
    axes = {axis: chain.axes[places[axis]] for axis in _axes(source)}
    return chain._replace(source=source, axes=axes)


def _scaled(chain: _Chain) -> _Chain | None:
    found = chain.source.op and _scaled_operand(chain.source.op)
    return chain._replace(source=found[0], scale=chain.scale * found[1]) if found else None


def _is_fill(value: Value, scale: float) -> bool:
    """Whether it is a number that, so scaled, gets no weight from a softmax."""
    number = number_of(value)
    return isinstance(number, FloatAttr) and number.value * scale <= _MASKING


def _selected(chain: _Chain) -> _Chain | None:
    """The chain from one op earlier, if that op picks between its source and a fill."""
    op = chain.source.op
    if op is None or op.name != "stablehlo.select" or len(op.operands) != 3 or chain.masking:
        return None
    _, if_true, if_false = op.operands
    if _is_fill(if_false, chain.scale):
        return chain._replace(source=if_true, masking=_Masking(op, chain.axes, False))
    if _is_fill(if_true, chain.scale):
        return chain._replace(source=if_false, masking=_Masking(op, chain.axes, True))
    return None


def _biased(chain: _Chain) -> _Chain | None:
    """The chain from one op earlier, if that op adds either zero or a fill."""
    op = chain.source.op
    if op is None or op.name != "stablehlo.add" or len(op.operands) != 2 or chain.masking:
        return None
    for source, term in (op.operands, op.operands[::-1]):
        bias = chain._replace(source=term)
        for _ in range(_LONGEST_CHAIN):
            earlier = _moved(bias, may_broadcast=True) or _converted(bias)
            if earlier is None or element_type(bias.source.type).text not in _HOLD_FILLS:
                break
            bias = earlier
        picked = _selected(bias)
        if picked and isinstance(zero := number_of(picked.source), FloatAttr) and zero.value == 0:
            return chain._replace(source=source, masking=picked.masking)
    return None


def _converted(chain: _Chain) -> _Chain | None:
    op = chain.source.op
    if op is None or op.name != "stablehlo.convert" or not op.operands:
        return None
    return chain._replace(source=op.operands[0])


def _start(value: Value) -> _Chain:
    return _Chain(value, {axis: axis for axis in _axes(value)})


def _before_dot(value: Value, may_scale: bool = False, may_broadcast: bool = False) -> _Chain:
    """As far back as an operand is only rearranged."""
    chain = _start(value)
    for _ in range(_LONGEST_CHAIN):
        earlier = _moved(chain, may_broadcast) or (_scaled(chain) if may_scale else None)
        if earlier is None:
            break
        chain = earlier
    return chain


def _between(source: Op, value: Value, like: Sequence[Value]) -> _Chain | None:
    """From an op's result to a value, with at least the precision of one of `like`."""
    chain: _Chain | None = _start(value)
    for _ in range(_LONGEST_CHAIN):
        op = chain and chain.source.op
        if not chain or not op or not any(is_as_precise(chain.source, one) for one in like):
            break
        if op is source:
            return chain
        rearranged = _converted(chain) or _moved(chain)
        chain = rearranged or _scaled(chain) or _selected(chain) or _biased(chain)
    return None


# Roles


def _sides(dot: Op) -> list[Side]:
    """The dot's axes without those of size 1."""
    sides = sides_of(dot)
    if sides is None or len(dot.results) != 1:
        raise _NotAttentionError
    kept = [_axes(operand) for operand in dot.operands]
    return [
        Side(*[[axis for axis in part if axis in axes] for part in side])
        for side, axes in zip(sides, kept, strict=True)
    ]


def _result_roles(dot: Op, sides: Sequence[Side], roles: Sequence[Roles]) -> Roles:
    """A dot gives its batch axes, and then the free ones of each operand."""
    in_order = [roles[0][axis] for axis in sides[0].batching + sides[0].free]
    in_order += [roles[1][axis] for axis in sides[1].free]
    axes = _axes(dot.results[0])
    _require(len(axes) == len(in_order))
    return dict(zip(axes, in_order, strict=True))


def _scoring_roles(side: Side, free: str) -> Roles:
    _require(len(side.free) <= 1 and len(side.contracting) <= 1)
    batches = {axis: f"batch {number}" for number, axis in enumerate(side.batching)}
    return batches | dict.fromkeys(side.free, free) | dict.fromkeys(side.contracting, _DEPTH)


def _at_end(roles: Roles, axes: Mapping[int, int]) -> Roles:
    return {axes[axis]: role for axis, role in roles.items()}


def _at_source(chain: _Chain, roles: Roles) -> _Tensor:
    _require(all(axis in roles for axis in chain.axes.values()))
    return _Tensor(chain.source, {axis: roles[end] for axis, end in chain.axes.items()})


def _analyse(scores: Op, softmax: Op, mix: Op) -> _Attention:
    scoring, mixing = _sides(scores), _sides(mix)
    attributes = softmax.attributes.get("composite_attributes")
    axis = attributes.get("axis") if isinstance(attributes, DictAttr) else None
    if not isinstance(axis, IntegerAttr) or len(softmax.operands) != 1:
        raise _NotAttentionError
    logits = _between(scores, softmax.operands[0], scores.operands)
    if logits is None:
        raise _NotAttentionError

    # The softmax is over the keys, which tells them from the queries.
    for query_side, free in enumerate([(_QUERY, _KEY), (_KEY, _QUERY)]):
        scoring_roles = list(map(_scoring_roles, scoring, free))
        logit_roles = _at_end(_result_roles(scores, scoring, scoring_roles), logits.axes)
        if logit_roles.get(axis.value) == _KEY:
            sides = query_side, 1 - query_side
            break
    else:
        raise _NotAttentionError
    chains = [_before_dot(scores.operands[side], may_scale=True) for side in sides]
    query, key = (_at_source(c, scoring_roles[s]) for c, s in zip(chains, sides, strict=True))

    value_side, value, result = _mixed(softmax, logit_roles, mix, mixing, scores.operands)
    uses = [(scores, sides[0]), (scores, sides[1]), (mix, value_side)]
    mask = None
    if logits.masking is not None:
        mask = _mask(logits.masking, logit_roles)
        uses.append((logits.masking.select, 0))
    is_inverted = logits.masking is not None and logits.masking.is_inverted
    scale = logits.scale * chains[0].scale * chains[1].scale
    _require(math.isfinite(scale))
    return _Attention(query, key, value, mask, is_inverted, result, scale, uses)


def _mixed(
    softmax: Op, logit_roles: Roles, mix: Op, sides: Sequence[Side], like: Sequence[Value]
) -> tuple[int, _Tensor, _Tensor]:
    """Which operand of the second dot has the values; those values; and the dot's result."""
    for side in (0, 1):
        other = 1 - side
        weights = _between(softmax, mix.operands[side], [*like, mix.operands[other]])
        if weights is not None:
            break
    else:
        raise _NotAttentionError
    _require(weights.scale == 1 and not weights.masking and set(weights.axes) == set(logit_roles))
    _require(is_as_precise(mix.results[0], mix.operands[other]))
    roles = _at_end(logit_roles, weights.axes)
    _require([roles[axis] for axis in sides[side].contracting] == [_KEY])
    _require(all(roles[axis] == _QUERY for axis in sides[side].free))
    _require(all(roles[axis] != _QUERY for axis in sides[side].batching))
    _require(len(sides[other].free) <= 1)
    own, paired = (sides[one].batching + sides[one].contracting for one in (side, other))
    _require(len(own) == len(paired))
    value_roles = {axis: roles[its] for its, axis in zip(own, paired, strict=True)}
    value_roles |= dict.fromkeys(sides[other].free, _DEPTH)
    in_order = [roles, value_roles] if side == 0 else [value_roles, roles]
    result = _Tensor(mix.results[0], _result_roles(mix, sides, in_order))
    return other, _at_source(_before_dot(mix.operands[other]), value_roles), result


def _mask(masking: _Masking, logit_roles: Roles) -> _Tensor:
    """The mask before it was broadcast. With many batch axes, which must be joined, it is whole."""
    roles = {axis: logit_roles[end] for axis, end in masking.axes.items()}
    batches = set(logit_roles.values()) - {_QUERY, _KEY}
    may_broadcast = len(batches) <= 2
    _require(may_broadcast or batches <= set(roles.values()) or batches.isdisjoint(roles.values()))
    return _at_source(_before_dot(masking.select.operands[0], may_broadcast=may_broadcast), roles)


@constraint(name="HloAttentionScale", reads="producers", depth=3 * _LONGEST_CHAIN + DEPTH + 1)
def attention_scale(scores: Op, softmax: Op, mix: Op) -> Attribute | None:
    try:
        found = _analyse(scores, softmax, mix)
    except _NotAttentionError:
        return None
    return FloatAttr.of(found.scale, F64 if element_type(found.query.value.type) is F64 else F32)


# The composite


def _layouts(query: _Tensor) -> tuple[Layout, Layout, Layout]:
    """Of the query and the result; of the key and the value; and of the mask.

    Attention treats the batch and the heads alike. The last such axis of the query is taken for the
    heads, unless it is the query's first axis.
    """
    batched = sorted(pair for pair in query.roles.items() if pair[1] not in (_QUERY, _DEPTH))
    batch = [role for _, role in batched]
    heads = [batch.pop()] if batched and batched[-1][0] > 0 else []
    queries = batch, [_QUERY], heads, [_DEPTH]
    keys = batch, [_KEY], heads, [_DEPTH]
    return queries, keys, (batch, heads, [_QUERY], [_KEY])


def _without_leading_ones(layout: Layout, mask: _Tensor) -> Layout:
    """A mask is broadcast, so it needs no new axes in front."""
    while len(layout) > len(_shape(mask.value)) and set(layout[0]).isdisjoint(mask.roles.values()):
        layout = layout[1:]
    return layout


class _Arrangement:
    """The transpose and the reshape between a tensor and a layout."""

    def __init__(self, tensor: _Tensor, layout: Layout) -> None:
        axis_of = {role: axis for axis, role in tensor.roles.items()}
        groups = [[axis_of[role] for role in roles if role in axis_of] for roles in layout]
        self._shape = _shape(tensor.value)
        self._element = element_type(tensor.value.type)
        self.laid_out = self._type([math.prod(self._shape[a] for a in axes) for axes in groups])
        # Axes of size 1 stay where they are.
        in_order = iter([axis for axes in groups for axis in axes])
        self._order = [next(in_order) if a in tensor.roles else a for a in range(len(self._shape))]

    def _type(self, shape: Sequence[int]) -> Type:
        return TensorType(tuple(shape), self._element)

    def to_layout(self, rewriter: Rewriter, value: Value) -> Value:
        return _reshape(rewriter, self._transpose(rewriter, value, self._order), self.laid_out)

    def from_layout(self, rewriter: Rewriter, value: Value) -> Value:
        value = _reshape(rewriter, value, self._type([self._shape[axis] for axis in self._order]))
        back = [self._order.index(axis) for axis in range(len(self._order))]
        return self._transpose(rewriter, value, back)

    def _transpose(self, rewriter: Rewriter, value: Value, order: Sequence[int]) -> Value:
        if list(order) == sorted(order):
            return value
        type_ = self._type([_shape(value)[axis] for axis in order])
        attributes = {"permutation": DenseArrayAttr(tuple(order))}
        return rewriter.create("stablehlo.transpose", [value], attributes, [type_]).results[0]


def _reshape(rewriter: Rewriter, value: Value, type_: Type) -> Value:
    if value.type is type_:
        return value
    return rewriter.create("stablehlo.reshape", [value], {}, [type_]).results[0]


def _inverted(rewriter: Rewriter, mask: Value) -> Value:
    return rewriter.create("stablehlo.not", [mask], {}, [mask.type]).results[0]


@rewrite(name="HloAttention")
def attention(rewriter: Rewriter, scores: Op, softmax: Op, mix: Op, scale: Attribute) -> Value:
    found = _analyse(scores, softmax, mix)
    queries, keys, masks = _layouts(found.query)
    tensors = [found.query, found.key, found.value, *filter(None, [found.mask])]
    if found.mask is not None:
        masks = _without_leading_ones(masks, found.mask)
    inputs = list(map(_Arrangement, tensors, (queries, keys, keys, masks)))
    output = _Arrangement(found.result, queries)

    types = [one.laid_out for one in inputs]
    function = rewriter.functions.add(_NAME, types, [output.laid_out])
    arguments: list[Value] = list(rewriter.regions.add_body(function, types))
    if found.is_inverted:
        arguments[-1] = _inverted(rewriter, arguments[-1])
    starts = {
        use: {tensor.value: one.from_layout(rewriter, argument)}
        for use, tensor, one, argument in zip(found.uses, tensors, inputs, arguments, strict=True)
    }
    result = _copy(rewriter, mix.results[0], {}, starts)
    rewriter.regions.yield_values(function, [output.to_layout(rewriter, result)])

    attributes = {
        "name": StringAttr(_NAME),
        "composite_attributes": DictAttr({"scale": scale}),
        "decomposition": flattened(rewriter, function),
    }
    pairs = zip(inputs, tensors, strict=True)
    operands = [one.to_layout(rewriter, tensor.value) for one, tensor in pairs]
    if found.is_inverted:
        operands[-1] = _inverted(rewriter, operands[-1])
    composite = rewriter.create("stablehlo.composite", operands, attributes, [output.laid_out])
    return output.from_layout(rewriter, composite.results[0])


def _copy(
    rewriter: Rewriter,
    value: Value,
    copies: dict[Value, Value],
    starts: Mapping[tuple[Op, int], dict[Value, Value]],
) -> Value:
    """Copy the ops that give a value. Each operand in `starts` has copies of its own, so that the
    query, the key and the value stay apart even where they are one tensor.
    """
    if value not in copies:
        op = value.op
        assert op is not None
        operands = [
            _copy(rewriter, operand, starts.get((op, index), copies), starts)
            for index, operand in enumerate(op.operands)
        ]
        copy = rewriter.regions.clone(op, operands, op.signature.result_types)
        copies[value] = copy.results[value.index]
    return copies[value]
