"""The `chlo` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(td_files=("stablehlo/dialect/ChloOps.td",))
