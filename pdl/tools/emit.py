"""Each stage of the compiler as text, for `pdl compile --emit`."""

from __future__ import annotations

from interp.bytecode.program import Program
from interp.support.diagnostics import Diagnostic, error
from interp.support.limits import headroom
from pdl.compiler.assemble import disassemble
from pdl.compiler.lower import lower
from pdl.compiler.order import Priority
from pdl.compiler.pipeline import compile_rules, plan
from pdl.compiler.views.dot import digraph
from pdl.compiler.views.listing import listing
from pdl.compiler.views.outline import outline, predicate_table
from pdl.frontends.mlir.patterns import write_patterns
from pdl.frontends.mlir.write_interp import write_functions
from pdl.rules.model import RuleFile
from pdl.rules.verify import verify

VIEWS = ("pdl", "predicates", "tree", "dot", "pdl-interp", "asm")


def emit(
    form: str,
    rules: RuleFile | Program,
    generic: bool = False,
    priority: Priority | None = None,
) -> tuple[str, list[Diagnostic]]:
    """One of `VIEWS`, and any warnings. `generic` asks for MLIR's generic form of a dialect."""
    if form not in VIEWS:
        raise ValueError(f"form must be one of {', '.join(VIEWS)}, not {form!r}")
    is_profiled = rules.profiled if isinstance(rules, Program) else priority is not None
    if form == "pdl-interp" and is_profiled:
        raise error(
            "--emit=pdl-interp cannot be used with a profile: in pdl_interp the first match wins "
            "a tie, and the profile changes which is first"
        )
    with headroom:
        if isinstance(rules, Program):
            return _emit_program(form, rules, generic)
        if form == "pdl":
            verify(rules.rules)
            return write_patterns(rules.rules, generic), []
        if form == "asm":
            return listing(compile_rules(rules, priority)), []
        planned = plan(rules, priority)
        if form == "predicates":
            return predicate_table(planned), []
        if form == "tree":
            return outline(planned), []
        if form == "dot":
            return digraph(planned.tree), []
        lowered = lower(planned.tree, planned.lists, rules.tables, mlir_locations=True)
        return write_functions(lowered, generic)


def _emit_program(form: str, program: Program, generic: bool) -> tuple[str, list[Diagnostic]]:
    if form == "asm":
        return listing(program), []
    if form == "pdl-interp":
        return write_functions(disassemble(program), generic)
    raise error(f"--emit={form} needs rules in PDLL or the pdl dialect, but these are compiled")
