"""The hooks of `linalg`."""

from __future__ import annotations

from interp.ir.core import Op
from interp.tables.captures import Captures
from interp.tables.effects import Effect, may_take_buffers
from interp.tables.hooks import Hooks


class LinalgHooks(Hooks):
    has_fixed_bodies = True  # those of the named ops

    def computed_effect(self, op: Op) -> Effect:
        return Effect.WRITES if may_take_buffers(op) else Effect.NONE

    def captures(self, op: Op) -> Captures | None:
        """Only constants, since what `linalg.index` gives depends on the op around it."""
        return Captures.CONSTANTS if op.name == "linalg.generic" else None


HOOKS = LinalgHooks()
