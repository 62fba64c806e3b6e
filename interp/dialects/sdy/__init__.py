"""The `sdy` dialect."""
