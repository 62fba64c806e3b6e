"""Bytecode: the program, its checks, and the `.pdlc` file."""
