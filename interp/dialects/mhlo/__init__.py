"""XLA's `mhlo` dialect. It has hooks, but no table."""
