"""Hypothesis strategies: random rules, and IR for any rules. Both give text."""

from __future__ import annotations

from hypothesis import strategies as st

from pdl.running.job import Rules, as_rule_set
from pdl.tools.fuzz.generate.dice import SEEDS, Dice
from pdl.tools.fuzz.generate.ir import MOST_MOVES, IrGenerator
from pdl.tools.fuzz.generate.rules import random_rules

__all__ = ["ir", "rules"]


def rules(
    *, max_rules: int = 6, natives: bool = True, departures: bool = True, structure: bool = False
) -> st.SearchStrategy[str]:
    """Valid PDLL over made-up `toy` ops, with patterns named R0, R1 and so on. They never loop.

    The patterns share prefixes, tie, and have ranges and several roots. With `natives` they call
    built-in constraints, some with results. Without `departures` they mean the same in MLIR.
    With `structure` they also have the choices and regions of `match.pdll`, which MLIR lacks.
    """
    if max_rules < 1:
        raise ValueError("max_rules must be at least 1")

    @st.composite
    def pdll(draw: st.DrawFn) -> str:
        dice = Dice(lambda limit: draw(st.integers(0, limit - 1)))
        return random_rules(dice, max_rules, natives, departures, structure)

    return pdll()


def ir(rules: Rules, *, odd: bool = False) -> st.SearchStrategy[str]:
    """A valid function in which the rules match, nearly match, overlap and feed each other.

    `rules` is a `RuleSet`, or what `load_rules` takes. With `odd`, ops that have no table also get
    counts, types and attributes that the rules do not suggest.
    """
    generator = IrGenerator(as_rule_set(rules), odd)

    @st.composite
    def mlir(draw: st.DrawFn) -> str:
        first = draw(st.integers(0, max(len(generator.patterns) - 1, 0)))
        seed, moves = draw(st.integers(0, SEEDS)), draw(st.integers(1, MOST_MOVES))
        return generator.generate(first, range(seed, seed + moves))

    return mlir()
