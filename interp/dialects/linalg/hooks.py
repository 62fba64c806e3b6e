"""The hooks of `linalg`."""

from __future__ import annotations

from interp.ir.core import Op, Region, Registry
from interp.tables.captures import Captures
from interp.tables.effects import Effect, may_take_buffers
from interp.tables.hooks import Hooks


class LinalgHooks(Hooks):
    has_fixed_bodies = True  # those of the named ops

    def computed_effect(self, op: Op) -> Effect:
        return Effect.WRITES if may_take_buffers(op) else Effect.NONE

    def implies_body(self, op: Op) -> bool:
        return op.name == "linalg.fill" or op.has_trait("LinalgContractionOpInterface")

    def implied_body(self, op: Op, dialects: Registry) -> Region:
        from interp.dialects.linalg.bodies import implied_body

        return implied_body(op, dialects)

    def captures(self, op: Op) -> Captures | None:
        """Only constants, since what `linalg.index` gives depends on the op around it."""
        return Captures.CONSTANTS if op.name == "linalg.generic" else None


HOOKS = LinalgHooks()
