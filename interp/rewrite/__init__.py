"""The only code that changes IR."""
