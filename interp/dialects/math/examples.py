"""What the fuzzer should know of `math` ops beyond their table."""

from interp.tables.examples import Examples

EXAMPLES = Examples(is_reliable=lambda _: True)
