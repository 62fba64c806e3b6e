"""Bytecode: what the compiler makes and the VM runs.

A program is one matcher and some rewriters. Each is a flat list of instructions over typed
registers, and each register is written by one instruction. The instructions are those of MLIR's
`pdl_interp` dialect, and our own for choices and regions. One without targets falls through to the
next; every target lies ahead, except that of `continue`, so a function always ends.

To add an instruction, add its name to one family of `Opcode`, and its form to the end of `OPCODES`.
mypy then lists each dispatch that must handle it.
"""

from typing import Any, Literal, NamedTuple, TypeAlias, cast, get_args

from interp.ir.attributes import Attribute
from interp.ir.types import Type
from interp.support.diagnostics import Place
from interp.tables.table import Table

OP, VALUE, ATTRIBUTE, TYPE = "op", "value", "attribute", "type"
OPS, VALUES, ATTRIBUTES, TYPES = "ops", "values", "attributes", "types"
KINDS = (OP, VALUE, ATTRIBUTE, TYPE, OPS, VALUES, ATTRIBUTES, TYPES)
CHOICE, CHOICES = "choice", "choices"  # the matcher's own; no native or rewriter gets one

RegisterValue: TypeAlias = Any
"""An Op, a Value, an Attribute, a Type, a tuple of them (a range), or None.

The register's kind says which. That is checked when a program is loaded, and not at each step.
"""


class Group(NamedTuple):
    """Group `index` of the operands or results, or all of them; see `interp.ir.groups`."""

    index: int | None  # type: ignore[assignment]
    shape: tuple[bool, ...] | None = None


class Count(NamedTuple):
    """A number of operands or results: the exact one, or the least."""

    number: int
    at_least: bool = False


class Call(NamedTuple):
    """A call of a native function."""

    name: str
    negated: bool = False


class Match(NamedTuple):
    """`record_match` takes the arguments of the rule's rewriter, then `op_count` matched ops."""

    rule: int
    op_count: int


class Build(NamedTuple):
    """`create_operation` takes `operand_count` operands, a value for each attribute, then types."""

    name: str
    operand_count: int
    attribute_names: tuple[str, ...]
    inferred: bool = False  # no types are given: infer them from the op's table

    @property
    def first_type(self) -> int:
        """Where the result types start among the instruction's arguments."""
        return self.operand_count + len(self.attribute_names)


class Pick(NamedTuple):
    """The choice with this number takes this option. A match numbers its choices from 0."""

    choice: int
    option: int


Condition: TypeAlias = tuple[tuple[Pick, ...], ...]
"""Holds if all the picks of one of its cases do."""


class Chain(NamedTuple):
    """The ops that `get_chains` may skip, if its condition holds."""

    names: tuple[str, ...]
    condition: Condition


class Slot(NamedTuple):
    """An argument of one of an op's regions, or an operand of that region's terminator."""

    region: int
    number: int


Constant = Attribute | Type | tuple[Type, ...]

Case = Constant | str | int
"""What a switch compares its subject with: a constant, an op's name, or a count."""

Payload = (
    Case | Group | Count | Call | Match | Build | Condition | Chain | Slot | tuple[Case, ...] | None
)
"""What an instruction holds besides registers and targets. Its opcode's `Form` says which."""

PayloadKind = Literal[
    "index", "name", "attribute", "type", "types", "group", "count", "call", "match", "build",
    "index...", "name...", "attribute...", "type...", "types...", "condition", "chain", "slot",
]  # fmt: skip

Role = Literal["matcher", "rewriter"]

ConstantOpcode = Literal["create_attribute", "create_type", "create_types"]

PartOpcode = Literal[
    "get_operand", "get_result", "get_operands", "get_results",
    "get_attribute", "get_attribute_type", "get_value_type",
]  # fmt: skip
"""Loads that stay within one op."""

LoadOpcode = Literal[
    ConstantOpcode, PartOpcode, "get_defining_op", "get_users", "extract", "create_range"
]

CheckOpcode = Literal[
    "check_attribute", "check_type", "check_types",
    "check_operation_name", "check_operand_count", "check_result_count",
]  # fmt: skip

SwitchOpcode = Literal[
    "switch_attribute", "switch_type", "switch_types",
    "switch_operation_name", "switch_operand_count", "switch_result_count",
]  # fmt: skip

TestOpcode = Literal["is_not_null", "are_equal", CheckOpcode, SwitchOpcode]

FlowOpcode = Literal["foreach", "continue", "branch", "finalize"]

