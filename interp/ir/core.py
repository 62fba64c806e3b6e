"""Ops, values, blocks and regions.

Everything may read these objects. The reader builds them, and after that only the rewriter
changes them. Ops and values have a `build` and no `__init__`, so that the hottest loops can make a
blank one and fill it in place.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, Protocol, Self

from interp.ir.attributes import EMPTY, Attribute, DictAttr
from interp.ir.interning import Interned
from interp.ir.layouts import Outline, outline_of
from interp.ir.opinfo import OpInfo
from interp.ir.types import Type
from interp.support.diagnostics import Place, Source

if TYPE_CHECKING:
    from interp.ir.references import ReferenceFinder
    from interp.ir.uses import ManyUses

# How an op stands to the source text.
WRITTEN = 0  # spelled between `start` and `end`
IMPLIED = 1  # made by a custom form that does not spell it, such as a left-out terminator
CREATED = 2  # made by the rewriter; `start` is where it belongs

_FEW_USES = 32


class Signature(Interned):
    """All of an op but its wiring. Real IR has few distinct signatures, so ops share them.

    Get one from `Registry.signature`, which finds `info` and fills in defaults. `attributes` is
    what rules see: the properties and the discardable attributes together.
    """

    __slots__ = (
        "attributes",
        "discardable",
        "info",
        "name",
        "outline",
        "properties",
        "result_types",
    )
    _fields = ("name", "info", "properties", "discardable", "result_types")
    name: str
    info: OpInfo | None
    properties: Attribute  # a dictionary, though MLIR lets an unknown op have any attribute here
    discardable: DictAttr
    result_types: tuple[Type, ...]
    attributes: DictAttr
    outline: Outline

    def __new__(
        cls,
        name: str,
        info: OpInfo | None,
        properties: Attribute,
        discardable: DictAttr,
        result_types: tuple[Type, ...],
    ) -> Self:
        if not (properties.deferred or discardable.deferred):
            return cls._intern(name, info, properties, discardable, result_types)
        made = object.__new__(cls)
        made._fill(name, info, properties, discardable, result_types)
        return made

    def _fill(self, *values: Any) -> None:
        self.name, self.info, properties, discardable, self.result_types = values
        self.properties, self.discardable = properties, discardable
        if properties is EMPTY or not isinstance(properties, DictAttr):
            self.attributes = discardable
        elif discardable is EMPTY:
            self.attributes = properties
        else:
            self.attributes = DictAttr(dict(discardable.items()) | dict(properties.items()))
        self.outline = outline_of(self.name, self.attributes.layout, len(self.result_types))

    def key(self) -> object:
        """Equal for equal signatures, also those that hold a deferred constant."""
        if self.properties.deferred or self.discardable.deferred:
            return self.name, self.properties, self.discardable, self.result_types
        return self


class Registry(Protocol):
    """The dialects in force, as the IR and its readers see them. `tables.registry` makes one."""

    has_definitions: bool  # of types or attributes

    def op(self, name: str) -> OpInfo | None:
        """None for an op that is in no table."""

    def names(self, dialect: str) -> list[str]:
        """The names of a dialect's known ops; none if it has no table."""

    def signature(
        self,
        name: str,
        properties: Attribute = EMPTY,
        attributes: DictAttr = EMPTY,
        result_types: tuple[Type, ...] = (),
    ) -> Signature:
        """For a known op, its own attributes become properties and defaults are filled in."""

    def canonical_attribute(self, text: str) -> str:
        """MLIR's own spelling of `#dialect...`, without its type; else `text` itself."""

    def defined_spelling(self, text: str, aliases: dict[str, Attribute | Type], depth: int) -> str:
        """The same for a type or an attribute that a table defines, met at this depth of nesting.
        If the text breaks the definition, the error is placed within `text`.
        """


class Value:
    """An op's result, or a block's argument (then `op` is None).

    `uses` has the using op once for each operand that is this value, oldest first. `name` is the
    value's spelling in the source, such as `%x` or `%0#1`, and empty if it has none.
    """

    __slots__ = ("index", "name", "op", "type", "uses")
    type: Type
    op: Op | None
    index: int
    name: str
    uses: list[Op] | ManyUses

    @classmethod
    def build(cls, type: Type, op: Op | None, index: int, name: str = "") -> Self:
        value = cls()
        value.type = type
        value.op = op
        value.index = index
        value.name = name
        value.uses = []
        return value

    @property
    def block(self) -> Block | None:
        """The block that defines it; None once its op is erased."""
        return self.op.block if self.op else None

    @property
    def users(self) -> list[Op]:
        """Each op that uses it, once, newest use first as in MLIR."""
        users = [*self.uses]
        users.reverse()
        if len(users) < 2 or (len(users) == 2 and users[0] is not users[1]):
            return users
        return [*dict.fromkeys(users)]

    def users_by_name(self) -> dict[str, dict[Op, int]]:
        """The users of each name, oldest first, each with its turn among all. Do not change it."""
        return self._many_uses().by_name()

    def _many_uses(self) -> ManyUses:
        if isinstance(self.uses, list):
            from interp.ir.uses import ManyUses

            self.uses = ManyUses(self.uses)
        return self.uses

    def _once_for_each_use(self, users: list[Op]) -> list[Op]:
        """Its `users`, each as often as it uses this value."""
        if len(users) == len(self.uses):
            return users
        counts = Counter(self.uses)
        return [user for user in users for _ in range(counts[user])]

    def _drop_use(self, user: Op) -> None:
        if type(self.uses) is list and len(self.uses) > _FEW_USES:
            self._many_uses()
        self.uses.remove(user)

    def __repr__(self) -> str:
        return f"<Value {self.name or '%?'} : {self.type}>"


