"""The `index` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(td_files=("mlir/Dialect/Index/IR/IndexOps.td",))
