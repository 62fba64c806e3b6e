"""The `tosa` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(td_files=("mlir/Dialect/Tosa/IR/TosaOps.td",), replaceable=True)
