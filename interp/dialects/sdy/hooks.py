"""The hooks of Shardy's `sdy` dialect: MLIR's spelling of meshes and shardings."""

from __future__ import annotations

import re

from interp.tables.hooks import Hooks

_STRING = r'"(?:[^"\\\n]++|\\.)*+"'
_NAMES = (
    "mesh|sharding|sharding_per_value|manual_axes|axis_ref_list|list_of_axis_ref_lists"
    "|all_to_all_param_list"
)
_KNOWN = re.compile(rf"#sdy(?:\.|<\s*)(?:{_NAMES})\b")
_TOKEN = re.compile(rf"{_STRING}|//.*|[\w$.]++|\S")
_WRAPPED = re.compile(r"#sdy<(\w++<.*>)>")


class SdyHooks(Hooks):
    def canonical_attribute(self, text: str) -> str | None:
        """These differ from MLIR's spelling in spacing, which is one space after a comma."""
        if not _KNOWN.match(text):
            return None
        pieces = [""]
        for token in _TOKEN.findall(text):
            if token.startswith("//"):
                continue
            if token == "sum" and pieces[-2:] == ["unreduced", "="]:
                continue  # the default
            if pieces[-1][-1:].isalnum() and token[0].isalnum():
                return None  # not a valid attribute, and joining the words could make it one
            is_spaced = token == "," or (token == ":" and pieces[-1] == "}")
            pieces.append(token + " " if is_spaced else token)
        spelled = "".join(pieces)
        wrapped = _WRAPPED.fullmatch(spelled)
        return f"#sdy.{wrapped[1]}" if wrapped else spelled


HOOKS = SdyHooks()
