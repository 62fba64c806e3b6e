"""Scanning MLIR text, and reading its types and attributes."""
