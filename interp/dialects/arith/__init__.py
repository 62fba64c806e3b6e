"""The `arith` dialect."""
