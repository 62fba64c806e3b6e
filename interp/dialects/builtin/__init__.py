"""The `builtin` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(td_files=("mlir/IR/BuiltinOps.td",))
