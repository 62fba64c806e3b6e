"""Running programs on jaxlib's reference interpreter for StableHLO.

XLA would not do: it makes many of the same rewrites itself, and some that are not exact.
"""

import math

from interp.ir.dense import scalar_type
from interp.ir.types import FloatType
from interp.tables.literals import parse_attribute
from tests.patterns.programs import COMPLEX, PAIRS, A, B


def edge_inputs(name, type_):
    """Each pair of edge values for `x` and `y`; for other shapes, numbers that mostly differ."""
    count = math.prod(type_.shape)
    if name == "p":
        return [(at + at // 12) % 2 for at in range(count)]
    if count == PAIRS and name in ("x", "y"):
        return (A if name == "x" else B).numbers(type_.element)
    return [at * (3 if name == "y" else 1) or -0.0 for at in range(count)]


def ordinary_inputs(_, type_):
    return [1 + at % 7 / 4 for at in range(math.prod(type_.shape))]


def _caller(program, inputs):
    """Gives a complex result in two parts, as jaxlib's bindings cannot pass it whole."""
    lines = [
        f"%{name} = stablehlo.constant {type_.dense(inputs(name, type_), 'tensor')}"
        for name, type_ in program.arguments.items()
    ]
    names = ", ".join(f"%{name}" for name in program.arguments)
    types = ", ".join(map(program.spelled, program.arguments.values()))
    whole = program.spelled(program.result)
    lines.append(f"%result = call @program({names}) : ({types}) -> {whole}")
    results, given = "%result", whole
    if program.result.element == COMPLEX:
        part = program.spelled(program.result._replace(element="f32"))
        lines += [
            f"%{it} = stablehlo.{it} %result : ({whole}) -> {part}" for it in ("real", "imag")
        ]
        results, given = "%real, %imag", f"{part}, {part}"
    return "\n".join(
        [f"func.func @main() -> ({given}) {{", *lines, f"return {results} : {given} }}"]
    )


def interpret(program, texts, inputs=edge_inputs):
    """For each version of the program, the numbers in its result."""
    from jaxlib.mlir import ir
    from jaxlib.mlir.dialects import stablehlo

    caller, results = _caller(program, inputs), []
    for text in texts:
        module = ir.Module.parse(text.replace("@main", "@program") + caller)
        parts = [parse_attribute(str(part)) for part in stablehlo.eval_module(module, [])]
        results.append([number for part in parts for number in _numbers(part)])
    return results


def _numbers(constant):
    scalar = scalar_type(constant.type)
    raw = constant.scalars() * (constant.type.count if constant.is_splat else 1)
    return list(map(scalar.format.decode, raw)) if isinstance(scalar, FloatType) else raw