class Argument(Value):
    """A block's argument."""

    __slots__ = ("location", "owner")
    owner: Block
    location: tuple[str, ...]

    @staticmethod
    def of(
        owner: Block, index: int, type: Type, name: str = "", location: tuple[str, ...] = ()
    ) -> Argument:
        argument = Argument.build(type, None, index, name)
        argument.owner, argument.location = owner, location
        return argument

    @property
    def block(self) -> Block:
        return self.owner


class Op:
    """An operation. `block` is None once it is erased.

    `location` holds the text inside `loc(...)`: none, one, or several to be fused. Within a block,
    `(start, rank)` grows from each op to the next.
    """

    __slots__ = (
        "block", "length", "location", "next", "operands", "origin", "prev", "rank", "regions",
        "results", "signature", "start", "successors",
    )  # fmt: skip
    signature: Signature
    operands: tuple[Value, ...]
    results: tuple[Value, ...]
    regions: tuple[Region, ...]
    successors: tuple[Block, ...]
    location: tuple[str, ...]
    block: Block | None
    prev: Op | None
    next: Op | None
    origin: int
    start: int
    length: int  # of its text. Unlike an offset, so small a number needs no object of its own
    rank: int

    @staticmethod
    def build(
        signature: Signature,
        operands: Iterable[Value] = (),
        regions: Iterable[Region] = (),
        successors: Iterable[Block] = (),
        start: int = 0,
        origin: int = CREATED,
    ) -> Op:
        """A whole op, with its results and uses, that is in no block yet."""
        op, types = Op(), signature.result_types
        op.signature, op.operands = signature, tuple(operands)
        if len(types) == 1:
            result = Value()  # in place, as most ops have one
            result.type, result.op, result.index = types[0], op, 0
            result.name, result.uses = "", []
            op.results = (result,)
        elif not types:
            op.results = ()
        else:
            op.results = tuple([Value.build(type_, op, i) for i, type_ in enumerate(types)])
        op.regions, op.successors, op.location = tuple(regions), tuple(successors), ()
        op.block = op.prev = op.next = None
        op.start, op.length = start, 0
        op.origin, op.rank = origin, 0
        for operand in op.operands:
            operand.uses.append(op)
        for region in op.regions:
            region.op = op
        return op

    @property
    def end(self) -> int:
        return self.start + self.length

    @end.setter
    def end(self, end: int) -> None:
        self.length = end - self.start

    @property
    def name(self) -> str:
        return self.signature.name

    @property
    def attributes(self) -> DictAttr:
        """Properties and discardable attributes together."""
        return self.signature.attributes

    @property
    def parent(self) -> Op | None:
        return self.block.region.op if self.block else None

    def has_trait(self, trait: str) -> bool:
        info = self.signature.info
        return info is not None and trait in info.traits

    def walk(self) -> list[Op]:
        """This op and all inside it, each before the ops in its regions."""
        ops: list[Op] = [self]
        pending = self._first_ops()
        while pending:
            op: Op | None = pending.pop()
            while op is not None:
                ops.append(op)
                if op.regions:
                    if op.next is not None:
                        pending.append(op.next)
                    pending += op._first_ops()
                    break
                op = op.next
        return ops

    def _first_ops(self) -> list[Op]:
        ops = [block.first for region in self.regions for block in region.blocks if block.first]
        ops.reverse()
        return ops

    def __repr__(self) -> str:
        return f"<Op {self.name}>"


class Block:
    """Arguments and a doubly linked list of ops. `label` is its name in the source, if any."""

    __slots__ = ("arguments", "first", "label", "last", "region")

    def __init__(self, region: Region, label: str = "") -> None:
        self.region = region
        self.label = label
        self.arguments: tuple[Argument, ...] = ()
        self.first: Op | None = None
        self.last: Op | None = None

    def append(self, op: Op) -> None:
        """For those who build IR; the rewriter changes it."""
        last = self.last
        op.block, op.prev = self, last
        if last is None:
            self.first = op
        else:
            last.next = op
            if op.start <= last.start:
                op.start, op.rank = last.start, last.rank + 1
        self.last = op

    def __iter__(self) -> Iterator[Op]:
        """The ops in order. The current one may be erased along the way."""
        op = self.first
        while op is not None:
            following = op.next
            yield op
            op = following


