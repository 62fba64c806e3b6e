"""The `scf` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(td_files=("mlir/Dialect/SCF/IR/SCFOps.td",))
