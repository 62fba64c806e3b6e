"""Running a function before and after a rewrite, for `rewrite --validate` and `fuzz --run`.

compare      two programs on the same inputs ─► a difference, or none
programs     the functions of a module that can be run
inputs       seeded `arrays` for their arguments
specified    what the ops' meanings leave open: poison, undefined behaviour and rounding
engine       what runs a program, always in another process: `jaxlib` or `mlir_runner`
"""
