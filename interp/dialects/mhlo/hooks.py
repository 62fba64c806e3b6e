"""The hooks of `mhlo`."""

from __future__ import annotations

from interp.ir.attributes import Attribute, StringAttr
from interp.tables.hooks import Hooks


class MhloHooks(Hooks):
    constants = ("mhlo.constant",)
    broadcasts = (
        "mhlo.broadcast",
        "mhlo.broadcast_in_dim",
        "mhlo.dynamic_broadcast_in_dim",
        "mhlo.reshape",
    )

    def is_default_attribute(self, name: str, value: Attribute) -> bool:
        return name == "mhlo.layout_mode" and value == StringAttr("default")


HOOKS = MhloHooks()
