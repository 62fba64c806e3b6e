"""Compile PDLL and PDL rewrite rules, and apply them to MLIR text."""
