"""Random rules and IR, for `pdl.strategies` and `pdl fuzz`.

    rules        PDLL text over a few made-up ops
    modules      functions with work for the clean-ups
    mutate       damaged text and bytecode
    patterns     bytecode ─► the graph of what each rule asks of the IR
    ir           patterns ─► a function that matches them or nearly does, through:
      function   the function under construction
      plant      one rule's match, grown downwards from its root
      bodies     the regions that it looks into
      ops        one valid op for given result types, by its table and its dialect's `examples.py`
      hints      what its native constraints want
      vocabulary what the rules tell of ops that have no table
      literals   types and attributes

All chance comes from `dice`, so a seed or hypothesis can drive any of it.
"""
