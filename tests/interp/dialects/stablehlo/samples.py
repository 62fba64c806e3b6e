"""The files that hold every op as jaxlib prints it, and jaxlib as the judge of IR."""

import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

from interp.support.diagnostics import Source
from interp.text.printer import print_module
from interp.text.reader import read_module

DIALECTS = ("stablehlo", "chlo", "sdy")
# The file of each dialect is valid in every supported jaxlib. This one has what 0.12 added.
NEWER = "newer"


def sample(dialect):
    return (Path(__file__).parent / f"{dialect}.mlir").read_text(encoding="utf-8")


def read(text, **options):
    return read_module(Source("input.mlir", text), **options)


def reprint(text, style):
    return print_module(read(text), style)


def function(body, **arguments):
    parameters = ", ".join(f"%{name}: {type_}" for name, type_ in arguments.items())
    return f"func.func @f({parameters}) {{\n{body}\nreturn\n}}\n"


def jaxlib_is_older():
    """Whether the installed jaxlib may lack what the sample `NEWER` holds."""
    return tuple(map(int, version("jaxlib").split(".")[:2])) < (0, 12)


@cache
def jax_context():
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir
    from jaxlib.mlir.dialects import stablehlo

    context = make_ir_context()
    # Only reading an artifact makes jaxlib load the dialect of quantized types.
    empty, current = ir.Module.parse("", context), stablehlo.get_current_version()
    artifact = stablehlo.serialize_portable_artifact(empty, current)
    stablehlo.deserialize_portable_artifact(context, artifact)
    return context


def jax_module(text):
    from jaxlib.mlir import ir

    return ir.Module.parse(text, jax_context())


def jax_ops(module):
    """In the order of `Module.ops`."""
    from jaxlib.mlir import ir

    ops = []

    def visit(op):
        ops.append(op)
        return ir.WalkResult.ADVANCE

    module.operation.walk(visit, ir.WalkOrder.PRE_ORDER)
    return ops[1:]


def jax_meaning(text):
    """The generic form, less the lists of empty attributes that no custom form can spell."""
    generic = jax_module(text).operation.get_asm(print_generic_op_form=True)
    return re.sub(r"(arg|res)_attrs = \[\{\}(, \{\})*\], ", "", generic)


def structure(module):
    """All that a rule could see, without the values' names."""
    numbers, lines = {}, []
    for op in module.ops():
        blocks = [block for region in op.regions for block in region.blocks]
        arguments = [[argument.type for argument in block.arguments] for block in blocks]
        for value in (*op.results, *[a for block in blocks for a in block.arguments]):
            numbers[value] = len(numbers)
        lines.append((op.signature.key(), [numbers[v] for v in op.operands], arguments))
    return lines
