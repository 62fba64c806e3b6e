"""The `stablehlo` dialect."""

from interp.tables.packages import DialectInfo

INFO = DialectInfo(td_files=("stablehlo/dialect/StablehloOps.td",), native_prefix="Hlo")
