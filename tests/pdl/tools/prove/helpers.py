"""Values to try, and the cases of a rule."""

import itertools
import math
import random
from functools import cache

from interp.ir.types import FloatType
from interp.symbolic.terms import constant
from interp.symbolic.values import sort_of, width_of
from interp.tables.registry import Dialects
from pdl.tools.prove.meanings import Meanings
from pdl.tools.written import as_written, read_sources

MEANINGS = Meanings([], Dialects())
_FLOATS = (0.0, -0.0, 1.0, -1.0, 0.1, 0.5, 2.5, -7.5, 255.5, 2.0**15, math.inf, -math.inf, math.nan)


def values(type_):
    """Every value of up to 4 bits, and otherwise those at which things go wrong."""
    sort, width = sort_of(type_), width_of(type_)
    if isinstance(sort, FloatType):
        form = sort.format
        bits = [*map(form.encode, _FLOATS), 1, form.encode(math.inf) - 1]
    elif width <= 4:
        bits = range(1 << width)
    else:
        half = 1 << width - 1
        bits = [0, 1, -1, 2, 3, -8, width - 1, width, 100, half - 1, half, half + 1]
    return [constant(it, sort) for it in bits]


def rows(types):
    """Each combination of values; of three wide operands, every seventh."""
    every = list(itertools.product(*map(values, types)))
    return every[:: 7 if len(every) > 600 else 1]


def some_of(items, count):
    items = list(items)
    return random.Random(0).sample(items, min(len(items), count))


def same(a, b):
    """Two constant terms, of which any NaN is as good as another."""
    return a.sort == b.sort and bool(a.same(b).number)


@cache
def library_rules(name):
    (file,), _ = read_sources([name], (), (), "proved")
    return as_written(file.rules)