EffectOpcode = Literal[
    "record_match", "apply_constraint", "apply_rewrite", "create_operation", "replace", "erase"
]
"""Instructions that reach outside the registers: they record, call natives, or change the IR."""

StructureOpcode = Literal[
    "get_alternatives", "get_chains", "get_source", "check_choice", "select",
    "get_argument", "get_yielded",
]  # fmt: skip
"""Instructions for choices and regions. `pdl_interp` and version 1 of the bytecode lack them."""

Opcode = Literal[LoadOpcode, TestOpcode, FlowOpcode, EffectOpcode, StructureOpcode]

CONSTANTS: frozenset[ConstantOpcode] = frozenset(get_args(ConstantOpcode))
PART_LOADS: frozenset[PartOpcode] = frozenset(get_args(PartOpcode))
LOADS: frozenset[LoadOpcode] = frozenset(get_args(LoadOpcode))
CHECKS: frozenset[CheckOpcode] = frozenset(get_args(CheckOpcode))
SWITCHES: frozenset[SwitchOpcode] = frozenset(get_args(SwitchOpcode))
TESTS: frozenset[TestOpcode] = frozenset(get_args(TestOpcode))
EFFECTS: frozenset[EffectOpcode] = frozenset(get_args(EffectOpcode))
STRUCTURE: frozenset[StructureOpcode] = frozenset(get_args(StructureOpcode))


class Form(NamedTuple):
    """What the instructions of one opcode take and give.

    `args` and `results` give the kinds allowed for each register, joined by `|`; `*` is any of
    `KINDS`, and a trailing `...` any number. `targets` is -1 for a switch: the default, then each
    case's.
    """

    args: tuple[str, ...]
    results: tuple[str, ...] = ()
    data: PayloadKind | None = None
    targets: int = 0
    only_in: Role | None = None


OPCODES: dict[Opcode, Form] = {
    # Loads give None for what is not there.
    "get_operand": Form(("op",), ("value",), "index"),
    "get_result": Form(("op",), ("value",), "index"),
    "get_operands": Form(("op",), ("value|values",), "group"),
    "get_results": Form(("op",), ("value|values",), "group"),
    "get_attribute": Form(("op",), ("attribute",), "name"),
    "get_attribute_type": Form(("attribute",), ("type",)),
    "get_value_type": Form(("value|values",), ("type|types",)),
    "get_defining_op": Form(("value|values",), ("op",)),
    "get_users": Form(("value|values",), ("ops",)),
    "extract": Form(("ops|values|attributes|types",), ("op|value|attribute|type",), "index"),
    "create_attribute": Form((), ("attribute",), "attribute"),
    "create_type": Form((), ("type",), "type"),
    "create_types": Form((), ("types",), "types"),
    "create_range": Form(("value|values|type|types...",), ("values|types",)),
    # Tests go to the first target if they hold, else to the second.
    "is_not_null": Form(("*",), targets=2),
    "are_equal": Form(("*", "*"), targets=2),
    "check_attribute": Form(("attribute",), (), "attribute", 2),
    "check_type": Form(("type",), (), "type", 2),
    "check_types": Form(("types",), (), "types", 2),
    "check_operation_name": Form(("op",), (), "name", 2),
    "check_operand_count": Form(("op",), (), "count", 2),
    "check_result_count": Form(("op",), (), "count", 2),
    "apply_constraint": Form(("*...",), ("*...",), "call", 2),
    # A switch's data is a tuple with one entry for each case.
    "switch_attribute": Form(("attribute",), (), "attribute...", -1),
    "switch_type": Form(("type",), (), "type...", -1),
    "switch_types": Form(("types",), (), "types...", -1),
    "switch_operation_name": Form(("op",), (), "name...", -1),
    "switch_operand_count": Form(("op",), (), "index...", -1),
    "switch_result_count": Form(("op",), (), "index...", -1),
    # `foreach` goes to its body with each item, and then to its second target. `continue`
    # targets its `foreach`, and asks it for the next item.
    "foreach": Form(
        ("ops|values|attributes|types|choices",), ("op|value|attribute|type|choice",), targets=2
    ),
    "continue": Form((), targets=1),
    "branch": Form((), targets=1),
    "finalize": Form(()),
    "record_match": Form(("*...",), (), "match", 1, "matcher"),
    "create_operation": Form(("*...",), ("op",), "build", only_in="rewriter"),
    "apply_rewrite": Form(("*...",), ("*...",), "call", only_in="rewriter"),
    "replace": Form(("op", "value|values..."), only_in="rewriter"),
    "erase": Form(("op",), only_in="rewriter"),
    # The options of the next choice, for a `foreach`: two alternatives, or each number of ops to
    # skip above a value. Each takes the choice before it, if there is one.
    "get_alternatives": Form(("choice...",), ("choices",), "condition", only_in="matcher"),
    "get_chains": Form(("value", "choice..."), ("choices",), "chain", only_in="matcher"),
    "get_source": Form(("value", "choice"), ("value",), only_in="matcher"),
    "check_choice": Form(("choice",), (), "condition", 2, "matcher"),
    # Its second argument if the condition holds, or else its third, or else None.
    "select": Form(("choice", "*", "*..."), ("*",), "condition", only_in="matcher"),
    "get_argument": Form(("op",), ("value",), "slot", only_in="matcher"),
    "get_yielded": Form(("op",), ("value",), "slot", only_in="matcher"),
}


