"""Finding the natives that rules call and nobody supplies, for `--emit=stubs`."""

from __future__ import annotations

from collections.abc import Iterable

from interp.bytecode import Program
from interp.diagnostics import Source, Span
from interp.natives.binding import Natives
from interp.natives.loading import NativeSource, collect
from pdl.loading import compile_read
from pdl.rules import NativeDeclaration, RuleFile
from pdl.ruleset import native_calls
from pdl.stubs import write_stubs


def stubs_for_missing(read: RuleFile | Program, supplied: Iterable[NativeSource]) -> str:
    """PDLL declares its natives; for other input, the calls tell their kinds."""
    (program,) = compile_read([read]).programs
    natives = Natives(collect(supplied), program.tables)
    declared = {} if isinstance(read, Program) else {one.name: one for one in read.natives}
    missing: dict[tuple[str, bool], NativeDeclaration] = {}
    for _, function, call in native_calls([program]):
        name, is_rewrite = call.data.name, call.opcode == "apply_rewrite"
        if natives.find(name, is_rewrite) is None:
            kinds = function.registers
            parameters = tuple((f"arg{n}", kinds[r]) for n, r in enumerate(call.args))
            results, nowhere = tuple(kinds[r] for r in call.results), Span(Source("", ""), 0, 0)
            inferred = NativeDeclaration(name, is_rewrite, parameters, results, nowhere)
            missing.setdefault((name, is_rewrite), declared.get(name, inferred))
    return write_stubs(missing.values())
