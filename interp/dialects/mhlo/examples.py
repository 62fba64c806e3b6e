"""What the fuzzer should know of `mhlo` ops."""

from interp.tables.examples import Examples

EXAMPLES = Examples(on_tensors=True)