class Instruction(NamedTuple):
    """`args` and `results` are registers, `targets` index the code, `origin` the origins.

    Read `data` through the accessor for the opcode's kind of payload. All instructions are tuples
    of this one class, as that lets a large program load quickly.
    """

    opcode: Opcode
    args: tuple[int, ...] = ()
    results: tuple[int, ...] = ()
    data: Payload = None
    targets: tuple[int, ...] = ()
    origin: int | None = None

    @property
    def as_index(self) -> int:
        assert type(self.data) is int
        return self.data

    @property
    def as_name(self) -> str:
        assert isinstance(self.data, str)
        return self.data

    @property
    def as_group(self) -> Group:
        assert type(self.data) is Group
        return self.data

    @property
    def as_count(self) -> Count:
        assert type(self.data) is Count
        return self.data

    @property
    def as_call(self) -> Call:
        assert type(self.data) is Call
        return self.data

    @property
    def as_match(self) -> Match:
        assert type(self.data) is Match
        return self.data

    @property
    def as_build(self) -> Build:
        assert type(self.data) is Build
        return self.data

    @property
    def as_condition(self) -> Condition:
        assert OPCODES[self.opcode].data == "condition"
        return cast("Condition", self.data)

    @property
    def as_chain(self) -> Chain:
        assert type(self.data) is Chain
        return self.data

    @property
    def as_slot(self) -> Slot:
        assert type(self.data) is Slot
        return self.data

    @property
    def as_constant(self) -> Constant:
        assert OPCODES[self.opcode].data in ("attribute", "type", "types")
        return cast("Constant", self.data)

    @property
    def as_case(self) -> Case:
        """What a check compares its subject with. Of a count, this is the number."""
        assert self.opcode in CHECKS
        return self.data.number if type(self.data) is Count else cast("Case", self.data)

    @property
    def as_cases(self) -> tuple[Case, ...]:
        """The cases of a switch, in the order of its targets after the default."""
        assert self.opcode in SWITCHES
        return cast("tuple[Case, ...]", self.data)


class Function(NamedTuple):
    """The first `parameters` registers are its arguments; the matcher's one is the root op."""

    name: str
    parameters: int
    registers: tuple[str, ...]  # the kind of each
    code: tuple[Instruction, ...]


class Origin(NamedTuple):
    """A place in a rule. `rule` indexes the program's rules, and `file` its files."""

    rule: int
    file: int
    line: int
    column: int


class RuleInfo(NamedTuple):
    """One rule. Of several matches at an op the highest `benefit` wins, then the largest `size`
    (op expressions in the match), then the earlier rule. The variants that the compiler expands
    one written rule into are entries of their own, with the same name and the same place.
    """

    name: str
    benefit: int
    size: int
    rewriter: int
    origin: int


class Program(NamedTuple):
    matcher: Function
    rewriters: tuple[Function, ...]
    rules: tuple[RuleInfo, ...]
    origins: tuple[Origin, ...]
    files: tuple[str, ...]  # as named when compiled; a saved program keeps only the base names
    tables: tuple[Table, ...] = ()  # op tables that the rules included and that are not bundled
    first_recorded: bool = False  # from `pdl_interp`: at equal benefit the first match wins
    profiled: bool = False  # a profile ordered the tests, so the first match is not MLIR's
    hot_layouts: tuple[tuple[str, tuple[str, ...]], ...] = ()  # op name and keys, from a profile


def constant_opcode(constant: Constant) -> ConstantOpcode:
    """The opcode that puts a constant in a register."""
    if isinstance(constant, tuple):
        return "create_types"
    return "create_type" if isinstance(constant, Type) else "create_attribute"


def place_of(program: Program, origin: int) -> Place:
    _, file, line, column = program.origins[origin]
    return Place(program.files[file], line, column)
