"""IREE's `flow` dialect. It has hooks, but no table."""
