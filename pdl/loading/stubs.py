"""Stubs: the start of a Python natives file, with one typed function for each declaration."""

from __future__ import annotations

import keyword
import re
import textwrap
from collections.abc import Iterable

from interp.bytecode import program
from interp.support.diagnostics import printable
from pdl.rules.model import NativeDeclaration

_ANNOTATIONS = {
    program.OP: "Op",
    program.VALUE: "Value",
    program.ATTRIBUTE: "Attribute",
    program.TYPE: "Type",
    program.OPS: "Sequence[Op]",
    program.VALUES: "Sequence[Value]",
    program.ATTRIBUTES: "Sequence[Attribute]",
    program.TYPES: "Sequence[Type]",
}
_IMPORTED = ("Attribute", "Op", "Rewriter", "Type", "Value", "constraint", "rewrite")
_RESERVED = frozenset({*_IMPORTED, "Sequence", "NotImplementedError", "bool", "tuple", "__debug__"})
_HEADER = f'''\
"""Native constraints and rewrites. Give this file to `pdl rewrite --natives`."""

from collections.abc import Sequence

from pdl.natives import {", ".join(_IMPORTED)}
'''


def write_stubs(declarations: Iterable[NativeDeclaration]) -> str:
    """Python source that defines each native once, with a body that is still to be written."""
    unique: dict[tuple[str, bool], NativeDeclaration] = {}
    for declaration in declarations:
        unique.setdefault((declaration.name, declaration.is_rewrite), declaration)
    functions = set(_RESERVED)
    return "\n\n".join([_HEADER, *(_stub(native, functions) for native in unique.values())])


def _stub(native: NativeDeclaration, functions: set[str]) -> str:
    function = _fresh_identifier(native.name, functions)
    decorator = "rewrite" if native.is_rewrite else "constraint"
    if function != native.name:
        decorator += f"(name={_string(native.name)})"
    parameters = ["rewriter: Rewriter"] if native.is_rewrite else []
    taken = {*_RESERVED, "rewriter"}
    for name, kind in native.parameters:
        parameters.append(f"{_fresh_identifier(name, taken)}: {_ANNOTATIONS[kind]}")
    lines = [
        f"@{decorator}",
        f"def {function}({', '.join(parameters)}) -> {_returns(native)}:",
        *_comments(native.code or ""),
        "    raise NotImplementedError",
    ]
    return "\n".join(lines) + "\n"


def _returns(native: NativeDeclaration) -> str:
    results = [_ANNOTATIONS[kind] for kind in native.result_kinds]
    if not results:
        return "None" if native.is_rewrite else "bool"
    annotation = results[0] if len(results) == 1 else f"tuple[{', '.join(results)}]"
    return annotation if native.is_rewrite else f"{annotation} | None"


def _fresh_identifier(name: str, taken: set[str]) -> str:
    """A Python name as close to `name` as can be, which is then taken too."""
    base = re.sub(r"\W+", "_", name.strip("<>"), flags=re.ASCII)
    # Names such as `__getattr__` mean something to the module that holds them.
    if not base.isidentifier() or base.startswith("__"):
        base = f"native_{base}"
    identifier = f"{base}_" if keyword.iskeyword(base) else base
    while identifier in taken:
        identifier += "_"
    taken.add(identifier)
    return identifier


def _string(text: str) -> str:
    escaped = text.encode("unicode_escape").decode().replace('"', '\\"')
    return f'"{escaped}"'


def _comments(code: str) -> list[str]:
    """Whatever ends a line in Python ends one here too, so that the code stays a comment."""
    lines = textwrap.dedent("\n".join(code.expandtabs(4).splitlines())).strip("\n").splitlines()
    heading = ["    # In C++:"] if lines else []
    return heading + [f"    #   {printable(line)}".rstrip() for line in lines]
