"""The runtime: MLIR text, the IR, the bytecode VM and the clean-ups. Private to `pdl`."""
