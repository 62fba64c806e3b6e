"""Op tables: the facts about one dialect's ops that every other part reads."""

from __future__ import annotations

from typing import Any, NamedTuple

SINGLE, OPTIONAL, VARIADIC = "single", "optional", "variadic"


class GroupInfo(NamedTuple):
    """One named group of operands, results, regions or successors."""

    name: str
    arity: str = SINGLE


class AttributeInfo(NamedTuple):
    """One of an op's own attributes. `default` is MLIR text that the generic form spells out."""

    name: str
    optional: bool = False
    default: str | None = None


class OpInfo:
    """What is known of one op.

    `traits` holds the ODS names of its traits and interfaces, flattened: `Terminator`,
    `IsolatedFromAbove`, `AttrSizedOperandSegments`, `Commutative`, `ConstantLike`, `SymbolTable`,
    `Symbol` and so on; and `GraphRegions` where its regions have no dominance.
    """

    def __init__(self, name: str, record: dict[str, Any]) -> None:
        self.name = name
        self.operands = tuple(GroupInfo(**group) for group in record.get("operands", ()))
        self.results = tuple(GroupInfo(**group) for group in record.get("results", ()))
        self.regions = tuple(GroupInfo(**group) for group in record.get("regions", ()))
        self.successors = tuple(GroupInfo(**group) for group in record.get("successors", ()))
        self.attributes = tuple(AttributeInfo(**entry) for entry in record.get("attributes", ()))
        self.traits = frozenset(record.get("traits", ()))
        self.format: str | None = record.get("format")
        self.default_dialect: str = record.get("default_dialect", "")


class Table:
    """The ops of one `.td` file. `data` is the JSON that is saved, and embedded in bytecode."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self._ops: dict[str, OpInfo] = {}

    def names(self) -> list[str]:
        return list(self.data["ops"])

    def op(self, name: str) -> OpInfo | None:
        if name not in self._ops and name in self.data["ops"]:
            self._ops[name] = OpInfo(name, self.data["ops"][name])
        return self._ops.get(name)
