"""The hooks of `stream`."""

from __future__ import annotations

from interp.dialects.flow.hooks import IreeHooks


class StreamHooks(IreeHooks):
    executables = ("stream.executable",)


HOOKS = StreamHooks()
