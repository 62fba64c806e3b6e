"""The bundled libraries neither loop nor leave invalid IR, by our checks and by MLIR's own."""

from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import pdl
from pdl import strategies
from pdl.frontends import library
from tests.properties.drawing import fewer
from tests.support import jax_generic, mlir_opt


@cache
def rules_and_inputs(name):
    rules = pdl.load_rules(name)
    return rules, strategies.ir(rules)


def draw_both(data, name):
    """An input and its output."""
    rules, inputs = rules_and_inputs(name)
    text = data.draw(inputs)
    return text, pdl.rewrite(text, rules).text


@pytest.mark.parametrize("name", library.names())
@fewer(2)
@given(st.data())
def test_a_library_ends_with_nothing_left_to_do(name, data):
    _, output = draw_both(data, name)
    assert not pdl.rewrite(output, rules_and_inputs(name)[0]).changed


@pytest.mark.mlir
@fewer(15)
@given(st.data())
def test_mlir_verifies_arith_before_and_after(data):
    texts = [text for _ in range(15) for text in draw_both(data, "arith")]
    assert mlir_opt("// -----\n".join(texts), "--split-input-file").count('"func.func"') == 30


@pytest.mark.jax
@fewer(2)
@given(st.data())
def test_jaxlib_verifies_stablehlo_before_and_after(data):
    for text in draw_both(data, "stablehlo"):
        assert '"func.func"' in jax_generic(text)
