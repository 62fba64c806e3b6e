"""The `affine` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(
    td_files=("mlir/Dialect/Affine/IR/AffineOps.td",), replaceable=True, yields_to_file=True
)
