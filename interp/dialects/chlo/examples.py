"""What the fuzzer should know of `chlo` ops beyond their table."""

from interp.tables.examples import ConstantOp, Examples

EXAMPLES = Examples(on_tensors=True, constant=ConstantOp("stablehlo.constant", "value"))
