"""A matcher may call a constraint on parts of any op, so none may raise, whatever it is given."""

import itertools
import random
import types
import typing

import pytest

from interp.bytecode.program import ATTRIBUTE, OP, TYPE, VALUE, VALUES
from interp.natives.declare import kinds_of
from interp.natives.std import NATIVES
from interp.support.diagnostics import Source
from interp.tables.literals import parse_attribute, parse_type
from interp.tables.registry import Dialects
from interp.text.reader import read_module
from tests.support import MODELS

_ATTRIBUTES = """unit; "a"; true; 0; -1; 7; 0 : i0; 3 : index; 1.5; 0x7FC00000 : f32; 0xFF80 : bf16;
    1.0 : f80; 2.0 : f8E8M0FNU; 6.0 : f4E2M1FN; 0x80 : f8E4M3FNUZ; []; [1, 0]; [9, "a"]; array<i64>;
    array<i64: 1, 1>; array<f32: 1.0>; dense<> : tensor<0xi8>; dense<(1, 2)> : tensor<complex<i8>>;
    dense<[1, 2]> : vector<2xi8>; dense<1> : vector<[2]xi8>; dense<1.0> : tensor<99999999999xf32>;
    dense<"a"> : tensor<1x!t.s>; dense_resource<r> : tensor<2xi8>; #t.a : i8; f32"""
_TYPES = """i0; i1; ui8; i4096; index; f16; f128; f8E8M0FNU; complex<f32>; complex<i8>; none; !t.s;
    tuple<>; tensor<i1>; tensor<0xi8>; tensor<?x1xf32>; tensor<*xf32>; tensor<2x!t.s>;
    tensor<2xf32, "e">; vector<[2]xi8>; memref<2xi8>"""
_TRIES = 1500


@pytest.fixture(scope="module")
def samples():
    """Of each kind of argument; the ops are a model's, one of each name."""
    ops = read_module(Source.read(MODELS / "gpt2.mlir"), Dialects()).ops()
    ops = list({op.name: op for op in ops}.values())
    attributes = [parse_attribute(text) for text in _ATTRIBUTES.split(";")]
    values = [value for op in ops for value in op.results]
    return {
        OP: ops,
        VALUE: values,
        VALUES: [op.operands for op in ops],
        ATTRIBUTE: [*attributes, parse_attribute(f"{2**4000} : i4096")],
        TYPE: [parse_type(text) for text in _TYPES.split(";")],
    }


def is_of(sample, hint):
    is_union = isinstance(hint, types.UnionType)
    return isinstance(sample, hint if is_union else typing.get_origin(hint) or hint)


@pytest.mark.parametrize("name", [name for name, it in NATIVES.items() if not it.is_rewrite])
def test_a_constraint_answers_the_same_twice_and_never_raises(samples, name):
    function = NATIVES[name].function
    classes = [hint for it, hint in typing.get_type_hints(function).items() if it != "return"]
    choices = [[it for it in samples[min(kinds_of(of))] if is_of(it, of)] for of in classes]
    combinations = list(itertools.product(*choices))
    assert combinations
    for arguments in random.Random(0).sample(combinations, min(len(combinations), _TRIES)):
        assert function(*arguments) == function(*arguments)
