"""The `tensor` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(td_files=("mlir/Dialect/Tensor/IR/TensorOps.td",))
