"""Facts about ops: one table a dialect, and the checks and inference that follow from it."""
