"""Writing an op by its assembly format, spaced as MLIR spaces it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, assert_never

from interp.ir.attributes import DenseArrayAttr
from interp.ir.core import Op, Region
from interp.ir.groups import declared_sizes, split
from interp.ir.opinfo import SINGLE, GroupInfo
from interp.syntax.spacing import Spacing
from interp.tables.properties import table_attribute
from interp.tables.relations import split_operands, split_results
from interp.text.forms import UnprintableError
from interp.text.forms.assembly import (
    ALL,
    ALL_OPERANDS,
    ALL_RESULTS,
    ATTRIBUTE,
    OPERAND,
    REGION,
    SUCCESSOR,
    TYPE,
    Choice,
    Clauses,
    Custom,
    Dictionary,
    Functional,
    Literal,
    Piece,
    Reference,
    Variable,
    leaves,
)
from interp.text.forms.attribute_syntax import short_form, write_attribute
from interp.text.forms.declarative_plan import Plan, opener
from interp.text.printer import Printer


def write_op(plan: Plan, printer: Printer, op: Op) -> str:
    writing = _Writing(plan, printer, op)
    writing.pieces(plan.pieces)
    return "".join(writing.text)


def _split_exactly(
    items: Sequence[object], sizes: Sequence[int] | None
) -> list[tuple[object, ...]]:
    if sizes is None or sum(sizes) != len(items) or min(sizes, default=0) < 0:
        raise UnprintableError
    return split(items, sizes)


class _Writing:
    def __init__(self, plan: Plan, printer: Printer, op: Op) -> None:
        self.plan, self.info, self.printer, self.op = plan, plan.info, printer, op
        self.text: list[str] = []
        self.spacing = Spacing()
        operands = split_operands(self.info, op.operands, op.attributes)
        results = split_results(self.info, op.signature.result_types, op.attributes)
        if operands is None or results is None:
            raise UnprintableError
        operands[ALL_OPERANDS], results[ALL_RESULTS] = op.operands, op.signature.result_types
        self.parts: dict[tuple[str, str], Sequence[Any]] = {}  # by kind and name
        for name, values in operands.items():
            self.parts[OPERAND, name] = values
            self.parts[TYPE, name] = [value.type for value in values]
        self.parts |= {(TYPE, name): types for name, types in results.items()}
        self.add_parts(REGION, self.info.regions, op.regions)
        self.add_parts(SUCCESSOR, self.info.successors, op.successors)

    def add_parts(self, kind: str, groups: Sequence[GroupInfo], items: Sequence[object]) -> None:
        self.parts[kind, ALL] = items
        parts = _split_exactly(items, declared_sizes(groups, len(items)))
        self.parts |= {(kind, g.name): part for g, part in zip(groups, parts, strict=True)}

    def value_of(self, variable: Variable) -> Any:
        if variable.kind == ATTRIBUTE:
            return self.op.attributes.get(variable.name)
        items = self.parts[variable.kind, variable.name]
        if not variable.segments:
            return items
        sizes = self.op.attributes.get(variable.segments)
        return _split_exactly(items, sizes.values if isinstance(sizes, DenseArrayAttr) else None)

    def is_default(self, name: str) -> bool:
        default = self.plan.attributes[name].default
        return default is not None and self.op.attributes.get(name) == table_attribute(default)

    def is_there(self, piece: Piece) -> bool:
        """Whether any variable in the piece has something to say."""
        for leaf in leaves(piece):
            if isinstance(leaf, Dictionary):
                continue
            value = self.value_of(leaf)
            if leaf.kind == ATTRIBUTE:
                is_there = value is not None and not self.is_default(leaf.name)
            elif leaf.kind == REGION:
                is_there = any(region.blocks for region in value)
            else:
                is_there = bool(value)
            if is_there:
                return True
        return False

    # Spacing

    def literal(self, text: str) -> None:
        spaced = self.spacing.literal(text)
        self.text.append(self.printer.newline() if text == "\n" else spaced)

    def phrase(self, text: str, spaced: bool = False) -> None:
        wanted = self.spacing.before_phrase() or spaced
        if text:
            taken = text[0] in "\r\n" or (self.text and self.text[-1] == " ")
            self.text.append(f" {text}" if wanted and not taken else text)

    # Pieces

    def pieces(
        self, pieces: Sequence[Piece], flag: Piece | None = None, first: Piece | None = None
    ) -> None:
        """`flag` is a unit attribute that is not spelled; `first` opens an optional group."""
        printer = self.printer
        for piece in pieces:
            if isinstance(piece, Literal):
                self.literal(piece.text)
            elif isinstance(piece, Variable):
                if piece is not flag:
                    self.variable(piece, piece is first)
            elif isinstance(piece, Dictionary):
                self.text.append(self.dictionary(piece))
                self.spacing.after_punctuation &= not self.spacing.wants_space
            elif isinstance(piece, Functional):
                inputs = printer.types(self.parts[TYPE, piece.inputs.name])
                results = printer.result_types(self.parts[TYPE, piece.results.name])
                self.phrase(f"({inputs}) -> {results}")
            elif isinstance(piece, Custom):
                arguments = map(self.argument, piece.arguments)
                self.phrase(self.plan.directives[piece.name].write(printer, self.op, *arguments))
            elif isinstance(piece, Choice):
                self.choice(piece)
            elif isinstance(piece, Clauses):
                for clause in piece.clauses:
                    if any(map(self.is_there, clause)):
                        self.spacing.wants_space = True
                        is_flag = len(clause) == 2 and self.plan.is_flag(clause[1])
                        self.pieces(clause, clause[1] if is_flag else None)
            elif isinstance(piece, Reference):
                raise AssertionError("a reference stands only among a directive's arguments")
            else:
                assert_never(piece)

    def choice(self, piece: Choice) -> None:
        first = opener(piece)
        is_flag = piece.anchor is not first and self.plan.is_flag(piece.anchor)
        branch = piece.first if self.is_there(piece.anchor) != piece.inverted else piece.second
        self.pieces(branch, piece.anchor if is_flag else None, first)

    def argument(self, argument: Variable | Dictionary | Reference) -> object:
        target = argument.target if isinstance(argument, Reference) else argument
        if isinstance(target, Dictionary):
            return self.dictionary(target)
        return target if isinstance(target, str) else self.value_of(target)

    def variable(self, variable: Variable, opens_group: bool) -> None:
        printer, value = self.printer, self.value_of(variable)
        if variable.kind == ATTRIBUTE:
            if value is None:
                raise UnprintableError
            entry = self.plan.attributes[variable.name]
            in_full = variable.qualified or (opens_group and entry.kind == "dialect")
            text = write_attribute(printer, self.info, entry, value, in_full)
            enum = self.info.table.enums.get(entry.enum or "")
            # A dialect's enum without brackets brings a space of its own.
            self.phrase(text, spaced=bool(enum and enum.mnemonic and not enum.brackets))
            return
        if variable.kind == TYPE and variable.arity == SINGLE and not variable.qualified:
            group = self.plan.groups[variable.name]
            self.phrase(self.single_type(group, printer.type(value[0])))
            return
        writers: dict[str, Any] = {
            OPERAND: printer.value,
            TYPE: printer.type,
            REGION: self.region,
            SUCCESSOR: printer.successor,
        }
        item = writers[variable.kind]
        if variable.segments:
            self.phrase(", ".join([f"({', '.join(map(item, part))})" for part in value]))
        else:
            self.phrase(", ".join(map(item, value)))

    def single_type(self, group: GroupInfo, text: str) -> str:
        """MLIR leaves out the type's name where the group's constraint is its very definition."""
        test, definitions = self.info.table.test_of(group), self.info.table.definitions
        name = test[1] if isinstance(test, list) and test[0] == "dialect" else ""
        if name in definitions and definitions[name].get("constraint", "") == group.constraint:
            return short_form(self.info, name, text) or text
        return text

    def region(self, region: Region) -> str:
        is_implied = "SingleBlock" in self.info.traits and len(region.blocks) == 1
        labelled = not is_implied or bool(region.blocks[0].arguments)
        return self.printer.region(region, labelled, self.info.terminator)

    def dictionary(self, piece: Dictionary) -> str:
        plan, op = self.plan, self.op
        spelled = plan.spelled | set(filter(self.is_default, plan.attributes))
        if piece.name == "prop-dict":
            text = self.printer.attribute_dictionary(op, spelled | set(op.signature.discardable))
            return text and f" <{text[1:]}>"
        if plan.has_prop_dict:
            spelled |= self.info.own_names
        return self.printer.attribute_dictionary(op, spelled, piece.name != "attr-dict")
