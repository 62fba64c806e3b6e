"""IREE's `hal` dialect. It has hooks, but no table."""
