"""Finding the natives that rules call and nobody supplies.

A native with a C++ body counts as missing even if a built-in native has its name, since the
built-in one would run in its place and may mean something else.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from interp.bytecode.program import Program
from interp.natives.binding import Natives
from interp.natives.collect import NativeSource, collect
from interp.support.diagnostics import Source, Span, warning
from pdl.loading.contents import native_calls
from pdl.loading.read import Shadowed, compile_read
from pdl.loading.stubs import write_stubs
from pdl.rules.model import CallNode, NativeDeclaration, RuleFile


def stubs_for_missing(read: RuleFile | Program, supplied: Iterable[NativeSource]) -> str:
    """PDLL declares its natives; for other input, the calls tell their kinds."""
    compiled = compile_read([read])
    (program,) = compiled.programs
    natives = Natives(collect(supplied), program.tables)
    shadowed = {name for name, _ in compiled.shadowed if not natives.is_supplied(name)}
    declared = {} if isinstance(read, Program) else {one.name: one for one in read.natives}
    missing: dict[tuple[str, bool], NativeDeclaration] = {}
    for _, function, call in native_calls([program]):
        name, is_rewrite = call.as_call.name, call.opcode == "apply_rewrite"
        if name in shadowed or natives.find(name, is_rewrite) is None:
            kinds = function.registers
            parameters = tuple((f"arg{n}", kinds[r]) for n, r in enumerate(call.args))
            results = tuple(kinds[r] for r in call.results)
            nowhere = Span(Source("", ""), 0, 0)
            inferred = NativeDeclaration(name, is_rewrite, parameters, results, nowhere)
            missing.setdefault((name, is_rewrite), declared.get(name, inferred))
    return write_stubs(missing.values())


def find_shadowed(file: RuleFile) -> Iterator[Shadowed]:
    """The natives in use that have a C++ body, and the name of a built-in one."""
    nodes = [node for rule in file.rules for node in (*rule.match, *rule.rewrite)]
    called = {node.name for node in nodes if isinstance(node, CallNode)}
    built_in = Natives((), file.tables)
    for native in file.natives:
        name = native.name
        if native.code is not None and name in called and built_in.find(name, native.is_rewrite):
            message = (
                f"the C++ body of '{name}' is not run; the built-in '{name}' takes its place and "
                "may mean something else. Supply yours with --natives, or drop the body"
            )
            yield Shadowed(name, warning(message, native.span))
