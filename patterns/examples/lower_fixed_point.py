"""The natives of lower_fixed_point.pdll."""

from pdl.natives import (
    Attribute,
    IntegerAttr,
    IntegerType,
    Rewriter,
    Type,
    Value,
    parameters_of,
    rewrite,
)


@rewrite(name="Product")
def product(rewriter: Rewriter, lhs: Value, rhs: Value, fixed: Type, rounding: Attribute) -> Value:
    """Multiply in a type too wide to overflow, and shift the extra fraction bits out."""
    parameters = parameters_of(fixed)
    width, frac = parameters["width"], parameters["frac"]
    wide = IntegerType(2 * max(width, frac + 1))

    def apply(name: str, *operands: Value, gives: Type = wide) -> Value:
        return rewriter.create(f"arith.{name}", operands, types=[gives]).results[0]

    def number(value: int) -> Value:
        return rewriter.create("arith.constant", (), {"value": IntegerAttr(value, wide)}).results[0]

    exact = apply("muli", apply("extsi", lhs), apply("extsi", rhs))
    if frac and parameters_of(rounding)["value"] == "nearest":
        exact = apply("addi", exact, number(1 << frac - 1))
    return apply("trunci", apply("shrsi", exact, number(frac)), gives=lhs.type)
