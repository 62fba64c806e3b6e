"""The hooks of `hal`."""

from __future__ import annotations

from interp.dialects.flow.hooks import IreeHooks


class HalHooks(IreeHooks):
    executables = ("hal.executable",)


HOOKS = HalHooks()
