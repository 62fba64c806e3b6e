"""Reading rule files: PDLL, and the `pdl` and `pdl_interp` dialects."""
