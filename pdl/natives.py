"""All that a file of natives needs: the decorators, the IR, and the rewriter."""

from interp.ir.attributes import (
    ArrayAttr,
    Attribute,
    DenseArrayAttr,
    DialectAttr,
    DictAttr,
    FloatAttr,
    IntegerAttr,
    StringAttr,
    SymbolRefAttr,
    TypeAttr,
    UnitAttr,
)
from interp.ir.core import Op, Value
from interp.ir.dense import DenseAttr
from interp.ir.types import (
    DYNAMIC,
    ComplexType,
    DialectType,
    FloatType,
    FunctionType,
    IndexType,
    IntegerType,
    MemRefType,
    ShapedType,
    TensorType,
    TupleType,
    Type,
    VectorType,
)
from interp.natives.arrays import from_numpy, to_numpy
from interp.natives.declare import constraint, rewrite
from interp.natives.guard import Rewriter
from interp.tables.literals import parse_attribute, parse_type
from interp.tables.parameters import parameters_of, with_parameters

__all__ = [
    "DYNAMIC", "ArrayAttr", "Attribute", "ComplexType", "DenseArrayAttr", "DenseAttr",
    "DialectAttr", "DialectType", "DictAttr", "FloatAttr", "FloatType", "FunctionType",
    "IndexType", "IntegerAttr", "IntegerType", "MemRefType", "Op", "Rewriter", "ShapedType",
    "StringAttr", "SymbolRefAttr", "TensorType", "TupleType", "Type", "TypeAttr", "UnitAttr",
    "Value", "VectorType", "constraint", "from_numpy", "parameters_of", "parse_attribute",
    "parse_type", "rewrite", "to_numpy", "with_parameters",
]  # fmt: skip
