"""The `cf` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(td_files=("mlir/Dialect/ControlFlow/IR/ControlFlowOps.td",))
