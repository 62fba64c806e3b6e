"""What an op does beside giving its results."""

from __future__ import annotations

from typing import NamedTuple

from interp.ir.core import Op
from interp.ir.types import DialectType, MemRefType
from interp.tables.hooks import ask_dialect

# Each kind allows for those before it. An unused op may go if its kind is below WRITES.
NONE, READS, ALLOCATES, WRITES, UNKNOWN = range(5)

_KINDS = {"read": READS, "allocate": ALLOCATES, "write": WRITES, "free": WRITES}
_SPECULATABLE = ("AlwaysSpeculatableImplTrait", "RecursivelySpeculatableImplTrait")


class Effects(NamedTuple):
    """An op's own effects. A terminator's transfer of control is not among them."""

    kind: int
    recursive: bool = False  # it also has the effects of the ops in its regions
    speculatable: bool = False  # it may run where it would not have, if its regions' ops may


def effects_of(op: Op) -> Effects:
    """Depends only on the op's signature and the types of its operands."""
    info = op.signature.info
    if info is None:
        return Effects(UNKNOWN)
    found: Effects | None = ask_dialect(op.name, "effects_of", op)
    if found is not None:
        return found
    recursive = "RecursiveMemoryEffects" in info.traits
    if info.effects is not None:
        kind = max([_KINDS[effect] for effect in info.effects], default=NONE)
    elif "MemoryEffectsOpInterface" in info.traits:
        kind = _computed_kind(op)  # the recursive trait does not mean that it has none itself
    else:
        kind = NONE if recursive else UNKNOWN
    return Effects(kind, recursive, kind == NONE and not info.traits.isdisjoint(_SPECULATABLE))


def _computed_kind(op: Op) -> int:
    """MLIR works these effects out in C++. In linalg and vector, they are on the buffers given."""
    if not op.name.startswith(("linalg.", "vector.")):
        return UNKNOWN
    if not any(isinstance(operand.type, MemRefType | DialectType) for operand in op.operands):
        return NONE
    return READS if op.name in ("vector.transfer_read", "vector.gather") else WRITES