class Region:
    """Blocks, the entry first. `start` and `end` enclose its braces, and are equal without any."""

    __slots__ = ("blocks", "end", "op", "start")

    def __init__(self, start: int = 0) -> None:
        self.op: Op | None = None
        self.blocks: list[Block] = []
        self.start = self.end = start

    def add_block(self, argument_types: Iterable[Type] = ()) -> Block:
        """For those who build IR; the rewriter changes it."""
        block = Block(self)
        block.arguments = tuple([Argument.of(block, i, t) for i, t in enumerate(argument_types)])
        self.blocks.append(block)
        return block


class Changes:
    """What rewriters have done to the IR, for those who look only at that. Entries may repeat."""

    __slots__ = ("altered", "erased", "released", "shrunk", "to_verify", "touched")

    def __init__(self) -> None:
        self.touched: list[Op] = []  # created or changed
        self.to_verify: list[Op] = []  # besides the altered, such as new ops and their holders
        self.altered: list[Op] = []  # the touched ops that may have other attributes or types
        self.erased: list[Op] = []  # each keeps its last operands
        self.released: list[Value] = []  # those that an op stopped using, though it stays
        self.shrunk: list[Block] = []  # those that lost an op or an argument

    def __len__(self) -> int:
        return len(self.touched) + len(self.erased) + len(self.shrunk)

    def extend(self, other: Changes) -> None:
        self.touched += other.touched
        self.to_verify += other.to_verify
        self.altered += other.altered
        self.erased += other.erased
        self.released += other.released
        self.shrunk += other.shrunk

    def clear(self) -> None:
        self.touched.clear()
        self.to_verify.clear()
        self.altered.clear()
        self.erased.clear()
        self.released.clear()
        self.shrunk.clear()

    def less_used(self) -> list[Value]:
        """The values that lost a use."""
        return [value for op in self.erased for value in op.operands] + self.released


class WrittenSymbol:
    """Where the text of a dialect's type or attribute first stands, and its defined spelling."""

    __slots__ = ("canonical", "start")

    def __init__(self, start: int, canonical: str) -> None:
        self.start = start
        self.canonical = canonical


class Module:
    """One file of IR, and a record of how it has come to differ from its text.

    `root` is the file's one `builtin.module`, or an implied one around its ops.
    """

    __slots__ = (
        "aliases",
        "changes",
        "dialect_symbols",
        "dialects",
        "emptied",
        "erased",
        "modified",
        "open_ended",
        "operand_places",
        "reference_finder",
        "root",
        "sections",
        "source",
    )

    def __init__(self, source: Source, dialects: Registry, root: Op) -> None:
        self.source = source
        self.dialects = dialects
        self.root = root
        self.reference_finder: ReferenceFinder | None = None  # made when first needed
        self.changes = Changes()  # those that the loop of rules and clean-ups has yet to hand on
        self.aliases: dict[str, Attribute | Type] = {}  # by name, with the `#` or `!`
        self.dialect_symbols: dict[str, WrittenSymbol] = {}  # by their text as it is written
        self.sections: list[tuple[int, int]] = []  # spans of alias definitions and of `{-# #-}`
        # Where each operand stands, by the op's start. An op that the fast reader took has no
        # entry: in its text, each `%` but that of its result begins the next operand.
        self.operand_places: dict[int, tuple[int, ...]] = {}
        self.open_ended: list[Op] = []  # whose text would take in the start of some next op
        self.erased: dict[int, int] = {}  # the end of each written op that is gone, by its start
        self.emptied: dict[Block, None] = {}  # blocks that have lost their last op at some time
        # Ops changed in place, with the signature and operands that they had when read. None
        # means that the op's text is of no further use.
        self.modified: dict[Op, tuple[Signature, tuple[Value, ...]] | None] = {}

    def ops(self) -> list[Op]:
        """Every op but the root, each before the ops in its regions."""
        return self.root.walk()[1:]

    def dismantle(self) -> None:
        """Break the IR's cycles, so that it is freed without the garbage collector."""
        self.changes.clear()
        for op in self.root.walk():
            for value in op.results:
                value.op, value.uses = None, []
            for region in op.regions:
                for block in region.blocks:
                    block.arguments, block.first, block.last = (), None, None
                region.op, region.blocks = None, []
            op.operands = op.successors = ()
            op.block = op.prev = op.next = None

    def place(self, op: Op) -> Place:
        """Where the op stands; for a created op, where it was put."""
        return self.source.place(op.start)
