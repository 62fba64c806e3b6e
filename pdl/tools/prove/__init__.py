"""`pdl prove`: show that each rule's rewrite refines its match, or find an input where it does not.

The parts, in the order of their work:

    meanings        finds what ops and natives mean
    plan            wires up the matched ops, and says which element types to try
    configurations  lists their shapes and attributes
    case            runs the match and the rewrite on terms, by the meanings of ops and natives
    calls           runs a native, or else its meaning
    refinement      says when the two differ
    search          asks the solver about each case
    counterexample  checks the solver's answer by evaluation, and with the real matcher
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from itertools import chain, count

from attrs import evolve

from interp.natives.binding import NativeError
from interp.support.diagnostics import error, file_error, read_bytes, suggestion
from interp.support.files import write_file
from interp.support.limits import with_headroom
from interp.symbolic.values import UnsupportedError
from interp.tables.literals import running_user_code
from interp.tables.registry import Dialects
from pdl.loading.ruleset import Path, RuleSet, contents_of, listed
from pdl.tools.prove.counterexample import Counterexample
from pdl.tools.prove.meanings import Meanings, Source
from pdl.tools.prove.plan import plans
from pdl.tools.prove.report import Proof, coverage, type_names
from pdl.tools.prove.search import RefutedError, Search
from pdl.tools.prove.solver import Solver
from pdl.tools.written import Written, as_written, read_sources

__all__ = ["STEPS", "Counterexample", "Proof", "prove"]

STEPS = 1_000_000
"""How far the solver may go on one query."""


def prove(
    *rules: RuleSet | Path,
    only: Iterable[str] = (),
    natives: Iterable[Source] = (),
    include_dirs: Iterable[Path] = (),
    tables: Iterable[Path] = (),
    steps: int = STEPS,
    output: Path | None = None,
    progress: Callable[[Proof, int], None] | None = None,
) -> tuple[Proof, ...]:
    """A verdict for each rule as written, or for those named in `only`.

    `natives` holds natives and meanings, modules of them, and Python files, which are run.
    Counterexamples are saved in the folder `output`, if it is given. `progress` is told each
    verdict as it is reached, and the number of rules. Raises `PdlError` on bad input.
    """
    solver = Solver()
    files, known = read_sources(rules, include_dirs, tables, "proved")
    dialects = Dialects([*known, *[table for file in files for table in file.tables]])
    own = [
        it for one in rules if isinstance(one, RuleSet) for it in contents_of(one).native_sources
    ]
    meanings = Meanings([*own, *listed(natives)], dialects)
    chosen = _chosen([it for file in files for it in as_written(file.rules)], listed(only))
    proofs: list[Proof] = []
    for rule in chosen:
        with running_user_code(dialects):
            proof = prove_rule(rule, meanings, solver, steps)
        if proof.counterexample is not None and output is not None:
            proof = evolve(proof, input=_save(proof.counterexample.ir, output, proof.name))
        proofs.append(proof)
        if progress is not None:
            progress(proof, len(chosen))
    return tuple(proofs)


def _chosen(rules: list[Written], names: Sequence[str]) -> list[Written]:
    known = [rule.name for rule in rules]
    for name in names:
        if name not in known:
            raise error(f"there is no rule '{name}'{suggestion(name, known)}")
    return [rule for rule in rules if rule.name in names or not names]


def _save(ir: str, folder: Path, name: str) -> str:
    """Under the rule's name, with a number if a file of that name holds something else."""
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as problem:
        raise file_error(folder, f"cannot make the folder: {problem.strerror}") from None
    stem = os.path.join(folder, re.sub(r"\W+", "-", name).strip("-")[:100])
    paths = chain([f"{stem}.mlir"], (f"{stem}-{number}.mlir" for number in count(2)))
    path = next(it for it in paths if not os.path.exists(it) or read_bytes(it) == ir.encode())
    write_file(path, ir)
    return path


@with_headroom
def prove_rule(rule: Written, meanings: Meanings, solver: Solver, steps: int) -> Proof:
    search = Search(meanings, solver, steps)
    place = rule.span.source.place(rule.span.start)
    proof = partial(Proof, rule.name, place)
    limits: dict[str, None] = {}
    try:
        for variant in rule.variants:
            for plan in plans(variant, meanings):
                limits |= {site.meaning.limit: None for site in plan.sites if site.meaning.limit}
                search.run(plan)
    except RefutedError as refuted:
        return proof("refuted", "the results differ", counterexample=refuted.counterexample)
    except UnsupportedError as problem:
        if search.breakage is None:
            return proof("unsupported", str(problem))
    except NativeError as problem:
        raise error(str(problem), rule.span, rule.name, problem.notes) from None
    if search.breakage is not None:
        return proof("refuted", "the rewrite breaks the IR", counterexample=search.breakage)
    assumed = (*search.assumed, *search.trusted)
    proof = partial(proof, types=type_names(search.elements), assumed=assumed)
    if search.unconfirmed and search.assumed:
        names = " and ".join([f"'{name}'" for name in search.assumed])
        return proof("unsupported", f"it depends on {names}, which has no meaning")
    doubts = _doubts(search)
    return (
        proof("unknown", "; ".join(doubts))
        if doubts
        else proof("proved", coverage(search, list(limits)))
    )


def _doubts(search: Search) -> list[str]:
    doubts = list(search.doubts)
    if search.gave_up:
        doubts.append(f"the solver gave up at {'; '.join(search.gave_up)}")
    if not search.matches:
        doubts.append("it matches at none of the types and shapes that were tried")
    elif search.rungs is not None and not (search.rungs[0] and search.ladder_elements):
        doubts.append("where it matches, there are too many shapes and attributes to try all")
    return doubts
