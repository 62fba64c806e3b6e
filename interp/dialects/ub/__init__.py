"""The `ub` dialect."""
