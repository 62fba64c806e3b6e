"""Neither a rule nor the reducer puts an op into a body that cannot hold it."""

import pytest

import pdl
from tests.support import mlir_opt

FORALL = """func.func @f(%x: f32, %o: tensor<4xf32>) -> tensor<4xf32> {
  %r = scf.forall (%i) in (4) shared_outs(%s = %o) -> tensor<4xf32> {
    %t = tensor.splat %x : tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %t into %s[%i] [1] [1] : tensor<1xf32> into tensor<4xf32>
    }
  }
  return %r : tensor<4xf32>
}
"""


@pytest.mark.mlir
def test_the_reducer_supplies_values_from_outside():
    text = pdl.reduce(FORALL, lambda text: "parallel_insert" in text).text
    assert "tensor.splat" not in mlir_opt(text)


@pytest.mark.mlir
def test_a_rule_may_not_put_an_ordinary_op_among_parallel_ones():
    rules = pdl.parse_rules("""Pattern Crowd {
      let root = op<tensor.parallel_insert_slice>;
      rewrite root with { op<arith.constant> {value = attr<"1 : i8">}; erase root; };
    }""")
    with pytest.raises(pdl.PdlError, match=r"cannot hold 'arith.constant'.*in rule Crowd"):
        pdl.rewrite(FORALL, rules)
