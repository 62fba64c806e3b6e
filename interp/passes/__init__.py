"""Clean-ups: dead-code elimination, common subexpressions and deduplication."""
