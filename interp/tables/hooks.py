"""Hooks: where a dialect says, in Python, what its table cannot.

Generic code names no dialect's op. It asks `hooks_of(op.name)`, which gives the `HOOKS` of the
dialect's `hooks.py`, or the defaults below if it has none. A dialect needs no table to have hooks.

Each default claims nothing, so a new hook needs an answer only from the dialects that it concerns.
A fact that goes by an op's name alone is a collection of names; any other is a method.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import lru_cache
from types import MappingProxyType
from typing import TYPE_CHECKING

from interp.ir.attributes import Attribute, DictAttr, SymbolRefAttr
from interp.ir.types import Type
from interp.tables.packages import import_part

if TYPE_CHECKING:
    from interp.ir.core import Op, Region, Registry
    from interp.ir.opinfo import OpInfo
    from interp.tables.captures import Captures
    from interp.tables.effects import Effect, Effects
    from interp.tables.relations import Types

ResultTypeRule = Callable[[tuple[Type, ...], DictAttr], tuple[Type, ...] | None]
"""From the types of an op's operands, of which there is at least one, and its attributes."""


class Carrier:
    """How many of an op's first operands, and of its bodies' first arguments, are its own: a
    condition, or a loop's bounds and counter. It only passes the others on. With None, it passes
    on one operand for each result, and those before them are its own. `condition` is the
    number of a region that only gives it a condition.
    """

    def __init__(
        self, own_operands: int | None = 0, own_arguments: int = 0, condition: int | None = None
    ) -> None:
        self.own_operands = own_operands
        self.own_arguments = own_arguments
        self.condition = condition


