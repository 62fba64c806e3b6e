"""The `bufferization` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(
    td_files=("mlir/Dialect/Bufferization/IR/BufferizationOps.td",),
    replaceable=True,
    yields_to_file=True,
)
