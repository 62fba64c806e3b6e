"""The custom forms of `vector` that MLIR writes in C++."""

from __future__ import annotations

from interp.ir.affine_maps import AffineMap
from interp.ir.attributes import EMPTY, FALSE, ArrayAttr, Attribute
from interp.ir.core import Block, Op
from interp.ir.opinfo import OPERAND_SEGMENTS
from interp.ir.types import I1, INDEX, MemRefType, ShapedType, TensorType, Type, VectorType
from interp.text.forms import Form, UnprintableError
from interp.text.forms.iterators import read_traits, write_traits
from interp.text.forms.parts import (
    entry_arguments,
    operand_groups,
    read_results,
    set_operand_groups,
    write_bare_results,
)
from interp.text.parser import OpState, Parser
from interp.text.printer import Printer

_YIELD = "vector.yield"
_CONTRACT_TRAITS = ("indexing_maps", "iterator_types", "kind")


def _read_vector_type(parser: Parser) -> VectorType:
    start, type_ = parser.pos, parser.type()
    if not isinstance(type_, VectorType):
        raise parser.error("expected a vector type", start)
    return type_


# Products


def _read_contract(parser: Parser, state: OpState) -> None:
    read_traits(parser, state)
    uses = parser.uses()
    parser.attribute_dictionary(state)
    parser.expect(":")
    types = parser.types()
    parser.expect_word("into")
    state.result_types = [parser.type()]
    state.operands = parser.resolve_all(uses, types + state.result_types)


def _write_contract(printer: Printer, op: Op) -> str:
    text = f"{write_traits(printer, op, _CONTRACT_TRAITS)} {printer.values(op.operands)}"
    text += printer.attribute_dictionary(op, _CONTRACT_TRAITS)
    factors = printer.types([value.type for value in op.operands[:2]])
    return f"{text} : {factors} into {printer.types(op.signature.result_types)}"


def _read_outerproduct(parser: Parser, state: OpState) -> None:
    uses = parser.uses()
    parser.attribute_dictionary(state)
    parser.expect(":")
    left = result = _read_vector_type(parser)
    parser.expect(",")
    right = parser.type()
    if isinstance(right, VectorType):
        scalable = [*left.scalable, *[len(left.shape) + axis for axis in right.scalable]]
        result = VectorType(left.shape + right.shape, left.element, scalable)
    state.operands = parser.resolve_all(uses, [left, right, result][: max(len(uses), 2)])
    state.result_types = [result]


def _write_outerproduct(printer: Printer, op: Op) -> str:
    is_default = len(op.operands) == 2 and str(op.attributes.get("kind")) == "#vector.kind<add>"
    attributes = printer.attribute_dictionary(op, ["kind"] if is_default else [])
    factors = printer.types([value.type for value in op.operands[:2]])
    return f" {printer.values(op.operands)}{attributes} : {factors}"


# Transfers


def _default_map(base: Type, vector: Type) -> Attribute | None:
    """The vector lies along the last axes. Those of a base's vector elements do not count."""
    if not (isinstance(base, ShapedType) and isinstance(vector, VectorType)) or base.shape is None:
        return None
    inner = len(base.element.shape) if isinstance(base.element, VectorType) else 0
    rank, moved = len(base.shape), len(vector.shape) - inner
    if not 0 <= moved <= rank:
        return None
    return AffineMap.selecting(rank, range(rank - moved, rank)).attribute()


def _mask_type(vector: VectorType, map_: AffineMap) -> VectorType:
    """A mask has the axes that are not broadcast, in the order that they have in the base."""
    pairs = zip(map_.selected(), range(len(vector.shape)), strict=False)
    axes = [axis for _, axis in sorted([pair for pair in pairs if pair[0] is not None])]
    scalable = [index for index, axis in enumerate(axes) if axis in vector.scalable]
    return VectorType([vector.shape[axis] for axis in axes] or [1], I1, scalable)


