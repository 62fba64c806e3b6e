"""The `quant` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(
    td_files=("mlir/Dialect/Quant/IR/QuantOps.td",), replaceable=True, yields_to_file=True
)
