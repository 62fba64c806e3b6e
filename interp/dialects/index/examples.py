"""What the fuzzer should know of `index` ops beyond their table."""

from collections.abc import Sequence

from interp.dialects.arith.examples import is_index_cast
from interp.ir.opinfo import OpInfo
from interp.ir.types import Type
from interp.tables.examples import Examples, shapes_agree


def _accepts(info: OpInfo, types: Sequence[Type]) -> bool:
    if info.name in ("index.casts", "index.castu") and not is_index_cast(*types):
        return False
    return shapes_agree(info, types)


EXAMPLES = Examples(accepts=_accepts, is_reliable=lambda _: True)
