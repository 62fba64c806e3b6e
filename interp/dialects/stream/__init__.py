"""IREE's `stream` dialect. It has hooks, but no table."""
