"""The `func` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(td_files=("mlir/Dialect/Func/IR/FuncOps.td",))
