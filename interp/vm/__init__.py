"""The virtual machine that runs bytecode.

An instruction is decoded when it is first reached into a *step*: a closure that takes the
registers and returns the place of the next step. `matching` and `rewriting` make these steps. For a
common outline of op, `specialise` links the quicker steps of `fused`, and leaves out the tests that
`partial` can decide in advance. Where constraints declare what they read, `neighbourhoods` leaves
out more. `machine` runs all these, and `reach` says where a change calls for another try.
"""
