"""The `ub` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(td_files=("mlir/Dialect/UB/IR/UBOps.td",))
