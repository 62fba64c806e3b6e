"""The `complex` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(
    td_files=("mlir/Dialect/Complex/IR/ComplexOps.td",), replaceable=True, yields_to_file=True
)
