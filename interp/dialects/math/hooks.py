"""The hooks of `math`."""

from __future__ import annotations

from interp.tables.hooks import Hooks


class MathHooks(Hooks):
    permissions = ("fastmath",)


HOOKS = MathHooks()
