"""The hooks of `ub`."""

from __future__ import annotations

import re

from interp.tables.hooks import Hooks

_POISON = re.compile(r"#ub(?:\.|<\s*)poison\s*>$")


class UbHooks(Hooks):
    def canonical_attribute(self, text: str) -> str | None:
        return "#ub.poison" if _POISON.match(text) else None


HOOKS = UbHooks()
