"""The hooks of `tensor`."""

from __future__ import annotations

from types import MappingProxyType

from interp.ir.core import Op
from interp.tables.captures import Captures
from interp.tables.hooks import Hooks
from interp.tables.infer import concatenated_type


class TensorHooks(Hooks):
    result_type_rules = MappingProxyType({"tensor.concat": concatenated_type})
    broadcasts = ("tensor.splat",)

    def captures(self, op: Op) -> Captures | None:
        return Captures.ANYTHING if op.name in ("tensor.generate", "tensor.pad") else None


HOOKS = TensorHooks()
