"""What the fuzzer should know of `tensor` ops beyond their table."""

from interp.tables.examples import Examples

EXAMPLES = Examples(on_tensors=True)
