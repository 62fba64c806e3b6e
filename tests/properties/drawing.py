"""Strategies for the cases that the properties take."""

from hypothesis import settings
from hypothesis import strategies as st

import pdl
from pdl import strategies
from pdl.tools.fuzz.generate.dice import SEEDS, Dice
from pdl.tools.fuzz.properties import Case

dice = st.integers(0, SEEDS).map(Dice.seeded)


def fewer(divisor):
    """For tests whose examples are slow."""
    return settings(max_examples=settings().max_examples // divisor)


@st.composite
def cases(draw, functions=1, **options):
    options.setdefault("structure", options.get("departures", True) and draw(st.booleans()))
    rules = draw(strategies.rules(**options))
    inputs = strategies.ir(pdl.parse_rules(rules), odd=draw(st.booleans()))
    texts = [draw(inputs).replace("@main", f"@main{number}") for number in range(functions)]
    return Case("".join(texts), rules.encode())
