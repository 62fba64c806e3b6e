"""All that a file of natives needs to tell `pdl prove` what its ops and natives mean."""

from interp.symbolic.natives import Call, native_meaning
from interp.symbolic.ops import Evaluation, elementwise, is_float, is_integer
from interp.symbolic.terms import Term, all_of, any_of, ite
from interp.symbolic.values import Constant

__all__ = [
    "Call", "Constant", "Evaluation", "Term", "all_of", "any_of", "elementwise", "is_float",
    "is_integer", "ite", "native_meaning",
]  # fmt: skip
