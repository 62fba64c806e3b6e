"""The virtual machine that runs bytecode.

An instruction is decoded when it is first reached into a *step*: a closure that takes the
registers and returns the place of the next step. `matching` and `rewriting` make these steps. For a
common outline of op, `specialise` links the quicker steps of `fused`, and leaves out the tests that
`partial` can decide in advance. `machine` runs both kinds.
"""
