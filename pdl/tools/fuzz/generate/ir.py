"""Valid IR on which a rule set has work to do.

A function is built by moves, each from a seed of its own. The first plants a match of one rule.
Later ones plant more, so that matches overlap or feed each other, or spoil one slightly. A move
that leaves the function invalid is undone.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import TypeVar

from interp.ir.core import Op
from interp.rewrite.rewriter import Rewriter
from interp.support.diagnostics import PdlError
from interp.support.limits import headroom
from interp.tables.examples import examples_for
from interp.vm.machine import Machine
from pdl.loading.ruleset import RuleSet, contents_of
from pdl.tools.fuzz.generate.demands import Demand, demands_of
from pdl.tools.fuzz.generate.dice import Dice
from pdl.tools.fuzz.generate.function import MisfitError, Reading, Sketch, require
from pdl.tools.fuzz.generate.hints import define_constant, help_constraints
from pdl.tools.fuzz.generate.literals import Literals
from pdl.tools.fuzz.generate.ops import OpMaker
from pdl.tools.fuzz.generate.plant import ANY_OP, Planter
from pdl.tools.fuzz.generate.vocabulary import Vocabulary, literals_of

T = TypeVar("T")

MOST_MOVES = 6

_ATTEMPTS = 60  # at the first match; a later move has fewer, as another will do as well
_LATER_ATTEMPTS = 8
_EMPTY = "func.func @main() {\n  return\n}\n"


class IrGenerator:
    """With `odd`, ops without a table also get forms that the rules do not suggest."""

    def __init__(self, rules: RuleSet, odd: bool = False) -> None:
        contents = contents_of(rules)
        with headroom:
            self.demands = [one for program in contents.programs for one in demands_of(program)]
        self.vocabulary = Vocabulary(self.demands)
        self.dialects = contents.dialects
        self.natives = contents.checked_natives()
        self.odd = odd

    def generate(self, first: int, seeds: Sequence[int]) -> str:
        """A move for each seed. The first plants `self.demands[first]`, counted round."""
        sketch, text = Sketch(), _EMPTY
        with headroom:
            for seed in seeds if self.demands else ():
                move = _Move(self, sketch, Dice.seeded(seed))
                with suppress(MisfitError):
                    if sketch.ops:
                        move.any()
                    else:
                        move.plant(self.demands[first % len(self.demands)], _ATTEMPTS)
                    text = move.sketch.read(self.dialects, self.odd).module.source.text
                    sketch = move.sketch
                first += 1
        return text

    def is_match(self, demand: Demand, reading: Reading, root: Op) -> bool:
        machine = Machine(demand.program, Rewriter(reading.module), self.natives, None)
        try:
            return any(found.rule == demand.rule for found in machine.matches(root) or ())
        except PdlError:
            return True  # a native failed, which is as much worth a run as a match


class _Move:
    """Changes a copy of the sketch, or raises `MisfitError`."""

    def __init__(self, generator: IrGenerator, sketch: Sketch, dice: Dice) -> None:
        self._generator = generator
        self._vocabulary = generator.vocabulary
        self._dice = dice
        self._maker = self._maker_for(self._vocabulary.literals)
        self.sketch = sketch.copy()

    def _maker_for(self, seen: Iterable[object]) -> OpMaker:
        literals = Literals(self._dice, list(seen))
        return OpMaker(self._dice, literals, self._generator.dialects, self._vocabulary)

    def any(self) -> None:
        moves: list[Callable[[], None]] = [self._overlap] * 4 + [
            self._feed,
            self._chain,
            self._share,
        ] * 2
        moves += [self._beside, self._join, self._constant, self._spoil, self._spoil]
        self._dice.pick(moves + [self._deform] * 4 * self._generator.odd)()

    def plant(
        self, demand: Demand, attempts: int, over: int | None = None, feeding: int | None = None
    ) -> None:
        """Try for a match. Failing that, a valid near miss will do."""
        generator, near = self._generator, None
        maker = self._maker_for(literals_of(demand))
        for attempt in range(attempts):
            bold = self._dice.chance(50 if attempt > 2 else 20 * generator.odd)
            planter = Planter(self.sketch.copy(), demand, maker, bold)
            with suppress(MisfitError):
                planter.plant(over, feeding)
                if generator.natives is not None:
                    help_constraints(planter, generator.natives)
                reading = planter.sketch.read(generator.dialects)
                near = planter.sketch
                if generator.is_match(demand, reading, reading.ops[planter.bound[demand.ops[0]]]):
                    break
        if near is None:
            raise MisfitError
        self.sketch = near

    def _pick(self, items: Sequence[T]) -> T:
        require(items)
        return self._dice.pick(items)

    def _any_op(self) -> int:
        return self._dice.below(len(self.sketch.ops))

    # More matches

    def _overlap(self) -> None:
        """An op becomes the root of another match as well."""
        at, rooted = self._any_op(), self._vocabulary.rooted_at
        demands = rooted.get(self.sketch.ops[at].name, []) + rooted.get(None, [])
        self.plant(self._pick(demands), _LATER_ATTEMPTS, over=at)

    def _feed(self) -> None:
        """Another match gives what was an argument."""
        value = self._pick(self.sketch.arguments())
        self.plant(self._pick(self._generator.demands), _LATER_ATTEMPTS, feeding=value)

    def _chain(self) -> None:
        """An op gives way to the match of a rule that builds such an op."""
        op = self.sketch.ops.pop(self._any_op())
        demand = self._pick(self._vocabulary.building.get(op.name, []))
        self.plant(demand, _LATER_ATTEMPTS, feeding=self._pick(op.results[:1]))

    def _beside(self) -> None:
        self.plant(self._pick(self._generator.demands), _LATER_ATTEMPTS)

    # Other wiring

    def _share(self) -> None:
        """More uses: a value is returned too, or an op is repeated, before or after itself."""
        sketch = self.sketch
        if self._dice.chance(50):
            op = sketch.ops[self._any_op()]
            results = tuple(map(sketch.value, sketch.types_of(op.results)))
            sketch.ops.append(op._replace(results=results, turn=self._dice.below(100)))
        else:
            sketch.shared.append(self._pick(sketch.used()))

    def _join(self) -> None:
        """An argument gives way to another value of its type."""
        sketch = self.sketch
        old = self._pick(sketch.arguments())
        values = sketch.arguments() + sketch.results()
        new = self._pick([value for value in values if sketch.types[value] is sketch.types[old]])
        for at, op in enumerate(sketch.ops):
            operands = [new if value == old else value for value in op.operands]
            sketch.ops[at] = op._replace(operands=tuple(operands))

    def _constant(self) -> None:
        sketch, dialects = self.sketch, self._generator.dialects
        used = [value for op in sketch.ops if dialects.op(op.name) for value in op.operands]
        define_constant(sketch, self._maker, self._pick(used), None)

    # Near misses

    def _spoil(self) -> None:
        """An op gets another operand, another order of operands, or another attribute."""
        dice, sketch, at = self._dice, self.sketch, self._any_op()
        op = sketch.ops[at]
        operands, attributes = list(op.operands), dict(op.attributes)
        has_recipe = op.name in examples_for(op.name).recipes
        if attributes and not has_recipe and dice.chance(50):
            key = dice.pick(list(attributes))
            attributes[key] = self._maker.literals.near(attributes[key])
        elif dice.chance(50):
            index = self._pick(range(len(operands)))
            operands[index] = sketch.value(sketch.types[operands[index]])
        else:
            operands = dice.shuffled(operands)
            require(sketch.types_of(operands) == sketch.types_of(op.operands))
        sketch.ops[at] = op._replace(operands=tuple(operands), attributes=attributes)
        require(self._maker.is_valid(sketch, sketch.ops[at]))

    def _deform(self) -> None:
        """An op without a table gets another name, count, type or set of attributes."""
        dice, sketch, at = self._dice, self.sketch, self._any_op()
        op, dialects = sketch.ops[at], self._generator.dialects
        require(dialects.op(op.name) is None)
        new = sketch.value(self._maker.literals.type(op.name))
        names = [name for name in self._vocabulary.names if dialects.op(name) is None]
        changes = [
            op._replace(name=dice.pick([*names, ANY_OP])),
            op._replace(attributes=dict(dice.some(op.attributes.items()))),
            op._replace(operands=(*op.operands, new)),
            op._replace(operands=op.operands[:-1]),
            op._replace(operands=(*op.operands[:-1], new)),
            op._replace(results=(*op.results, new)),
            op._replace(results=(new, *op.results)),
            op._replace(results=op.results[:-1]),
        ]
        sketch.ops[at] = dice.pick(changes)
