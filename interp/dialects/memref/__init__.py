"""The `memref` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(td_files=("mlir/Dialect/MemRef/IR/MemRefOps.td",))
