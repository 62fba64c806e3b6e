"""Seeded arguments for a function, and simpler ones in place of given ones."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from random import Random
from typing import NamedTuple, assert_never

from interp.ir.dense import ScalarType, pack
from interp.ir.types import FloatType, Type
from pdl.running.execution.arrays import Array, count_scalars, scalar_of

_POOL = 4096  # distinct draws for one argument; a larger one is filled from among them
_CHUNK = 1 << 20
_MOST_PARTS = 8  # of an array, to set to zero one by one


class Kind(Enum):
    """Which numbers are drawn."""

    MODEST = auto()  # floats around 0, and integers small enough to be indices
    POSITIVE = auto()  # for roots, logarithms and divisors
    SIGNED = auto()  # modest floats, and small integers of both signs
    WIDE = auto()  # larger floats, and the edges of integers
    ROUND = auto()  # small multiples of a half, which add up to the same in any order
    SPECIAL = auto()  # zeros, ones, infinities and NaN, and the edges of integers
    EXTREME = auto()  # those, the largest and smallest floats, and any bits


class Trial(NamedTuple):
    """The arguments of one run."""

    kind: Kind
    arguments: tuple[Array, ...]


def draw(
    types: Sequence[Type], kinds: Sequence[Kind], seed: int, near: Sequence[int]
) -> list[Trial]:
    """A trial of each kind. The edges of integers include the neighbours of those in `near`."""
    trials = []
    for number, kind in enumerate(kinds):
        random = Random(f"{seed} {kind.name} {number}")
        trials.append(Trial(kind, tuple([_array(type_, kind, random, near) for type_ in types])))
    return trials


def _array(type_: Type, kind: Kind, random: Random, near: Sequence[int]) -> Array:
    scalar, count = scalar_of(type_), count_scalars(type_)
    drawn = [_scalar(scalar, kind, random, near) for _ in range(min(count, _POOL))]
    if count <= _POOL:
        return Array.of(type_, drawn)
    pool = [pack(scalar, [bits]) for bits in drawn]
    sizes = [min(_CHUNK, count - start) for start in range(0, count, _CHUNK)]
    return Array(type_, b"".join([b"".join(random.choices(pool, k=size)) for size in sizes]))


def _scalar(scalar: ScalarType, kind: Kind, random: Random, near: Sequence[int]) -> int:
    if kind is Kind.EXTREME and random.random() < 0.4:
        return random.getrandbits(scalar.width)
    if isinstance(scalar, FloatType):
        return scalar.format.encode(_float(scalar, kind, random))
    return _integer(scalar.width, kind, random, near)


def _float(scalar: FloatType, kind: Kind, random: Random) -> float:
    special = [0.0, 1.0, 2.0, 0.5, math.inf, math.nan]
    sign = random.choice([1, -1])
    match kind:
        case Kind.MODEST | Kind.SIGNED:
            return random.gauss(0, 0.5)
        case Kind.POSITIVE:
            return random.uniform(0.05, 1)
        case Kind.WIDE:
            return random.gauss(0, 4)
        case Kind.ROUND:
            return sign * random.randint(1, 6) / 2
        case Kind.SPECIAL:
            return sign * random.choice(special)
        case Kind.EXTREME:
            form = scalar.format
            least, largest = form.decode(1), form.decode(max(form.encode(math.inf) - 1, 0))
            last_odd = 2.0 ** (form.fraction_bits + 1) - 1
            return sign * random.choice([*special, least, largest, last_odd, 0.1, 2.5, 2.0**31])
    assert_never(kind)


def _integer(width: int, kind: Kind, random: Random, near: Sequence[int]) -> int:
    match kind:
        case Kind.MODEST:
            return random.randrange(4)
        case Kind.POSITIVE:
            return random.randint(1, 8)
        case Kind.SIGNED | Kind.ROUND:
            return random.choice([1, -1]) * random.randint(1, 8)
        case Kind.WIDE | Kind.SPECIAL | Kind.EXTREME:
            if near and random.random() < 0.25:
                return random.choice(near) + random.randint(-1, 1)
            lowest = 1 << width - 1
            return random.choice([0, 1, -1, 2, -2, 3, width - 1, lowest, lowest - 1, lowest + 1])
    assert_never(kind)


def simpler(trial: Trial) -> Iterator[Trial]:
    """Each has one argument, or a part of one, set to zeros or to ones. None leads back."""
    for at, array in enumerate(trial.arguments):
        scalar, old = scalar_of(array.type), array.scalars()
        one = scalar.format.encode(1.0) if isinstance(scalar, FloatType) else 1
        size = max(-(-len(old) // _MOST_PARTS), 1)
        parts = [range(len(old)), *[range(n, n + size) for n in range(0, len(old), size)]]
        proposed = [[0 if n in part else bits for n, bits in enumerate(old)] for part in parts]
        proposed.insert(1, [one if bits else 0 for bits in old])
        for new in dict.fromkeys([Array.of(array.type, scalars) for scalars in proposed]):
            if new != array:
                arguments = (*trial.arguments[:at], new, *trial.arguments[at + 1 :])
                yield trial._replace(arguments=arguments)
