"""Reading an op by its assembly format: gather what each piece spells, then put the op together."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, assert_never

from interp.ir.attributes import EMPTY, UNIT, DenseArrayAttr, DictAttr
from interp.ir.core import Region
from interp.ir.groups import split
from interp.ir.opinfo import OPERAND_SEGMENTS, OPTIONAL, RESULT_SEGMENTS, SINGLE, GroupInfo
from interp.ir.types import I32, DialectType, Type
from interp.support.diagnostics import PdlError, counted
from interp.tables.properties import normalise
from interp.tables.relations import Types, follow, split_operands, split_results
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
from interp.text.forms.attribute_syntax import (
    at_attribute,
    put,
    read_attribute,
    read_short_form,
    unknown_syntax,
)
from interp.text.forms.declarative_plan import Plan, opener
from interp.text.parser import OpState, Parser, Use


def read_op(plan: Plan, parser: Parser, state: OpState) -> None:
    reading = _Reading(plan, parser, state)
    reading.pieces(plan.pieces)
    reading.finish()


class _Reading:
    def __init__(self, plan: Plan, parser: Parser, state: OpState) -> None:
        self.plan, self.info, self.parser, self.state = plan, plan.info, parser, state
        self.found: dict[tuple[str, str], list[Any]] = {}  # by kind and name; lists are flat

    # Gathering

    def pieces(self, pieces: Sequence[Piece], flag: Piece | None = None) -> None:
        """`flag` is a unit attribute that is set and not spelled."""
        parser = self.parser
        for piece in pieces:
            if isinstance(piece, Literal):
                parser.expect_literal(piece.text)
            elif isinstance(piece, Variable):
                self.keep(piece, UNIT if piece is flag else self.variable(piece))
            elif isinstance(piece, Dictionary):
                self.dictionary(piece)
            elif isinstance(piece, Functional):
                type_ = parser.function_type()
                self.found[TYPE, piece.inputs.name] = list(type_.inputs)
                self.found[TYPE, piece.results.name] = list(type_.results)
            elif isinstance(piece, Custom):
                self.custom(piece)
            elif isinstance(piece, Choice):
                first = opener(piece)
                assert first is not None
                is_flag = piece.anchor is not first and self.plan.is_flag(piece.anchor)
                branch = piece.first if self.at(first) else piece.second
                self.pieces(branch, piece.anchor if is_flag else None)
            elif isinstance(piece, Clauses):
                self.clauses(piece)
            elif isinstance(piece, Reference):
                raise AssertionError("a reference stands only among a directive's arguments")
            else:
                assert_never(piece)

    def at(self, piece: Piece) -> bool:
        parser = self.parser
        if isinstance(piece, Literal):
            return parser.at_literal(piece.text)
        if isinstance(piece, Custom):
            starts = self.plan.directives[piece.name].starts
            return starts is not None and starts(parser)
        assert isinstance(piece, Variable)
        if piece.kind == ATTRIBUTE:
            return at_attribute(parser, self.info, self.plan.attributes[piece.name])
        if piece.segments:
            return parser.at("(")
        if piece.kind == TYPE:
            return parser.at_type()
        if piece.kind == OPERAND:
            return parser.at_value()
        return parser.at({REGION: "{", SUCCESSOR: "^"}[piece.kind])

    def variable(self, variable: Variable) -> object:
        parser = self.parser
        if variable.kind == ATTRIBUTE:
            return read_attribute(parser, self.info, self.plan.attributes[variable.name])
        readers: dict[str, Callable[[], object]] = {
            OPERAND: parser.use,
            TYPE: parser.type,
            REGION: self.region,
            SUCCESSOR: parser.successor,
        }
        item = readers[variable.kind]
        if variable.arity == SINGLE:
            return [self.single_type(variable) if variable.kind == TYPE else item()]
        if not self.at(variable):
            if variable.kind == TYPE and variable.arity != OPTIONAL and not variable.segments:
                raise parser.expected("a type")
            return []
        if variable.segments:
            return parser.separated(lambda: parser.delimited("()", item))
        if variable.arity == OPTIONAL:
            return [item()]
        return parser.uses() if variable.kind == OPERAND else parser.separated(item)

    def single_type(self, variable: Variable) -> Type:
        """A type that can only be one of a dialect's is written without its name."""
        parser, test = self.parser, self.info.table.test_of(self.plan.groups[variable.name])
        if parser.at("!") or not (isinstance(test, list) and test[0] == "dialect"):
            return parser.type()
        if isinstance(defined := read_short_form(parser, test[1]), DialectType):
            return defined
        if not parser.at("<"):
            raise unknown_syntax(parser, f"the type '{test[1]}'")
        return DialectType(test[1] + parser.balanced())

    def region(self) -> Region:
        if "SingleBlockImplicitTerminator" in self.info.traits and not self.info.terminator:
            region = self.parser.region()
            last = region.blocks[-1].last if region.blocks else None
            if last is None or not last.has_trait("Terminator"):
                what = f"'{self.info.name}', as its table does not name its terminator"
                raise unknown_syntax(self.parser, what, self.state.start)
            return region
        region = self.parser.region(terminator=self.info.terminator)
        if not region.blocks and "SingleBlock" in self.info.traits:
            region.add_block()
        return region

    def keep(self, variable: Variable, value: Any) -> None:
        if variable.kind == ATTRIBUTE:
            if value is not None:
                put(self.parser, self.state, variable.name, value)
            return
        if variable.segments:
            sizes = DenseArrayAttr(map(len, value), I32)
            if self.state.attributes.setdefault(variable.segments, sizes) != sizes:
                raise self.error(f"the lists of '{variable.name}' and of their types differ")
            value = [item for part in value for item in part]
        self.found[variable.kind, variable.name] = list(value)

    def dictionary(self, piece: Dictionary) -> None:
        parser = self.parser
        if piece.name != "prop-dict":
            parser.attribute_dictionary(self.state, keyword=piece.name != "attr-dict")
        elif parser.accept("<"):
            self.merge(parser.dictionary())
            parser.expect(">")

    def merge(self, dictionary: DictAttr) -> None:
        for name, value in dictionary.items():
            put(self.parser, self.state, name, value)

    def custom(self, piece: Custom) -> None:
        references = [self.look_up(a.target) for a in piece.arguments if isinstance(a, Reference)]
        targets = [argument for argument in piece.arguments if not isinstance(argument, Reference)]
        values = self.plan.directives[piece.name].read(self.parser, *references)
        for target, value in zip(targets, values, strict=True):
            if isinstance(target, Variable):
                self.keep(target, value)
            else:
                self.merge(value)

    def look_up(self, target: Variable | str) -> object:
        if isinstance(target, str):
            return target
        if target.kind == ATTRIBUTE:
            return self.state.attributes.get(target.name)
        return self.found.get((target.kind, target.name), [])

    def clauses(self, piece: Clauses) -> None:
        seen = set()
        while clause := next((c for c in piece.clauses if self.at(c[0])), None):
            if clause in seen:
                raise self.parser.error("this clause may be given only once")
            seen.add(clause)
            spelled = [leaf for part in clause for leaf in leaves(part)]
            is_flag = len(clause) == 2 and self.plan.is_flag(clause[1])
            self.pieces(clause, spelled[0] if is_flag else None)

    # Putting the op together

    def error(self, message: str) -> PdlError:
        return self.parser.error(message, self.state.start)

    def finish(self) -> None:
        plan, info, state, found = self.plan, self.info, self.state, self.found
        for group in info.operands:
            if group.segments:
                state.attributes.setdefault(group.segments, DenseArrayAttr((), I32))
        uses = self.operand_groups()
        types = self.spelled_types(uses)
        follow(plan.steps, types)
        for key, group_uses in uses.items():
            if group_uses or (key in types and key not in plan.repeated):
                group_types = self.types_of(key, types, len(group_uses))
                state.operands += self.parser.resolve_all(group_uses, group_types)
        if (TYPE, ALL_RESULTS) in plan.slots:
            state.result_types = found.get((TYPE, ALL_RESULTS), [])
        elif plan.infers:
            state.result_types = list(self.inferred_types())
        else:
            parts = [self.types_of(key, types, 1) for key in info.result_keys]
            self.check_counts(info.results, parts, "result type")
            self.set_segments(RESULT_SEGMENTS, parts)
            state.result_types = [type_ for part in parts for type_ in part]
        state.regions = found.get((REGION, ALL), [])
        for group in () if (REGION, ALL) in plan.slots else info.regions:
            left_out = [Region(self.parser.last)] if group.arity == SINGLE else []
            state.regions += found.get((REGION, group.name), left_out)
        for name in [ALL, *[group.name for group in info.successors]]:
            state.successors += found.get((SUCCESSOR, name), [])

    def operand_groups(self) -> dict[str, Sequence[Use]]:
        if (OPERAND, ALL_OPERANDS) not in self.plan.slots:
            parts = [self.found.get((OPERAND, key), []) for key in self.info.operand_keys]
            self.set_segments(OPERAND_SEGMENTS, parts)
            return dict(zip(self.info.operand_keys, parts, strict=True))
        uses = self.found.get((OPERAND, ALL_OPERANDS), [])
        groups = split_operands(self.info, uses, self.all_attributes())
        if groups is None:
            raise self.error(f"'{self.info.name}' cannot take {counted(len(uses), 'operand')}")
        return dict(groups)

    def spelled_types(self, uses: dict[str, Sequence[Use]]) -> dict[str, Types]:
        """The types in the text and those of the attributes, by name."""
        found, slots = self.found, self.plan.slots
        types = {name: tuple(found.get((TYPE, name), ())) for kind, name in slots if kind == TYPE}
        if ALL_OPERANDS in types:
            given, count = types[ALL_OPERANDS], sum(map(len, uses.values()))
            if len(given) != count:
                operands, named = counted(count, "operand"), counted(len(given), "operand type")
                raise self.error(f"{operands} but {named}")
            types.update(zip(uses, split(given, map(len, uses.values())), strict=True))
        if ALL_RESULTS in types and self.plan.steps:
            results = split_results(self.info, types[ALL_RESULTS], self.all_attributes())
            if results is None:
                count = len(types[ALL_RESULTS])
                raise self.error(f"'{self.info.name}' cannot have {counted(count, 'result')}")
            types |= results
        for name, value in self.state.attributes.items():
            if value.type is not None and name in self.plan.attributes:
                types[name] = (value.type,)
        return types

    def types_of(self, key: str, types: dict[str, Types], count: int) -> Types:
        if key not in types:
            if any(isinstance(t, DialectType) for group in types.values() for t in group):
                raise unknown_syntax(self.parser, f"'{self.info.name}' here", self.state.start)
            raise self.error(f"the type of '{key}' does not follow from what is written")
        return types[key] * count if key in self.plan.repeated else types[key]

    def check_counts(self, groups: Sequence[GroupInfo], parts: Sequence[Types], noun: str) -> None:
        for group, part in zip(groups, parts, strict=True):
            if group.arity == SINGLE and len(part) != 1:
                raise self.error(f"'{self.info.name}' needs one {noun} for '{group.name}'")

    def set_segments(self, key: str, parts: Sequence[Sequence[object]]) -> None:
        if key in self.info.own_names:
            put(self.parser, self.state, key, DenseArrayAttr(map(len, parts), I32))

    def all_attributes(self) -> DictAttr:
        """With the defaults."""
        own, others = normalise(self.info, EMPTY, DictAttr(self.state.attributes))
        return others if self.info.plain_attributes else own

    def inferred_types(self) -> Types:
        from interp.tables.infer import infer_result_types

        operand_types = [operand.type for operand in self.state.operands]
        types = infer_result_types(self.info, operand_types, self.all_attributes())
        if types is None:
            what = f"'{self.info.name}', as its result types cannot be inferred"
            raise unknown_syntax(self.parser, what, self.state.start)
        return types
