"""What is known of an op by its name: its groups, attributes and traits.

These are plain records. `interp.tables` makes them from op tables, and describes each field.
"""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

if TYPE_CHECKING:
    from interp.ir.table_json import DefinitionRecord, GroupRecord, OpRecord

SINGLE, OPTIONAL, VARIADIC = "single", "optional", "variadic"
OPERAND_SEGMENTS, RESULT_SEGMENTS = "operandSegmentSizes", "resultSegmentSizes"

Test = str | list[Any]


class GroupInfo(NamedTuple):
    """One named group of operands, results, regions or successors."""

    name: str
    arity: str = SINGLE
    constraint: str | None = None
    test: Test | None = None
    type: str | None = None
    segments: str | None = None


class AttributeInfo(NamedTuple):
    """One of an op's own attributes. `default` is MLIR text that the generic form spells out."""

    name: str
    optional: bool = False
    default: str | None = None
    hidden_default: bool = False
    constraint: str | None = None
    test: Test | None = None
    kind: str = "any"
    type: str | None = None
    enum: str | None = None
    mnemonic: str | None = None

    @property
    def required(self) -> bool:
        """Whether whoever writes the op must give it."""
        return not (self.optional or self.default or self.hidden_default or self.kind == "unit")


class EnumInfo(NamedTuple):
    """The keywords of an enum, and how an attribute holds one."""

    cases: dict[str, int]
    type: str | None = None
    mnemonic: str | None = None
    brackets: bool = False
    separator: str | None = None
    groups_first: bool = False


class Definitions(Protocol):
    """What the ops of one table share: its enums, and the tests of its named constraints."""

    @property
    def enums(self) -> dict[str, EnumInfo]: ...

    @property
    def definitions(self) -> "dict[str, DefinitionRecord]": ...

    def test_of(self, entry: GroupInfo | AttributeInfo) -> Test | None: ...


def _groups(records: "list[GroupRecord]") -> tuple[GroupInfo, ...]:
    return tuple([GroupInfo(**record) for record in records])


class OpInfo:
    """What is known of one op.

    `traits` holds the ODS names of its traits and interfaces, flattened: `Terminator`,
    `IsolatedFromAbove`, `AttrSizedOperandSegments`, `Commutative`, `ConstantLike`, `SymbolTable`,
    `Symbol`, `SameOperandsAndResultType`, `RecursiveMemoryEffects`,
    `AlwaysSpeculatableImplTrait` and so on; `InferTypeOpInterface` if MLIR infers its result
    types; `GraphRegions` where its regions have no dominance; and `OmittableLastGroup` where a
    rule may leave out the last group of operands or results, which older versions of the op lack.
    """

    def __init__(self, name: str, record: "OpRecord", table: Definitions) -> None:
        self.name = name
        self.table = table
        self.operands = _groups(record.get("operands", []))
        self.results = _groups(record.get("results", []))
        self.regions = _groups(record.get("regions", []))
        self.successors = _groups(record.get("successors", []))
        # The name of each group, with one made up for a group that has none.
        self.operand_keys = [g.name or f"operand #{i}" for i, g in enumerate(self.operands)]
        self.result_keys = [g.name or f"result #{i}" for i, g in enumerate(self.results)]
        self.has_fixed_groups = all(g.arity == SINGLE for g in self.operands + self.results)
        self.attributes = tuple(AttributeInfo(**entry) for entry in record.get("attributes", ()))
        self.traits = frozenset(record.get("traits", ()))
        self.relations: list[list[str]] = record.get("relations", [])
        self.effects: list[str] | None = record.get("effects")
        self.format: str | None = record.get("format")
        self.terminator: str | None = record.get("terminator")
        self.parents: list[str] = record.get("parents", [])
        self.default_dialect: str = record.get("default_dialect", "")
        self.plain_attributes: bool = record.get("plain_attributes", False)

    @property
    def infers_results(self) -> bool:
        """Whether MLIR can build the op without being given its result types."""
        return "InferTypeOpInterface" in self.traits

    @cached_property
    def own_names(self) -> frozenset[str]:
        """The names of the attributes that belong to the op, as against discardable ones."""
        names = {entry.name for entry in self.attributes}
        if "AttrSizedOperandSegments" in self.traits:
            names.add(OPERAND_SEGMENTS)
        if "AttrSizedResultSegments" in self.traits:
            names.add(RESULT_SEGMENTS)
        return frozenset(names)

    @cached_property
    def has_segment_sizes(self) -> bool:
        return OPERAND_SEGMENTS in self.own_names or RESULT_SEGMENTS in self.own_names

    @cached_property
    def defaulted_attributes(self) -> tuple[AttributeInfo, ...]:
        return tuple([entry for entry in self.attributes if entry.default is not None])

    @cached_property
    def attribute_tests(self) -> list[tuple[AttributeInfo, Test]]:
        """The attributes that have an exact test, each with it."""
        return [(entry, test) for entry in self.attributes if (test := self.table.test_of(entry))]

    @cached_property
    def constrains_groups(self) -> bool:
        """Whether a test or a relation is about the types of some group."""
        tests = map(self.table.test_of, self.operands + self.results)
        return bool(self.relations) or any(test not in (None, "Anything") for test in tests)

    def attribute(self, name: str) -> AttributeInfo | None:
        return next((entry for entry in self.attributes if entry.name == name), None)

    def __repr__(self) -> str:
        return f"<OpInfo {self.name}>"
