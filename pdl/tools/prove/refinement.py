"""What it takes for a rewrite to refine its match, in one case.

Unless the matched ops have undefined behaviour, the new ops have none, and each element of a result
was poison, or else is no poison and is the same number. One NaN is as good as another.
"""

from __future__ import annotations

from typing import NamedTuple

from interp.symbolic.terms import FALSE, TRUE, Term, all_of, any_of, conjuncts
from interp.symbolic.values import InvalidOpError, parts_of
from pdl.tools.prove.case import Case


class Fault(NamedTuple):
    """It shows where both hold. Often `difference` alone cannot, which is quicker to prove."""

    difference: Term
    matters: Term = TRUE


class Refinement(NamedTuple):
    """It fails where all `premises` and any of the `faults` hold."""

    premises: list[Term]
    faults: list[Fault]
    inexact: Term = FALSE  # some op may give another result than its meaning does
    new_freedom: Term = FALSE  # a new op has a flag that lets it be inexact, and the old one not
    undefined: Term = FALSE  # of the new ops
    breakage: str = ""  # how the rewrite leaves the IR broken


def refinement(case: Case) -> Refinement:
    """Runs the rewrite of a case that has matched."""
    try:
        case.rewrite()
    except InvalidOpError as problem:
        return Refinement(case.premises, [Fault(TRUE)], breakage=str(problem))
    old = [case.evaluations[op] for op in case.matched]
    new = [case.evaluations[op] for op in case.created]
    undefined = [condition for op in new for condition in op.undefined]
    faults = list(map(Fault, undefined))
    for before, after in zip(case.matched[-1].results, case.replacement, strict=True):
        if before.type is not after.type:
            continue  # it is unused
        is_used = case.is_used(before)
        for was, now in zip(case.elements(before), case.elements(after), strict=True):
            if was.number is now.number and was.poison is now.poison:
                continue
            pairs = zip(*(parts_of(it.number, before.type) for it in (was, now)), strict=True)
            is_same = all_of([a.same(b) for a, b in pairs])
            matters = is_used & ~was.poison
            faults.append(Fault(now.poison & matters))
            if was.number.is_float:
                matters &= ~(old[-1].ignores_zero_sign & was.number.eq(now.number))
            faults.append(Fault(~is_same, matters))
    # The flags of the op nearest to the root are those that new ops may take over.
    granted = next((op.freedoms for op in reversed(old) if op.freedoms), {})
    taken = [has & ~granted.get(name, FALSE) for op in new for name, has in op.freedoms.items()]
    if not old[-1].freedoms:  # then the sign of the root's zero counts
        taken += [op.ignores_zero_sign for op in new]
    return Refinement(
        [*case.premises, *conjuncts(all_of([~it for op in old for it in op.undefined]))],
        [fault for fault in faults if fault.difference is not FALSE],
        any_of([condition for op in old + new for condition in op.inexact]),
        any_of(taken),
        any_of(undefined),
    )