class Hooks:
    """A dialect overrides what it knows. A method that returns None leaves it to the table."""

    # Types and attributes

    result_type_rules: Mapping[str, ResultTypeRule] = MappingProxyType({})

    def infer_result_types(
        self, info: OpInfo, operands: Types, attributes: DictAttr
    ) -> Types | None:
        """The result types of a new op, whose operands are known to fit its groups."""
        rule = self.result_type_rules.get(info.name)
        return rule(operands, attributes) if rule and operands else None

    def canonical_attribute(self, text: str) -> str | None:
        """MLIR's own spelling of one of the dialect's attributes."""
        return None

    cached_attributes: Collection[str] = ()
    """Discardable attributes in which MLIR only remembers what it has worked out. They are dropped,
    as they would go stale when the op changes."""

    def attribute_fields(self, attribute: Attribute) -> Mapping[str, Attribute] | None:
        """All the fields of one of the dialect's attributes, also those that its text omits."""
        return None

    def with_attribute_field(
        self, attribute: Attribute, name: str, value: Attribute
    ) -> Attribute | None:
        """One of the dialect's attributes with another value for one of those fields."""
        return None

    # Verification. Each returns what is wrong with an op that passes the checks of its table.

    def check_types(self, op: Op) -> str | None:
        """Of its operands, results and attributes."""
        return None

    def check_context(self, op: Op) -> str | None:
        """Of what it must agree on with its parent, its blocks and its successors.

        The answer may not depend on a function's name, nor on the ops before a block's terminator:
        the reader asks once for all ops that differ only in those.
        """
        return None

    # Effects. These may depend only on the op's signature and the types of its operands.

    def effects_of(self, op: Op) -> Effects | None:
        """In place of all that the table says of its effects.

        If the table says that it has none, only a custom call's kind may depend on its types or on
        the values of its attributes.
        """
        return None

    def computed_effect(self, op: Op) -> Effect | None:
        """Of an op whose table says only that MLIR works its effects out in C++."""
        return None

    def is_cross_partition(self, op: Op) -> bool:
        """Whether it is a collective among partitions, which `--dce` may be told to remove."""
        return False

    # Values

    constants: Collection[str] = ()
    """Ops that give their `value` attribute, even if no table calls them `ConstantLike`."""

    broadcasts: Collection[str] = ()
    """Ops whose result holds only elements of their first operand, such as a reshape."""

    def moved_axes(self, op: Op) -> Sequence[int] | None:
        """Of an op that only moves or repeats the elements of its one operand: the axis of the
        result that each axis becomes. One of size 1 may have -1."""
        return None

    elementwise: Collection[str] = ()
    """Ops that lack the `Elementwise` trait only because an operand may be a scalar."""

    commutative_on_floats: Collection[str] = ()
    """`Commutative` ops whose float operands can be swapped, but for which NaN comes out."""

    permissions: Collection[str] = ()
    """Optional attributes that only allow optimisations, so that an op may safely lose them."""

    # Regions and branches

    def captures(self, op: Op) -> Captures | None:
        """What the regions of an op that is not isolated may be made to use from outside it."""
        return None

    def terminator(self, op: Op, index: int) -> str | None:
        """The op that ends the region with this number, and whose operands are what it yields."""
        return op.signature.info.terminator if op.signature.info else None

    results_follow_body: Collection[str] = ()
    """Ops whose result types MLIR infers from a body. A new one has only those that are written."""

    last_region_optional: Collection[str] = ()
    """Ops whose last region may have no block."""

    def implies_body(self, op: Op) -> bool:
        """Whether the op's one region follows from its name, types and attributes."""
        return False

    def implied_body(self, op: Op, dialects: Registry) -> Region:
        """That region, in no op yet. A ValueError says, after the op's name, why there is none."""
        raise ValueError("has no implied body")

    def implied_attributes(self, op: Op) -> Mapping[str, Attribute]:
        """Those that an op with an implied body gets if it lacks them, as in its custom form."""
        return {}

    branches: Mapping[str, int] = MappingProxyType({})
    """Ops whose operands end with one for each argument of each successor, with how many
    operands come before those."""

    def branch_attributes(self, branch: Op, counts: Sequence[int]) -> dict[str, Attribute]:
        """The attributes that a branch needs to pass so many values to each successor."""
        return {}

    jump: str | None = None
    """The branch that always goes to its one successor. A dialect with `branches` needs one."""

    carriers: Mapping[str, Carrier] = MappingProxyType({})
    """Ops that pass values on whatever their types, so that a lowering need only convert those."""

    # Functions and symbols

    calls: Collection[str] = ()
    """Ops that do just what the function that they name does."""

    function_values: Collection[str] = ()
    """Ops whose result is the function that they name."""

    custom_calls: Collection[str] = ()
    """Ops that have effects of their own, and may also run each symbol that they name."""

    decompositions: Mapping[str, str] = MappingProxyType({})
    """Ops that stand for a function as a whole, with the attribute that names it."""

    call_attributes: Collection[str] = ()
    """The attributes of `function` and `plain_call` that mean nothing once the call is inlined."""

    def is_default_attribute(self, name: str, value: Attribute) -> bool:
        """Whether one of the dialect's discardable attributes says no more than its absence."""
        return False

    def needs_function_scope(self, op: Op) -> bool:
        """Whether the op may go wrong if its function is inlined into a loop or another region."""
        return False

    executables: Collection[str] = ()
    """Symbol tables whose ops refer to nothing outside, so that equal ones can be merged."""

    def links_by_name(self, symbol: Op) -> bool | None:
        """Whether the name of a symbol in an executable means something outside the file."""
        return None

    def is_tied_by_name(self, symbol: Op) -> bool:
        """Whether a symbol in an executable belongs with the others there of the same name."""
        return True

    # What `pdl reduce` may do

    function: str | None = None
    """The function whose type can be edited along with its entry block and its returns."""

    plain_call: str | None = None
    """The call whose operands and results are just those of that function."""

    has_fixed_bodies = False
    """A body that captures nothing is part of what its op is, so no op in it can go."""

    has_plain_bodies = False
    """The ops in any body are as valid in the place of the op that holds them."""

    body_constant: str | None = None
    """The op that makes a tensor from its `value`, in a body that captures only constants."""

    def needs_its_producer(self, type_: Type) -> bool:
        """Whether a value of one of the dialect's types cannot be swapped for any other."""
        return False

    # What `pdl fuzz` and `pdl prove` write around the ops that they make

    def spell_function(
        self,
        name: str,
        arguments: Mapping[str, Type],
        lines: Sequence[str],
        returned: Mapping[str, Type],
    ) -> str | None:
        """The text of a `function` of one block: the ops in `lines`, and then its return."""
        return None

    wrappers: Collection[str] = ()
    """Ops that only hold or end a generated body, so the fuzzer never doubts them."""


_DEFAULTS = Hooks()


@lru_cache(maxsize=4096)
def hooks_of(name: str) -> Hooks:
    """`name` is that of a dialect, or of one of its ops, types or attributes."""
    module = import_part(name.partition(".")[0], "hooks")
    hooks: Hooks = module.HOOKS if module else _DEFAULTS
    return hooks


def is_executable(op: Op) -> bool:
    return op.name in hooks_of(op.name).executables


def decomposition_name(op: Op) -> str | None:
    """The name of the function that the op stands for as a whole, as a composite does."""
    key = hooks_of(op.name).decompositions.get(op.name)
    reference = op.attributes.get(key) if key else None
    return reference.path[-1] if isinstance(reference, SymbolRefAttr) else None
