"""The IR: ops, values, types and attributes."""
