"""The `shape` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(
    td_files=("mlir/Dialect/Shape/IR/ShapeOps.td",), replaceable=True, yields_to_file=True
)
