"""The full parser of ops, blocks and regions. Custom forms read their text through it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from interp.ir.attributes import EMPTY, Attribute, DialectAttr, DictAttr
from interp.ir.core import IMPLIED, WRITTEN, Argument, Block, Op, Region, Registry, Signature, Value
from interp.ir.opinfo import OpInfo
from interp.ir.types import Type
from interp.support.diagnostics import PdlError, Source, counted, note, shorten, suggestion
from interp.syntax.literals import LiteralParser
from interp.syntax.scanner import SPACE, SUFFIX_ID
from interp.text.forms import Form, Forms

VALUE = re.compile(rf"(%{SUFFIX_ID})(?:{SPACE}#([0-9]{{1,9}}+))?")
_LABEL = re.compile(rf"\^{SUFFIX_ID}")
_LOCATION_ALIAS = r"#[A-Za-z0-9_$\-]++(?![.<])"  # compiled only if the file has locations


class UnknownSyntaxError(PdlError):
    """The text may well be right, but only the dialect's own parser can read it."""


class Use(NamedTuple):
    """A value's name in the text, before its type is known. Result 0 of `%x` is just `%x`."""

    name: str
    pos: int


class Parameter(NamedTuple):
    """An entry block's argument that a custom form spells before the region."""

    use: Use
    type: Type
    location: tuple[str, ...] = ()
    attributes: DictAttr = EMPTY


Opening = tuple[str, list[Use], Sequence[Block], Attribute]
"""A generic op's name, operands, successors and properties."""


class OpState:
    """What a custom form has read so far. The op's own attributes may go in `attributes`."""

    def __init__(self, name: str, info: OpInfo | None, start: int) -> None:
        self.name = name
        self.info = info
        self.start = start
        self.operands: list[Value] = []
        self.result_types: list[Type] = []
        self.attributes: dict[str, Attribute] = {}
        self.properties: dict[str, Attribute] = {}
        self.regions: list[Region] = []
        self.successors: list[Block] = []


class Scope:
    """The names of one region that are used but not yet defined, and its blocks."""

    __slots__ = ("blocks", "pending_blocks", "pending_values", "region", "resolved")

    def __init__(self, region: Region) -> None:
        self.region = region
        self.blocks: dict[str, Block] = {}
        self.pending_blocks: dict[str, int] = {}
        self.pending_values: dict[str, list[tuple[Value, int]]] = {}
        self.resolved: dict[Value, Value] = {}  # placeholders, which give way when the scope closes


def use_name(found: re.Match[str]) -> str:
    """The key of the value that a match of `VALUE` names."""
    return f"{found[1]}#{int(found[2])}" if found[2] and int(found[2]) else found[1]


def _places(operands: Sequence[Value], resolved: Sequence[tuple[Value, int]]) -> tuple[int, ...]:
    """The place of each operand; none at all if a form does not spell each exactly once."""
    if tuple([value for value, _ in resolved]) == operands:
        places = [pos for _, pos in resolved]
    else:
        by_value: dict[Value, list[int]] = {}
        for value, pos in reversed(resolved):
            by_value.setdefault(value, []).append(pos)
        places = [by_value[value].pop() for value in operands if by_value.get(value)]
    return tuple(places) if len({*places}) == len(operands) == len(resolved) else ()


