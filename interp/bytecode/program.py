"""Bytecode: what the compiler makes and the VM runs.

A program is one matcher and some rewriters. Each is a flat list of instructions over typed
registers, and each register is written by one instruction. The instructions are those of MLIR's
`pdl_interp` dialect. One without targets falls through to the next; every target lies ahead,
except that of `continue`, so a function always ends.

A register holds an Op, a Value, an Attribute, a Type, a tuple of them (a range), or None.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from interp.tables.table import Table

OP, VALUE, ATTRIBUTE, TYPE = "op", "value", "attribute", "type"
OPS, VALUES, ATTRIBUTES, TYPES = "ops", "values", "attributes", "types"
KINDS = (OP, VALUE, ATTRIBUTE, TYPE, OPS, VALUES, ATTRIBUTES, TYPES)


class Group(NamedTuple):
    """Group `index` of the operands or results, or all of them; see `interp.ir.groups`."""

    index: int | None  # type: ignore[assignment]
    shape: tuple[bool, ...] | None = None


class Count(NamedTuple):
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


class Opcode(NamedTuple):
    """The form of an instruction.

    `args` and `results` give the kinds allowed for each register, joined by `|`; `*` is any kind,
    and a trailing `...` any number. `targets` is -1 for a switch: the default, then each case's.
    """

    args: tuple[str, ...]
    results: tuple[str, ...] = ()
    data: str | None = None
    targets: int = 0
    only_in: str | None = None


OPCODES: dict[str, Opcode] = {
    # Loads give None for what is not there.
    "get_operand": Opcode(("op",), ("value",), "index"),
    "get_result": Opcode(("op",), ("value",), "index"),
    "get_operands": Opcode(("op",), ("value|values",), "group"),
    "get_results": Opcode(("op",), ("value|values",), "group"),
    "get_attribute": Opcode(("op",), ("attribute",), "name"),
    "get_attribute_type": Opcode(("attribute",), ("type",)),
    "get_value_type": Opcode(("value|values",), ("type|types",)),
    "get_defining_op": Opcode(("value|values",), ("op",)),
    "get_users": Opcode(("value|values",), ("ops",)),
    "extract": Opcode(("ops|values|attributes|types",), ("op|value|attribute|type",), "index"),
    "create_attribute": Opcode((), ("attribute",), "attribute"),
    "create_type": Opcode((), ("type",), "type"),
    "create_types": Opcode((), ("types",), "types"),
    "create_range": Opcode(("value|values|type|types...",), ("values|types",)),
    # Tests go to the first target if they hold, else to the second.
    "is_not_null": Opcode(("*",), targets=2),
    "are_equal": Opcode(("*", "*"), targets=2),
    "check_attribute": Opcode(("attribute",), (), "attribute", 2),
    "check_type": Opcode(("type",), (), "type", 2),
    "check_types": Opcode(("types",), (), "types", 2),
    "check_operation_name": Opcode(("op",), (), "name", 2),
    "check_operand_count": Opcode(("op",), (), "count", 2),
    "check_result_count": Opcode(("op",), (), "count", 2),
    "apply_constraint": Opcode(("*...",), ("*...",), "call", 2),
    # A switch's data is a tuple with one entry for each case.
    "switch_attribute": Opcode(("attribute",), (), "attribute...", -1),
    "switch_type": Opcode(("type",), (), "type...", -1),
    "switch_types": Opcode(("types",), (), "types...", -1),
    "switch_operation_name": Opcode(("op",), (), "name...", -1),
    "switch_operand_count": Opcode(("op",), (), "index...", -1),
    "switch_result_count": Opcode(("op",), (), "index...", -1),
    # `foreach` goes to its body with each item, and then to its second target. `continue`
    # targets its `foreach`, and asks it for the next item.
    "foreach": Opcode(("ops|values|attributes|types",), ("op|value|attribute|type",), targets=2),
    "continue": Opcode((), targets=1),
    "branch": Opcode((), targets=1),
    "finalize": Opcode(()),
    "record_match": Opcode(("*...",), (), "match", 1, "matcher"),
    "create_operation": Opcode(("*...",), ("op",), "build", only_in="rewriter"),
    "apply_rewrite": Opcode(("*...",), ("*...",), "call", only_in="rewriter"),
    "replace": Opcode(("op", "value|values..."), only_in="rewriter"),
    "erase": Opcode(("op",), only_in="rewriter"),
}
SWITCHES = frozenset(name for name, opcode in OPCODES.items() if opcode.targets < 0)


class Instruction(NamedTuple):
    """`args` and `results` are registers, `targets` index the code, `origin` the origins."""

    opcode: str
    args: tuple[int, ...] = ()
    results: tuple[int, ...] = ()
    data: Any = None
    targets: tuple[int, ...] = ()
    origin: int | None = None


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
