"""The hooks of `chlo`."""

from __future__ import annotations

from interp.dialects.stablehlo.hooks import HloHooks


class ChloHooks(HloHooks):
    constants = ("chlo.constant_like",)


HOOKS = ChloHooks()
