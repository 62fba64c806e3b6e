"""What the fuzzer should know of `tosa` ops beyond their table."""

from interp.tables.examples import ConstantOp, Examples

EXAMPLES = Examples(on_tensors=True, constant=ConstantOp("tosa.const", "values"))
