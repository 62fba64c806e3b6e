"""The hooks of `mhlo`."""

from __future__ import annotations

from interp.tables.hooks import Hooks


class MhloHooks(Hooks):
    constants = ("mhlo.constant",)
    broadcasts = (
        "mhlo.broadcast",
        "mhlo.broadcast_in_dim",
        "mhlo.dynamic_broadcast_in_dim",
        "mhlo.reshape",
    )


HOOKS = MhloHooks()
