"""Random valid PDLL over so few names and shapes that predicates are shared, and tie.

The rules always end: each removes its root, and builds only ops whose names come later in the
alphabet. A root of any name must have the attribute `tag`, which no rule gives.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from pdl.tools.fuzz.generate.building import INCLUDE, building_steps
from pdl.tools.fuzz.generate.dice import Dice

_NAMES = ("toy.a", "toy.b", "toy.c", "toy.d")
_OTHER_ROOTS = ("toy.u", "toy.v")
_KEYS = ("j", "k")
_TYPES = ("i32", "i64")
_NUMBERS = ("0 : i32", "1 : i32", "2 : i64")

# For each entry of a list, whether it is a range; None leaves the list out.
_Shape = tuple[bool, ...] | None
_ONE, _MANY = False, True
_SHAPES: list[_Shape] = [(_ONE,), (_ONE,), (_ONE,), (_ONE, _ONE), None, (), (_MANY,), (_ONE, _MANY)]
_SHAPES_UNLIKE_MLIR: list[_Shape] = [(_MANY, _ONE), (_MANY, _MANY), (_ONE, _MANY, _ONE)]

_MOST_CHOICES = 4  # in one rule, of each kind: operands that are choices, ops in any order, bodies

# These are built in, so the rules run without a file of natives.
_NATIVES = """Constraint HasOneUse(value: Value);
Constraint HasNoUses(value: Value);
Constraint TypeOf(value: Value) -> Type;
Constraint BitWidth(type: Type) -> Attr;
Constraint Add(lhs: Attr, rhs: Attr) -> Attr;
Constraint IsLess(lhs: Attr, rhs: Attr);
"""


def random_rules(
    dice: Dice,
    max_rules: int,
    natives: bool = True,
    departures: bool = True,
    structure: bool = False,
) -> str:
    """The patterns are R0, R1 and so on. The arguments are those of `pdl.strategies.rules`."""
    texts = [_NATIVES] if natives else []
    if structure:
        texts = ['#include "match.pdll"\n']
    if natives and departures:
        texts.insert(0, INCLUDE)
    writer = _StructureWriter if structure else _Writer
    tapes: list[list[int]] = []
    while not tapes or (len(tapes) < max_rules and dice.chance(80)):
        # Repeating an earlier rule's first rolls repeats the start of its match.
        earlier = dice.pick(tapes) if tapes and dice.chance(50) else []
        tapes.append([])
        replaying = _replaying(dice, earlier[: dice.below(len(earlier) + 1)], tapes[-1])
        texts.append(writer(replaying, natives, departures).pattern(f"R{len(tapes) - 1}"))
    return "\n".join(texts)


def _replaying(dice: Dice, prefix: list[int], tape: list[int]) -> Dice:
    """Dice that repeat the rolls in `prefix` and then roll anew. `tape` records every roll."""

    def below(limit: int) -> int:
        tape.append(prefix[len(tape)] if len(tape) < len(prefix) else dice.below(limit))
        return tape[-1]

    return Dice(below)


class _Matched(NamedTuple):
    variable: str
    operands: _Shape
    results: _Shape


class _Writer:
    """Writes one pattern. Each method adds the statements it needs, and gives an expression."""

    def __init__(self, dice: Dice, natives: bool, departures: bool) -> None:
        self._dice = dice
        self._natives = natives
        self._departures = departures
        self._shapes = _SHAPES + _SHAPES_UNLIKE_MLIR if departures else _SHAPES
        self._lines: list[str] = []
        self._known: dict[str, list[str]] = defaultdict(list)  # expressions, by what they are

    def pattern(self, name: str) -> str:
        dice = self._dice
        rank = dice.below(len(_NAMES) - 1)
        is_any = dice.chance(10)
        root = self._op(None if is_any else _NAMES[rank], 2, attributes=["tag"] if is_any else [])
        others = [self._other_root(name, root) for name in _OTHER_ROOTS if dice.chance(15)]
        while self._natives and dice.chance(30):
            self._constraint()
        steps = [f"erase {other};" for other in others if other]
        steps += self._removal(root, _NAMES[rank + 1 :])
        self._lines += [f"rewrite {root.variable} with {{", *[f"  {step}" for step in steps], "};"]
        body = "".join([f"  {line}\n" for line in self._lines])
        return f"Pattern {name} with benefit({dice.below(3) // 2}) {{\n{body}}}\n"

    def _let(self, kind: str, definition: str) -> str:
        variable = f"{kind[0].lower()}{len(self._lines)}"
        self._lines.append(f"let {variable}{definition};")
        self._known[kind].append(variable)
        return variable

    def _sure(self, kind: str) -> list[str]:
        """What every match has, and so the rewrite may use."""
        return self._known[kind]

    def _links(self) -> list[str]:
        """The values by which another root may be connected."""
        return self._known["Value"]

    def _again(self, kind: str, only_as_departure: str = "") -> str | None:
        """Sometimes, what was used before. MLIR drops the test of equality for some kinds."""
        known = list(self._known[kind])
        if self._departures:
            known += self._known[only_as_departure]
        return self._dice.pick(known) if known and self._dice.chance(25) else None

    def _type(self, is_range: bool = False) -> str:
        if is_range:
            return self._again("", "TypeRange") or self._let("TypeRange", ": TypeRange")
        if self._dice.chance(20):
            return f'type<"{self._dice.pick(_TYPES)}">'
        if self._natives and self._sure("Value") and self._dice.chance(8):
            return f"TypeOf({self._dice.pick(self._sure('Value'))})"
        return self._again("Type") or self._let("Type", ": Type")

    def _number(self) -> str:
        return f'attr<"{self._dice.pick(_NUMBERS)}">'

    def _attribute(self) -> str:
        if self._dice.chance(45):
            return self._number()
        return self._again("Attr") or self._let("Attr", f": Attr{self._typed(False)}")

    def _typed(self, is_range: bool) -> str:
        return f"<{self._type(is_range)}>" if self._dice.chance(20) else ""

    def _operand(self, is_range: bool, depth: int) -> str:
        dice, kind = self._dice, "ValueRange" if is_range else "Value"
        if not (depth and dice.chance(45)):
            again = self._again(kind, "" if is_range else "result")
            return again or self._let(kind, f": {kind}{self._typed(is_range)}")
        producer = self._op(None if dice.chance(10) else dice.pick(_NAMES), depth - 1, True)
        if is_range:
            return producer.variable
        self._known["result"].append(self._result(producer))
        return self._known["result"][-1]

    def _result(self, op: _Matched) -> str:
        return f"{op.variable}.{self._dice.below(len(op.results or [0]))}"

    def _op(
        self,
        name: str | None,
        depth: int,
        is_producer: bool = False,
        attributes: list[str] | None = None,
    ) -> _Matched:
        dice = self._dice
        shape = dice.pick([(_ONE, _ONE), *self._shapes])
        results = dice.pick([s for s in self._shapes if s != () or not is_producer])
        text = f"op<{name or ''}>"
        if shape is not None:
            text += f"({', '.join([self._operand(is_range, depth) for is_range in shape])})"
        entries = [f"{key} = {self._attribute()}" for key in dice.some(_KEYS, 25)]
        if entries := entries + (attributes or []):
            text += f" {{{', '.join(entries)}}}"
        if results is not None:
            text += f" -> ({', '.join(map(self._type, results))})"
        return _Matched(self._let("Op", f" = {text}"), shape, results)

    def _other_root(self, name: str, root: _Matched) -> str | None:
        """A user of a matched value. It has no results, so it can always be erased."""
        links = self._links() + ([self._result(root)] if root.results != () else [])
        if not links:
            return None
        operands = [self._dice.pick(links)]
        if self._dice.chance(40):
            operands.insert(self._dice.below(2), self._let("user's operand", ": Value"))
        return self._let("user", f" = op<{name}>({', '.join(operands)}) -> ()")

    def _constraint(self) -> None:
        dice, known = self._dice, self._known
        values = known["Value"] + known["result"]
        if known["Attr"] and dice.chance(50):
            number = self._let("Attr", f' = Add({dice.pick(known["Attr"])}, attr<"1">)')
        elif values and dice.chance(50):
            number = self._let("Attr", f" = BitWidth(TypeOf({dice.pick(values)}))")
        else:
            if values:
                test = dice.pick(["HasOneUse", "not HasNoUses", "not HasOneUse"])
                self._lines.append(f"{test}({dice.pick(values)});")
            return
        if dice.chance(70):
            self._lines.append(f'IsLess({number}, attr<"{dice.pick([40, 2])}">);')

    def _removal(self, root: _Matched, names: tuple[str, ...]) -> list[str]:
        dice, values = self._dice, self._sure("Value") + self._sure("result")
        if root.results == () and dice.chance(50):
            return [f"erase {root.variable};"]
        if root.results and not any(root.results) and values and dice.chance(35):
            chosen = ", ".join([dice.pick(values) for _ in root.results])
            return [f"replace {root.variable} with ({chosen});"]
        steps = []
        if dice.chance(25):
            steps.append(f'let first = {self._new(names, values)} -> (type<"i32">);')
            values = ["first.0", *values]
        elif self._natives and self._departures and dice.chance(25):
            steps += building_steps(dice, names, values)
            values = ["first.0", *values]
        return [*steps, f"replace {root.variable} with {self._new(names, values)};"]

    def _new(self, names: tuple[str, ...], values: list[str]) -> str:
        dice, choices = self._dice, values + self._sure("ValueRange")
        operands = [dice.pick(choices) for _ in range(dice.pick([1, 2, 0]) if choices else 0)]
        text = f"op<{dice.pick(names)}>({', '.join(operands)})"
        if dice.chance(40):
            text += f" {{{dice.pick(_KEYS)} = {dice.pick([*self._sure('Attr'), self._number()])}}}"
        return text


class _StructureWriter(_Writer):
    """Also writes choices, and matches in regions."""

    def __init__(self, dice: Dice, natives: bool, departures: bool) -> None:
        super().__init__(dice, natives, departures)
        self._unsure: set[str] = set()  # what only some alternatives have
        self._below_choices: set[str] = set()
        self._arguments: list[str] = []  # of the bodies that are being written
        self._open: list[set[str]] = []  # the sets that `_noting` is filling
        self._used: Counter[str] = Counter()

    def _sure(self, kind: str) -> list[str]:
        return [known for known in self._known[kind] if known not in self._unsure]

    def _links(self) -> list[str]:
        return [known for known in self._known["Value"] if known not in self._below_choices]

    def _let(self, kind: str, definition: str) -> str:
        variable = super()._let(kind, definition)
        for noted in self._open:
            noted.add(variable)
        return variable

    def _wants(self, feature: str, percent: int) -> bool:
        is_wanted = self._used[feature] < _MOST_CHOICES and self._dice.chance(percent)
        self._used[feature] += is_wanted
        return is_wanted

    @contextmanager
    def _noting(self, into: set[str]) -> Iterator[None]:
        """Add to a set all that comes to be known meanwhile."""
        before = {kind: len(known) for kind, known in self._known.items()}
        self._open.append(into)
        yield
        self._open.pop()
        for kind, known in self._known.items():
            into.update(known[before.get(kind, 0) :])

    def _operand(self, is_range: bool, depth: int) -> str:
        if not is_range and self._arguments and self._dice.chance(40):
            return self._dice.pick(self._arguments)
        if is_range or not self._wants("choice", 40):
            return super()._operand(is_range, depth)
        with self._noting(self._below_choices):
            choice = self._dice.pick([self._optional, self._through, self._any_of])(depth)
        return self._let("result", f" = {choice}")

    def _optional(self, depth: int) -> str:
        operands = [self._operand(False, depth)]
        with self._noting(self._unsure):
            operands += [self._operand(False, 0)] if self._dice.chance(40) else []
            attributes = f" {{j = {self._attribute()}}}" if self._dice.chance(30) else ""
        op = f"op<{self._dice.pick(_NAMES)}>({', '.join(operands)}){attributes}"
        is_swapped = len(operands) == 2 and self._wants("any order", 50)
        return f"Optional(AnyOrder({op}))" if is_swapped else f"Optional({op})"

    def _through(self, depth: int) -> str:
        names = ", ".join([f'"{name}"' for name in self._dice.some(_NAMES) or _NAMES[:1]])
        return f"Through({self._operand(False, depth)}, attr<[{{[{names}]}}]>)"

    def _any_of(self, depth: int) -> str:
        with self._noting(self._unsure):
            return f"AnyOf({self._operand(False, depth)}, {self._operand(False, depth)})"

    def _op(
        self,
        name: str | None,
        depth: int,
        is_producer: bool = False,
        attributes: list[str] | None = None,
    ) -> _Matched:
        matched = super()._op(name, depth, is_producer, attributes)
        if matched.operands and len(matched.operands) == 2 and self._wants("any order", 40):
            self._lines.append(f"AnyOrder({matched.variable});")
        if self._wants("body", 15):
            self._body(matched.variable, depth)
        return matched

    def _body(self, op: str, depth: int) -> None:
        """Nothing that the body has is used outside it."""
        dice, outer = self._dice, self._arguments
        known = {kind: [*expressions] for kind, expressions in self._known.items()}
        region = f'{op}, attr<"{dice.pick([0, 0, 0, 1])}">'
        self._arguments = outer + [f'RegionArgument({region}, attr<"{n}">)' for n in range(2)]
        value = self._operand(False, max(depth, 1))
        self._lines.append(f'RegionYields({region}, attr<"{dice.pick([0, 0, 1])}">, {value});')
        self._arguments, self._known = outer, defaultdict(list, known)

    def _constraint(self) -> None:
        with self._noting(self._unsure):
            super()._constraint()
        if self._known["Attr"] and self._dice.chance(50):
            self._let(
                "Attr", f" = OrElse({self._dice.pick(self._known['Attr'])}, {self._number()})"
            )
