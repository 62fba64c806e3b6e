"""What the ops of StableHLO mean. They know no poison and no undefined behaviour."""

from dataclasses import replace

from interp.dialects.stablehlo.meanings import elements, shapes

MEANINGS = [
    replace(meaning, has_poison=False, tensors_only=True)
    for meaning in (*elements.MEANINGS, *shapes.MEANINGS)
]
