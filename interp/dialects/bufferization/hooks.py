"""The hooks of `bufferization`."""

from __future__ import annotations

from interp.ir.attributes import DictAttr
from interp.ir.core import Op
from interp.ir.opinfo import OpInfo
from interp.ir.types import I1
from interp.tables.effects import Effect, Effects, may_take_buffers
from interp.tables.hooks import Hooks
from interp.tables.relations import Types, split_operands


class BufferizationHooks(Hooks):
    def infer_result_types(
        self, info: OpInfo, operands: Types, attributes: DictAttr
    ) -> Types | None:
        """A `dealloc` gives a condition for each buffer that it retains."""
        retained = (split_operands(info, operands, attributes) or {}).get("retained")
        return None if retained is None else (I1,) * len(retained)

    def effects_of(self, op: Op) -> Effects | None:
        match op.name.removeprefix("bufferization."):
            case "alloc_tensor" | "clone":
                return Effects(Effect.ALLOCATES)
            case "to_buffer" if "read_only" not in op.attributes:
                # MLIR calls it pure, but two of them may be written to as two buffers.
                return Effects(Effect.ALLOCATES)
            case "materialize_in_destination":
                return Effects(Effect.WRITES if may_take_buffers(op) else Effect.NONE)
        return None


HOOKS = BufferizationHooks()
