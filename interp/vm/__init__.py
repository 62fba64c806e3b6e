"""The virtual machine that runs bytecode.

An instruction is decoded when it is first reached into a *step*: a closure that takes the
registers and returns the place of the next step. `matching` and `rewriting` make the steps,
`specialise` leaves out those that `shapes` already decide, and `machine` runs them.
"""
