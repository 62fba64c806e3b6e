"""What can be taken from an op without making it invalid.

Of a known op the table tells. An op of a made-up dialect may be anything. In between are the ops of
real dialects that we have no table for: these may go as a whole, but are otherwise left alone.
"""

from __future__ import annotations

import re

from interp.ir.core import Op
from interp.ir.symbols import symbol_name
from interp.tables.captures import Captures, captures_of
from interp.tables.hooks import hooks_of

_REAL_DIALECTS = re.compile(
    r"(?:acc|affine|amdgpu|amx|arm_\w+|async|bufferization|complex|dlti|emitc|gpu|irdl|llvm"
    r"|ml_program|mpi|nvgpu|nvvm|omp|pdl|pdl_interp|ptr|quant|rocdl|shape|shard|smt|sparse_tensor"
    r"|spirv|transform|wasmssa|x86vector|xegpu|xevm"
    r"|mhlo|vhlo|sdy|flow|stream|hal|util|vm|iree_\w+|torch|tf|tfl|tt)\."
)
_TERMINATOR_NAME = re.compile(r"[._](?:return|yield|terminator|end)$")

# Optional attributes on which no verifier depends, and discardable ones on which one does.
_HINTS = ("arg_attrs", "res_attrs", "no_inline", "precision_config", "fastmath", "overflowFlags")
_STRUCTURAL = ("sym_name", "gpu.container_module", "gpu.kernel", "transform.with_named_sequence")


def is_made_up(op: Op) -> bool:
    return op.signature.info is None and not _REAL_DIALECTS.match(op.name)


def is_removable(op: Op) -> bool:
    """Whether its block can do without it."""
    parent = op.parent
    if parent is None or op.successors or op.has_trait("Terminator"):
        return False
    if op.next is not None or parent.has_trait("NoTerminator"):
        return True
    is_lone_block = op.block is not None and len(op.block.region.blocks) == 1
    if parent.signature.info is not None or not is_lone_block or _TERMINATOR_NAME.search(op.name):
        return False
    return is_made_up(parent) or op.signature.info is not None or symbol_name(op) is not None


def has_free_body(op: Op) -> bool:
    """Whether ops can be taken from its regions."""
    return not hooks_of(op.name).has_fixed_bodies or captures_of(op) is not Captures.NOTHING


def can_unwrap(op: Op) -> bool:
    """Whether the ops in its regions are as valid in its place."""
    if any(len(region.blocks) > 1 for region in op.regions) or symbol_name(op) is not None:
        return False
    is_open = captures_of(op) is Captures.ANYTHING
    is_plain = is_open or hooks_of(op.name).has_plain_bodies or is_made_up(op)
    return bool(op.regions) and is_plain and is_removable(op)


def spare_attributes(op: Op) -> list[str]:
    if is_made_up(op):
        names = list(op.attributes)
    else:
        is_known = op.signature.info is not None
        names = [name for name in op.signature.discardable if is_known or "." in name]
        names += [name for name in _HINTS if is_known and name in op.attributes]
    spare = [name for name in dict.fromkeys(names) if name not in _STRUCTURAL]
    if op.parent is None and "sym_name" in op.attributes:
        spare.append("sym_name")  # nothing can refer to the root
    return spare
