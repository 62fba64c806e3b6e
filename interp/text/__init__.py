"""Reading and printing MLIR text."""
