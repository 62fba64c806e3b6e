"""The `linalg` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(
    td_files=(
        "mlir/Dialect/Linalg/IR/LinalgOps.td",
        "mlir/Dialect/Linalg/IR/LinalgStructuredOps.td",
        "mlir/Dialect/Linalg/IR/LinalgRelayoutOps.td",
    ),
    replaceable=True,
)
