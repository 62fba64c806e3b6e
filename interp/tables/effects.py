"""What an op does beside giving its results."""

from enum import IntEnum, auto
from typing import NamedTuple

from interp.ir.core import Op
from interp.ir.types import DialectType, MemRefType
from interp.tables.hooks import hooks_of


class Effect(IntEnum):
    """Each allows for those before it. An unused op may go if its effect is below `WRITES`."""

    NONE = auto()
    READS = auto()
    ALLOCATES = auto()
    WRITES = auto()
    UNKNOWN = auto()


_TABLE_EFFECTS = {
    "read": Effect.READS,
    "allocate": Effect.ALLOCATES,
    "write": Effect.WRITES,
    "free": Effect.WRITES,
}
_SPECULATABLE = ("AlwaysSpeculatableImplTrait", "RecursivelySpeculatableImplTrait")


class Effects(NamedTuple):
    """An op's own effects. A terminator's transfer of control is not among them."""

    kind: Effect
    recursive: bool = False  # it also has the effects of the ops in its regions
    speculatable: bool = False  # it may run where it would not have, if its regions' ops may


def effects_of(op: Op) -> Effects:
    """Depends only on the op's signature and the types of its operands."""
    info = op.signature.info
    if info is None:
        return Effects(Effect.UNKNOWN)
    hooks = hooks_of(op.name)
    if (found := hooks.effects_of(op)) is not None:
        return found
    recursive = "RecursiveMemoryEffects" in info.traits
    if info.effects is not None:
        kind = max([_TABLE_EFFECTS[effect] for effect in info.effects], default=Effect.NONE)
    elif "MemoryEffectsOpInterface" in info.traits:
        # It may have effects of its own, even if it has the recursive trait.
        kind = hooks.computed_effect(op) or Effect.UNKNOWN
    else:
        kind = Effect.NONE if recursive else Effect.UNKNOWN
    speculatable = kind is Effect.NONE and not info.traits.isdisjoint(_SPECULATABLE)
    return Effects(kind, recursive, speculatable)


def is_always_pure(op: Op) -> bool:
    """Whether it has no effect of its own, whatever its types and its attributes' values are."""
    info = op.signature.info
    if info is None or info.effects != [] or op.name in hooks_of(op.name).custom_calls:
        return False
    return effects_of(op).kind is Effect.NONE


def may_take_buffers(op: Op) -> bool:
    """Whether an operand is a memref, or has a dialect's type, which may be a buffer too."""
    return any(isinstance(operand.type, MemRefType | DialectType) for operand in op.operands)
