"""Random StableHLO programs that are dense with chances for the rules."""

import math

from tests.patterns import hlo_ops as h
from tests.patterns.programs import HIGHEST, LOWEST, Program, c, x, y


def _shape(node):
    return Program(node, "stablehlo", "i32").result.shape


def _shuffled(rng, items):
    return rng.sample(list(items), len(items))


def _with_unit_dims(rng, shape):
    sizes = [size for size in shape if size != 1 or rng.random() < 0.5]
    if len(sizes) < 4 and rng.random() < 0.6:
        sizes.insert(rng.randint(0, len(sizes)), 1)
    return sizes


def _broadcast(rng, node, shape):
    rank = len(shape) + (len(shape) < 4 and rng.random() < 0.6)
    dims = rng.sample(range(rank), len(shape))
    dims = sorted(dims) if rng.random() < 0.5 else dims
    sizes = [rng.choice([1, 1, 2]) for _ in range(rank)]
    for dim, size in zip(dims, shape, strict=True):
        sizes[dim] = sizes[dim] if size == 1 else size
    return h.broadcast(node, dims, sizes)


def _slice(rng, node, shape):
    ranges = []
    for size in shape:
        start = rng.choice([0, rng.randrange(size)])
        ranges.append(
            range(start, rng.choice([size, rng.randint(start + 1, size)]), rng.choice([1, 1, 2]))
        )
    return h.slice_(node, *ranges)


def _concatenate(rng, node, shape):
    if not shape:
        return node
    dim = rng.randrange(len(shape))
    cut = rng.randint(0, shape[dim])
    halves = [
        h.slice_(node, *[half if at == dim else range(size) for at, size in enumerate(shape)])
        for half in (range(cut), range(cut, shape[dim]))
    ]
    return h.concatenate(dim, *rng.choice([halves, halves[::-1], [node, h.counting(*shape)]]))


def _dot(rng, node, shape):
    roles = _shuffled(rng, range(len(shape)))
    first, second = sorted(rng.choices(range(len(shape) + 1), k=2))
    shared = [roles[:first], roles[first:second]]
    sizes = [shape[dim] for dim in roles[:second]] + [2] * (len(shape) < 4)
    order = _shuffled(rng, range(len(sizes)))
    other = h.transpose(h.tensor(*sizes), *order)
    theirs = [[order.index(at) for at in run] for run in (range(first), range(first, second))]
    step = rng.choice([1, -1])
    batching, contracting = ((mine, its)[::step] for mine, its in zip(shared, theirs, strict=True))
    return h.dot(*(node, other)[::step], contracting, batching)


def _some_dims(rng, shape):
    return [dim for dim, size in enumerate(shape) if rng.random() < (0.7 if size == 1 else 0.2)]


_MOVES = [
    lambda rng, node, shape: h.transpose(node, *_shuffled(rng, range(len(shape)))),
    lambda rng, node, shape: h.transpose(node, *_shuffled(rng, range(len(shape)))),
    lambda rng, node, shape: h.reshape(node, *_with_unit_dims(rng, shape)),
    lambda rng, node, shape: h.reshape(node, *_shuffled(rng, shape)),
    lambda rng, node, shape: h.reverse(node, *_some_dims(rng, shape)),
    lambda rng, node, shape: h.reduce(h.add, node, c(0), *_some_dims(rng, shape)),
    lambda rng, node, shape: rng.choice([h.negate(node), h.subtract(node, c(3))]),
    _broadcast,
    _broadcast,
    _slice,
    _concatenate,
    _dot,
]


def moving_program(rng):
    """A chain of ops that move elements about."""
    shape = rng.choices([1, 2, 2, 3], k=rng.randint(1, 3))
    starts = [h.tensor(*shape)] * 3 + [
        h.counting(*shape),
        h.iota(rng.randrange(len(shape)), *shape),
    ]
    node = h.transpose(rng.choice(starts), *range(len(shape)))
    for _ in range(rng.randint(2, 5)):
        if math.prod(shape := _shape(node)) <= 48:
            node = rng.choice(_MOVES)(rng, node, shape)
    return node


def elementwise_program(rng, element):
    """A graph of the elementwise ops that this type has, on edge constants."""
    unary = [it for it in (h.negate, h.abs_, h.not_) if element not in it().refuses]
    binary = [h.add, h.subtract, h.multiply, h.maximum, h.minimum, h.and_, h.or_, h.xor]
    binary = [it for it in binary if element not in it().refuses]
    nodes = [x, y, *rng.sample([c(0), c(-0.0), c(1), c(-1), c(2), LOWEST, HIGHEST], 2)]
    for _ in range(rng.randint(2, 6)):
        a, b, kind = rng.choice(nodes[-2:]), rng.choice(nodes), rng.random()
        if kind < 0.25:
            nodes.append(rng.choice(unary)(a))
        elif kind < 0.4:
            test = h.compare(rng.choice(["EQ", "NE", "LT", "GE"]), a, b)
            nodes.append(h.select(rng.choice([test, h.not_(test)]), b, rng.choice(nodes)))
        else:
            nodes.append(rng.choice(binary)(*_shuffled(rng, (a, b))))
    return nodes[-1]
