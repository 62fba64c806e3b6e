"""A `Verifier` says what the plain checks say, whatever it has passed before."""

from interp.support.diagnostics import Source
from interp.tables import verify
from interp.tables.registry import Dialects
from interp.text.parser import Parser

# In each group, a valid op comes ahead of invalid ones that are much like it.
OPS = """\
stablehlo.transpose %a, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
stablehlo.transpose %a, dims = [1, 0] : (tensor<2x4xf32>) -> tensor<3x2xf32>
"stablehlo.transpose"(%a) <{permutation = 1}> : (tensor<2x3xf32>) -> tensor<3x2xf32>
"stablehlo.transpose"(%a) : (tensor<2x3xf32>) -> tensor<3x2xf32>
"stablehlo.add"(%a, %a) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
"stablehlo.add"(%a, %a) : (tensor<2xf32>, tensor<2xf32>) -> tensor<3xf32>
"stablehlo.add"(%a) : (tensor<2xf32>) -> tensor<2xf32>
"stablehlo.add"(%a, %a) ({}) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
"memref.alloc"(%a) <{operandSegmentSizes = array<i32: 1, 0>}> : (index) -> memref<?xi8>
"memref.alloc"(%a) <{operandSegmentSizes = array<i32: 1, 1>}> : (index) -> memref<?xi8>
"memref.alloc"(%a) <{operandSegmentSizes = array<i32: 1, 0>}> : (f32) -> memref<?xi8>
"""


def test_a_valid_op_does_not_vouch_for_one_like_it():
    dialects = Dialects()
    ops = [Parser(Source("in", line), dialects).operation() for line in OPS.splitlines()]
    plain = [verify.check_form(op) or verify.check_types(op) for op in ops]
    assert [number for number, problem in enumerate(plain) if not problem] == [0, 4, 8]
    verifier = verify.Verifier()
    assert [verifier.check(op) for op in ops + ops] == plain + plain
