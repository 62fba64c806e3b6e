"""The `arith` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(td_files=("mlir/Dialect/Arith/IR/ArithOps.td",), native_prefix="Arith")
