"""Facts about ops: one table a dialect, and what follows from it."""
