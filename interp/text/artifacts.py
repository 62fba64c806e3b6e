"""StableHLO's portable artifacts, which `jax.export` writes: MLIR's binary format, holding VHLO.

VHLO has a versioned copy of each StableHLO op, so no rule for StableHLO matches it. jaxlib converts
between the two.
"""

from __future__ import annotations

from interp.ir.core import Module
from interp.support.diagnostics import Diagnostic, Place, error, note, shorten
from interp.text.binary_header import read_header
from interp.text.outside import Tool, ToolError

_PORTABLE = {"builtin", "vhlo"}


def artifact_version(data: bytes) -> str | None:
    """None unless these bytes are a whole portable artifact."""
    try:
        return read_header(data).artifact_version
    except ValueError:
        return None


def to_stablehlo(
    data: bytes, flags: list[str], jaxlib: list[Tool], place: Place
) -> tuple[Tool, bytes]:
    """VHLO, as text or binary, converted to StableHLO in generic form."""
    version = artifact_version(data)
    what = f"this portable artifact of StableHLO {version}" if version else "this file as VHLO"
    if not jaxlib:
        raise error(f"reading {what} needs JAX in the same Python: pip install jax", place)
    try:
        return jaxlib[0], jaxlib[0].run(data, "--from-vhlo", "--mlir-print-op-generic", *flags)
    except ToolError as problem:
        hint = note("if a newer JAX wrote it: pip install --upgrade jax")
        raise error(f"cannot read {what}: {problem}", place, None, [hint]) from None


def to_artifact(text: bytes, original: bytes, jaxlib: Tool) -> bytes:
    """StableHLO as an artifact that each consumer of `original` can read. Raises `ToolError`."""
    header = read_header(original)
    others = set(header.dialects) - _PORTABLE
    flags = ["--allow-other-dialects"] if others else []
    data = jaxlib.run(text, f"--to-vhlo={header.artifact_version}", *flags)
    for dialect in read_header(data).dialects:
        if dialect not in others | _PORTABLE:
            raise ToolError(f"the rules left an op of '{shorten(dialect)}', which is not portable")
    return data


def vhlo_warning(module: Module) -> Diagnostic | None:
    """For a module that was not converted, and rules that name no op of VHLO."""
    op = next((op for op in module.ops() if op.name.startswith("vhlo.")), None)
    if op is None:
        return None
    message = "this is VHLO, which no rule for StableHLO matches; --opt-tool jaxlib converts it"
    return Diagnostic(message, module.place(op), severity="warning")
