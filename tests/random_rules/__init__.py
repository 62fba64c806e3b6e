"""The tests' generator of random rules. All chance comes from the `random.Random` that is given.

    random_rules   rules as nodes, so they have forms that PDLL cannot spell, and need not end
    random_ir      ops that nearly fit those rules
    random_pdll    one of those rules in PDLL, with a random choice among the ways to say each part
    slip           that text with one wrong token

To run rules to their end, use the product's `pdl.strategies`.
"""

from tests.random_rules.ir import random_ir
from tests.random_rules.pdll import random_pdll, slip
from tests.random_rules.rules import NATIVES, random_rules

__all__ = ["NATIVES", "random_ir", "random_pdll", "random_rules", "slip"]
