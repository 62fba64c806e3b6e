"""The hooks of `linalg`."""

from __future__ import annotations

from collections.abc import Mapping

from interp.dialects.linalg import bodies, checks
from interp.dialects.linalg.checks import STRUCTURED
from interp.dialects.linalg.maps import INDEXING_MAPS, default_maps
from interp.ir.attributes import Attribute, DictAttr
from interp.ir.core import IMPLIED, Op, Region, Registry
from interp.ir.opinfo import OpInfo
from interp.ir.types import TensorType
from interp.tables.captures import Captures
from interp.tables.effects import Effect, Effects, may_take_buffers
from interp.tables.hooks import Hooks
from interp.tables.relations import Types, split_operands

_WITH_OWN_BODY = ("linalg.generic", "linalg.map", "linalg.reduce")
_OUTPUT_GROUPS = ("outputs", "output", "inits", "init")


def _is_stale(op: Op) -> bool:
    """Whether a rule has changed what a body that was implied in the text follows from."""
    ops = list(op.regions[0].blocks[0]) if op.regions and op.regions[0].blocks else []
    if not ops or ops[-1].origin != IMPLIED:
        return False
    try:
        body = bodies.implied_body(op.name, op.operands, op.attributes.get)
    except ValueError:
        return True
    return [inner.name for inner in ops] != [step.name for step in body.steps]


class LinalgHooks(Hooks):
    has_fixed_bodies = True  # those of the named ops
    cached_attributes = frozenset({"linalg.memoized_indexing_maps"})

    def infer_result_types(
        self, info: OpInfo, operands: Types, attributes: DictAttr
    ) -> Types | None:
        groups = split_operands(info, operands, attributes) or {}
        outputs = next((groups[key] for key in _OUTPUT_GROUPS if key in groups), None)
        return outputs and tuple([type_ for type_ in outputs if isinstance(type_, TensorType)])

    def check_types(self, op: Op) -> str | None:
        return checks.check_operands(op) if op.has_trait(STRUCTURED) else None

    def check_context(self, op: Op) -> str | None:
        if op.name == "linalg.index":
            return checks.check_index(op)
        if op.name == bodies.YIELD and op.parent and op.parent.has_trait(STRUCTURED):
            return checks.check_body(op.parent)
        if self.implies_body(op) and _is_stale(op):
            return f"the body of '{op.name}' no longer follows from the op; build a new one"
        return checks.check_body(op) if op.has_trait(STRUCTURED) else None

    def effects_of(self, op: Op) -> Effects | None:
        """MLIR does not say that the Winograd transforms, which take only tensors, have none."""
        is_winograd = op.name.startswith("linalg.winograd_")
        return Effects(self.computed_effect(op)) if is_winograd else None

    def computed_effect(self, op: Op) -> Effect:
        return Effect.WRITES if may_take_buffers(op) else Effect.NONE

    def implies_body(self, op: Op) -> bool:
        return op.has_trait(STRUCTURED) and op.name not in _WITH_OWN_BODY

    def implied_body(self, op: Op, dialects: Registry) -> Region:
        body = bodies.implied_body(op.name, op.operands, op.attributes.get)
        return bodies.new_region(body, dialects, op.start)

    def implied_attributes(self, op: Op) -> Mapping[str, Attribute]:
        info, maps = op.signature.info, default_maps(op.name, op.operands)
        return {INDEXING_MAPS: maps} if maps and info and INDEXING_MAPS in info.own_names else {}

    def captures(self, op: Op) -> Captures | None:
        """Only constants, since what `linalg.index` gives depends on the op around it."""
        return Captures.CONSTANTS if op.name in _WITH_OWN_BODY else None


HOOKS = LinalgHooks()
