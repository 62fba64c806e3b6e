"""The `vector` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(td_files=("mlir/Dialect/Vector/IR/VectorOps.td",), replaceable=True)
