"""The PDLL front end.

    text -> grammar -> syntax -> resolve -> terms -> lower -> any_order -> rules

`reader` drives these stages, and `includes` finds the files.
"""

from pdl.frontends.pdll.reader import read_pdll

__all__ = ["read_pdll"]