class Parser(LiteralParser):
    def __init__(
        self, source: Source, dialects: Registry, forms: Mapping[str, Form] | None = None
    ) -> None:
        super().__init__(source, dialects)
        self.forms = Forms(dialects, forms)
        self.values: dict[str, Value] = {}  # all that are visible, the innermost region's last
        self.scope = Scope(Region())
        self.default_dialect = "builtin"
        self.location_aliases: dict[str, int] = {}  # these alone may be defined after their use
        self.forward_uses: list[tuple[Op, Value, int]] = []
        self.operand_places: dict[int, tuple[int, ...]] = {}  # as in `Module`
        self.open_ended: list[Op] = []
        self._owner: OpInfo | None = None  # of the op being read
        self._resolved: list[tuple[Value, int]] = []  # its operands so far, with their places
        self._sought_at = -1  # where a form last looked for something that can also begin an op

    # Values

    def at_value(self) -> bool:
        self._sought_at = self.pos
        return self.at("%")

    def at_string(self) -> bool:
        self._sought_at = self.pos
        return self.at('"')

    def use(self) -> Use:
        found = VALUE.match(self.text, self.pos)
        if found is None:
            raise self.expected("a value such as '%0'")
        self.advance(found.end())
        return Use(use_name(found), found.start())

    def uses(self) -> list[Use]:
        """Any number of values with commas between. A comma before anything else is left."""
        uses = [self.use()] if self.at_value() else []
        while uses and self.at(","):
            mark = self.last
            self.accept(",")
            if not self.at_value():
                self.advance(mark)
                break
            uses.append(self.use())
        return uses

    def resolve(self, use: Use, type_: Type) -> Value:
        value = self.values.get(use.name)
        if value is None:
            value = Value.build(type_, None, 0, use.name)
            self.scope.pending_values.setdefault(use.name, []).append((value, use.pos))
        elif value.type is not type_:
            raise self._mismatch(use, type_, value)
        self._resolved.append((value, use.pos))
        return value

    def resolve_all(self, uses: Sequence[Use], types: Sequence[Type]) -> list[Value]:
        if len(uses) != len(types):
            message = f"{counted(len(uses), 'operand')} but {counted(len(types), 'operand type')}"
            raise self.error(message, uses[0].pos if uses else self.last - 1)
        return [self.resolve(use, type_) for use, type_ in zip(uses, types, strict=True)]

    def _mismatch(self, use: Use, type_: Type, value: Value) -> PdlError:
        used, defined = shorten(type_.text), shorten(value.type.text)
        message = f"'{shorten(use.name)}' is used as {used}, but its type is {defined}"
        return self.error(message, use.pos)

    def define(self, use: Use, value: Value) -> None:
        earlier = self.values.get(use.name)
        if earlier is not None:
            first = self.source.place(earlier.op.start) if earlier.op else None
            notes = [note("first defined here", first)] if first else []
            raise self.error(f"'{shorten(use.name)}' is defined twice", use.pos, *notes)
        self.values[use.name] = value
        for placeholder, pos in self.scope.pending_values.pop(use.name, ()):
            if placeholder.type is not value.type:
                raise self._mismatch(Use(use.name, pos), placeholder.type, value)
            for user in placeholder.uses:
                self.scope.resolved[placeholder] = value
                value.uses.append(user)
                self.forward_uses.append((user, value, pos))

    def definition(self) -> Use:
        """The name of a value that is being defined."""
        use = self.use()
        if "#" in self.text[use.pos : self.last]:
            raise self.error("a definition cannot have a result number", use.pos)
        return use

    def parameter(self, attributes: bool = False) -> Parameter:
        """`%name: type`, then an attribute dictionary if allowed, then a location."""
        use = self.definition()
        self.expect(":")
        type_ = self.type()
        dictionary = self.dictionary() if attributes and self.at("{") else EMPTY
        return Parameter(use, type_, self.location(), dictionary)

    def location(self) -> tuple[str, ...]:
        """A trailing `loc(...)`, if there is one."""
        if not (self.at("loc") and self.accept_word("loc")):
            return ()
        self.expect("(")
        start = self.pos
        if alias := self.take(re.compile(_LOCATION_ALIAS)):
            self.location_aliases.setdefault(alias, start)
        else:
            from interp.syntax.locations import read_location_body

            read_location_body(self)
        text = self.text[start : self.last]
        self.expect(")")
        return (text,)

    def attribute_dictionary(self, state: OpState, keyword: bool = False) -> None:
        """An optional `{...}`, or with `keyword` an optional `attributes {...}`."""
        if self.accept_word("attributes") if keyword else self.at("{"):
            start = self.pos
            for key, value in self.dictionary().items():
                if state.attributes.setdefault(key, value) != value:
                    raise self.error(f"duplicate attribute '{shorten(key)}'", start)

    # Blocks and regions

    def successor(self) -> Block:
        start, block = self.pos, self._block_by_label()
        if block.region.blocks[:1] == [block]:
            raise self.error(f"cannot branch to '{shorten(block.label)}', the entry block", start)
        return block

    def _block_by_label(self) -> Block:
        start, label = self.pos, self.take(_LABEL)
        if label is None:
            raise self.expected("a block such as '^bb1'")
        scope = self.scope
        if label not in scope.blocks:
            scope.blocks[label] = Block(scope.region, label)
            scope.pending_blocks[label] = start
        return scope.blocks[label]

    def region(self, parameters: Sequence[Parameter] = (), terminator: str | None = None) -> Region:
        """`{...}`. If its last block does not end in a terminator, the one named is implied."""
        region, owner = Region(self.pos), self._owner
        outer = self.scope, self.values, self.default_dialect
        isolated = owner is not None and "IsolatedFromAbove" in owner.traits
        self.descend()
        self.expect("{")
        self.scope = scope = Scope(region)
        self.values = values = {} if isolated else self.values
        self.default_dialect = owner.default_dialect if owner else ""
        visible = len(values)
        if parameters or not self.at(("^", "}")):
            if self.at("^"):
                raise self.error("the entry block has no label where its arguments are named")
            self.block_body(self._add_block(Block(region), parameters))
        while self.at("^"):
            self.block_body(self._labelled_block())
        if not self.accept("}"):
            raise self.expected("an op or '}'")
        region.end = self.last
        self.close_scope(scope, None if isolated else outer[0])
        for _ in range(0 if isolated else len(values) - visible):
            values.popitem()
        self.scope, self.values, self.default_dialect = outer
        self._owner = owner
        self.depth -= 1
        if terminator is not None:
            self.ensure_terminator(region, terminator)
        return region

    def ensure_terminator(self, region: Region, name: str) -> None:
        block = region.blocks[-1] if region.blocks else region.add_block()
        if block.last is None or not (
            block.last.has_trait("Terminator") or block.last.name == name
        ):
            self.imply(block, name)

    def imply(
        self,
        block: Block,
        name: str,
        operands: Iterable[Value] = (),
        result_types: Iterable[Type] = (),
        attributes: DictAttr = EMPTY,
    ) -> Op:
        """Append an op that the custom form stands for without spelling it."""
        signature = self._signature(name, EMPTY, attributes, tuple(result_types))
        op = Op.build(signature, operands, start=self.last - 1, origin=IMPLIED)
        block.append(op)
        return op

    def close_scope(self, scope: Scope, outer: Scope | None) -> None:
        """Hand the values that are still undefined to the outer region, or refuse them."""
        for user in {user: None for placeholder in scope.resolved for user in placeholder.uses}:
            user.operands = tuple([scope.resolved.get(value, value) for value in user.operands])
        for label, pos in scope.pending_blocks.items():
            raise self.error(f"undefined block '{shorten(label)}'", pos)
        for name, uses in scope.pending_values.items():
            if outer is None:
                raise self.error(f"undefined value '{shorten(name)}'", uses[0][1])
            outer.pending_values.setdefault(name, []).extend(uses)

    def _labelled_block(self) -> Block:
        start, block = self.pos, self._block_by_label()
        if self.scope.pending_blocks.pop(block.label, None) is None:
            raise self.error(f"block '{shorten(block.label)}' is defined twice", start)
        return self._add_block(block, self._block_parameters())

    def _block_parameters(self) -> Sequence[Parameter]:
        parameters = self.delimited("()", self.parameter) if self.at("(") else ()
        self.expect(":")
        return parameters

    def _add_block(self, block: Block, parameters: Sequence[Parameter]) -> Block:
        arguments = []
        for index, (use, type_, location, _) in enumerate(parameters):
            arguments.append(Argument.of(block, index, type_, use.name, location))
            self.define(use, arguments[-1])
        block.arguments = tuple(arguments)
        block.region.blocks.append(block)
        return block

    def block_body(self, block: Block) -> None:
        while not self.at(("}", "^")) and not self.at_end():
            block.append(self.operation())

    # Ops

    def operation(self) -> Op:
        start, outer = self.pos, self._resolved
        self._resolved = []
        names = self._result_names() if self.at("%") else ()
        op = self._generic(start) if self.at('"') else self._custom(start)
        op.location = self.location()
        op.end = self.last
        if op.operands:
            self.operand_places[start] = _places(op.operands, self._resolved)
        if self._sought_at == self.pos and not op.has_trait("Terminator"):
            self.open_ended.append(op)
        if names:
            self._name_results(op, names)
        self._resolved = outer
        return op

    def _result_names(self) -> list[tuple[Use, int]]:
        names = self.separated(
            lambda: (self.definition(), self.integer() if self.accept(":") else 1)
        )
        self.expect("=")
        return names

    def _name_results(self, op: Op, names: Sequence[tuple[Use, int]]) -> None:
        counts = [count for _, count in names]
        if min(counts) < 1:
            raise self.error("a name must stand for at least one result", op.start)
        if sum(counts) != len(op.results):
            has = counted(len(op.results), "result")
            raise self.error(f"'{shorten(op.name)}' has {has}; the names do not agree", op.start)
        results = iter(op.results)
        for use, count in names:
            for index, value in zip(range(count), results, strict=False):
                value.name = use.name if count == 1 else f"{use.name}#{index}"
                self.define(Use(value.name, use.pos) if index else use, value)
                self.values[value.name] = value  # the fast reader also looks up `%x#0` as spelled

    def _opening(self) -> Opening:
        name_pos, name = self.pos, self.string()
        if not name:
            raise self.error("an op's name cannot be empty", name_pos)
        uses = self.delimited("()", self.use)
        successors = self.delimited("[]", self.successor) if self.at("[") else ()
        properties: Attribute = EMPTY
        if self.accept("<"):
            properties = self.attribute()
            if properties is EMPTY and self.dialects.op(name) is None:
                properties = DialectAttr("{}")  # MLIR tells `<{}>` from no properties, so keep it
            self.expect(">")
        return name, uses, successors, properties

    def _signature(
        self, name: str, properties: Attribute, attributes: DictAttr, types: tuple[Type, ...]
    ) -> Signature:
        return self.dialects.signature(name, properties, attributes, types)

    def _generic(self, start: int) -> Op:
        name, uses, successors, properties = self._opening()
        self._owner = self.dialects.op(name)
        regions = self.delimited("()", self.region) if self.at("(") else ()
        attributes = self.dictionary() if self.at("{") else EMPTY
        self.expect(":")
        type_ = self.function_type()
        signature = self._signature(name, properties, attributes, type_.results)
        operands = self.resolve_all(uses, type_.inputs)
        return Op.build(signature, operands, regions, successors, start, WRITTEN)

    def _custom(self, start: int) -> Op:
        name_pos, name = self.pos, self.word("an op")
        if "." not in name:
            names = [f"{dialect}.{name}" for dialect in (self.default_dialect, "builtin")]
            name = next((full for full in names if self.forms.find(full)), name)
        form = self.forms.find(name)
        if form is None:
            raise self._unknown_op(name, name_pos)
        self._owner = self.dialects.op(name)
        state = OpState(name, self._owner, start)
        form.read(self, state)
        properties, attributes = DictAttr(state.properties), DictAttr(state.attributes)
        signature = self._signature(name, properties, attributes, tuple(state.result_types))
        return Op.build(signature, state.operands, state.regions, state.successors, start, WRITTEN)

    def _unknown_op(self, name: str, pos: int) -> PdlError:
        known = self.dialects.names(name.partition(".")[0])
        hint = "" if name in known else suggestion(name, known)
        problem = self.error(f"cannot read the custom form of '{shorten(name)}'{hint}", pos)
        return UnknownSyntaxError(*problem.diagnostics)
