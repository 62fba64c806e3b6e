"""The name that a rule's author may have meant."""

import pytest

from pdl.tools.similar_names import closest

KNOWN = ["arith.addi", "arith.ori", "math.exp", "toy.multiply", "toy.transpose", "hlo.transpos"]


@pytest.mark.parametrize(
    ("word", "meant"),
    [
        ("arith.AddI", "arith.addi"),
        ("arith.exp", "math.exp"),
        ("toy.mul", "toy.multiply"),
        ("toy.transpos", "toy.transpose"),
        ("arith.select", None),
        ("math.exp", None),
    ],
)
def test_closest(word, meant):
    assert closest(word, KNOWN) == meant
