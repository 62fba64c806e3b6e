"""Apply a pdl_interp matcher with xDSL. Usage: with_xdsl.py MATCHER.mlir INPUT.mlir OUTPUT.mlir

The workload's ops are registered first: xDSL gives all unregistered ops one name, and so would
match nothing.
"""

import sys
from pathlib import Path

from xdsl.context import Context
from xdsl.dialects import builtin, func, pdl, pdl_interp
from xdsl.irdl import IRDLOperation, irdl_op_definition, var_operand_def, var_result_def
from xdsl.parser import Parser
from xdsl.printer import Printer
from xdsl.transforms.apply_pdl_interp import ApplyPDLInterpPass

from tests.benchmarks.workload import ARITY


def main(matcher, source, output):
    context = Context()
    for dialect in (builtin.Builtin, func.Func, pdl.PDL, pdl_interp.PDLInterp):
        context.load_dialect(dialect)
    for name in ARITY:
        fields = {"name": f"toy.{name}", "ins": var_operand_def(), "outs": var_result_def()}
        context.load_op(irdl_op_definition(type(f"{name}Op", (IRDLOperation,), fields)))
    module = Parser(context, Path(source).read_text()).parse_module()
    ApplyPDLInterpPass(matcher).apply(context, module)
    with open(output, "w") as file:
        Printer(file, print_generic_format=True).print_op(module)


if __name__ == "__main__":
    main(*sys.argv[1:])
