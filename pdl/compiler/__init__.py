"""From rules to bytecode. `pipeline` has the whole on one page."""