def _read_transfer(parser: Parser, state: OpState) -> None:
    writes = state.name == "vector.transfer_write"
    if writes:
        value = parser.use()
        parser.expect(",")
    base, indices = parser.use(), parser.delimited("[]", parser.use)
    if not writes:
        parser.expect(",")
        value = parser.use()  # the padding
    masks = [parser.use()] if parser.accept(",") else []
    parser.attribute_dictionary(state)
    parser.expect(":")
    start, types = parser.pos, parser.types()
    match types[::-1] if writes else types:
        case [MemRefType() | TensorType() as base_type, VectorType() as vector]:
            map_ = _complete_transfer(parser, state, base_type, vector)
        case _:
            order = "a vector type, and then" if writes else "a vector type after"
            raise parser.error(f"expected {order} a memref or tensor type", start)
    source = [parser.resolve(base, base_type)], [parser.resolve(use, INDEX) for use in indices]
    mask = [parser.resolve(use, _mask_type(vector, map_)) for use in masks]
    if writes:
        set_operand_groups(parser, state, [parser.resolve(value, vector)], *source, mask)
        state.result_types = [base_type] if isinstance(base_type, TensorType) else []
    else:
        set_operand_groups(parser, state, *source, [parser.resolve(value, base_type.element)], mask)
        state.result_types = [vector]


def _complete_transfer(parser: Parser, state: OpState, base: Type, vector: Type) -> AffineMap:
    """Add the attributes that the text leaves out, and return the permutation map."""
    map_ = AffineMap.of(state.attributes.get("permutation_map") or _default_map(base, vector))
    if map_ is None:
        raise parser.error(f"'{state.name}' needs a 'permutation_map' for these types", state.start)
    state.attributes["permutation_map"] = map_.attribute()
    state.attributes.setdefault("in_bounds", ArrayAttr([FALSE] * len(map_.results)))
    return map_


def _write_transfer(printer: Printer, op: Op) -> str:
    if op.name == "vector.transfer_write":
        (vector,), (base,), indices, after = operand_groups(op)
        text, typed = f" {printer.value(vector)},", [vector, base]
    else:
        (base,), indices, padding, mask = operand_groups(op)
        (vector,), after = op.results, padding + mask
        text, typed = "", [base, vector]
    text += f" {printer.value(base)}[{printer.values(indices)}]"
    text += f", {printer.values(after)}" if after else ""
    spelled = [OPERAND_SEGMENTS]
    if op.attributes.get("permutation_map") == _default_map(base.type, vector.type):
        spelled.append("permutation_map")
    in_bounds = op.attributes.get("in_bounds")
    if isinstance(in_bounds, ArrayAttr) and all(entry is FALSE for entry in in_bounds.values):
        spelled.append("in_bounds")
    types = printer.types([value.type for value in typed])
    return f"{text}{printer.attribute_dictionary(op, spelled)} : {types}"


# Masks


def _read_mask(parser: Parser, state: OpState) -> None:
    start, uses = parser.pos, parser.uses()
    region = parser.region()
    block = region.blocks[-1] if region.blocks else region.add_block()
    if block.last is None or block.last.name != _YIELD:
        parser.imply(block, _YIELD, block.last.results if block.last else ())
    state.regions.append(region)
    parser.attribute_dictionary(state)
    parser.expect(":")
    mask_type = parser.type()
    read_results(parser, state)
    if len(uses) != 1 and not (len(uses) == 2 and state.result_types):
        raise parser.error("expected a mask, and for a result perhaps a value to pass", start)
    state.operands = parser.resolve_all(uses, [mask_type, *state.result_types][: len(uses)])


def _masked_op(block: Block) -> Op | None:
    """The one op, if all else is a yield of its results."""
    match list(block):
        case [op, last] if last.name == _YIELD and last.operands == op.results:
            return None if op.regions or last.location or last.attributes is not EMPTY else op
    return None


def _write_mask(printer: Printer, op: Op) -> str:
    if entry_arguments(op) or not op.operands:
        raise UnprintableError
    (region,) = op.regions
    if len(region.blocks) == 1 and (masked := _masked_op(region.blocks[0])):
        text = printer.op(masked)
        body = f"{{ {text.partition(' = ')[2] if masked.results else text} }}"
    else:
        body = printer.region(region)
    text = f" {printer.values(op.operands)} {body}{printer.attribute_dictionary(op)}"
    return f"{text} : {printer.type(op.operands[0].type)}{write_bare_results(printer, op)}"


_TRANSFER = Form(_read_transfer, _write_transfer)

FORMS = {
    "vector.contract": Form(_read_contract, _write_contract),
    "vector.mask": Form(_read_mask, _write_mask),
    "vector.outerproduct": Form(_read_outerproduct, _write_outerproduct),
    "vector.transfer_read": _TRANSFER,
    "vector.transfer_write": _TRANSFER,
}
