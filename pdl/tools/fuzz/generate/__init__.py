"""Random rules and IR, for `pdl.strategies` and `pdl fuzz`.

    rules        PDLL text over a few made-up ops
    modules      functions with work for the clean-ups
    mutate       damaged text and bytecode
    demands      compiled rules ─► what each asks of the IR
    ir           demands ─► a function that matches them or nearly does, through:
      plant      one rule's match, grown downwards from its root in a `sketch`
      ops        one valid op for given result types; `recipes` know more than the tables
      hints      what its native constraints want
      vocabulary what the rules tell of ops that have no table
      literals   types and attributes

All chance comes from `dice`, so a seed or hypothesis can drive any of it.
"""
