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
from pdl.tools.fuzz.generate.dice import Dice
from pdl.tools.fuzz.generate.function import FunctionDraft, MisfitError, ParsedFunction, require
from pdl.tools.fuzz.generate.hints import define_constant, help_constraints
from pdl.tools.fuzz.generate.literals import Literals
from pdl.tools.fuzz.generate.ops import OpMaker
from pdl.tools.fuzz.generate.patterns import Pattern, patterns_of
from pdl.tools.fuzz.generate.plant import ANY_OP, Planter
from pdl.tools.fuzz.generate.vocabulary import Vocabulary, literals_of
from pdl.tools.main_function import main_function

T = TypeVar("T")

MOST_MOVES = 6

_ATTEMPTS = 60  # at the first match; a later move has fewer, as another will do as well
_LATER_ATTEMPTS = 8


class IrGenerator:
    """With `odd`, ops without a table also get forms that the rules do not suggest."""

    def __init__(self, rules: RuleSet, odd: bool = False) -> None:
        contents = contents_of(rules)
        with headroom:
            self.patterns = [one for program in contents.programs for one in patterns_of(program)]
        self.vocabulary = Vocabulary(self.patterns)
        self.dialects = contents.dialects
        self.natives = contents.checked_natives()
        self.odd = odd

    def generate(self, first: int, seeds: Sequence[int]) -> str:
        """A move for each seed. The first plants the pattern `first`, modulo their number."""
        function = FunctionDraft()
        text = main_function({}, [], {})
        with headroom:
            for seed in seeds if self.patterns else ():
                move = _Move(self, function, Dice.seeded(seed))
                with suppress(MisfitError):
                    if function.ops:
                        move.any()
                    else:
                        move.plant(self.patterns[first % len(self.patterns)], _ATTEMPTS)
                    text = move.function.read(self.dialects, self.odd).module.source.text
                    function = move.function
                first += 1
        return text

    def is_match(self, pattern: Pattern, parsed: ParsedFunction, root: Op) -> bool:
        machine = Machine(pattern.program, Rewriter(parsed.module), self.natives, None)
        try:
            return any(found.rule == pattern.rule for found in machine.matches(root) or ())
        except PdlError:
            return True  # a native failed, which is as much worth a run as a match


class _Move:
    """Changes a copy of the function, or raises `MisfitError`."""

    def __init__(self, generator: IrGenerator, function: FunctionDraft, dice: Dice) -> None:
        self._generator = generator
        self._vocabulary = generator.vocabulary
        self._dice = dice
        self._maker = self._maker_for(self._vocabulary.literals)
        self.function = function.copy()

    def _maker_for(self, seen: Iterable[object]) -> OpMaker:
        literals = Literals(self._dice, list(seen))
        return OpMaker(self._dice, literals, self._generator.dialects, self._vocabulary)

    def any(self) -> None:
        """One at random. A move that is listed more often is likelier."""
        moves: list[Callable[[], None]] = [self._overlap] * 4
        moves += [self._feed, self._chain, self._share] * 2
        moves += [self._beside, self._join, self._constant, self._spoil, self._spoil]
        if self._generator.odd:
            moves += [self._deform] * 4
        self._dice.pick(moves)()

    def plant(
        self, pattern: Pattern, attempts: int, over: int | None = None, feeding: int | None = None
    ) -> None:
        """Try for a match. Failing that, a valid near miss will do."""
        generator = self._generator
        near = None
        maker = self._maker_for(literals_of(pattern))
        for attempt in range(attempts):
            varied = self._dice.chance(50 if attempt > 2 else 20 * generator.odd)
            planter = Planter(self.function.copy(), pattern, maker, varied)
            with suppress(MisfitError):
                planter.plant(over, feeding)
                if generator.natives is not None:
                    help_constraints(planter, generator.natives)
                parsed = planter.function.read(generator.dialects)
                near = planter.function
                root = parsed.ops[planter.bound.ops[pattern.ops[0]]]
                if generator.is_match(pattern, parsed, root):
                    break
        if near is None:
            raise MisfitError
        self.function = near

    def _pick(self, items: Sequence[T]) -> T:
        require(items)
        return self._dice.pick(items)

    def _any_op(self) -> int:
        return self._dice.below(len(self.function.ops))

    # More matches

    def _overlap(self) -> None:
        """An op becomes the root of another match as well."""
        at, rooted = self._any_op(), self._vocabulary.rooted_at
        patterns = rooted.get(self.function.ops[at].name, []) + rooted.get(None, [])
        self.plant(self._pick(patterns), _LATER_ATTEMPTS, over=at)

    def _feed(self) -> None:
        """An argument becomes the result of another match."""
        value = self._pick(self.function.arguments())
        self.plant(self._pick(self._generator.patterns), _LATER_ATTEMPTS, feeding=value)

    def _chain(self) -> None:
        """An op is replaced by the match of a rule that builds such an op."""
        op = self.function.ops.pop(self._any_op())
        pattern = self._pick(self._vocabulary.building.get(op.name, []))
        self.plant(pattern, _LATER_ATTEMPTS, feeding=self._pick(op.results[:1]))

    def _beside(self) -> None:
        self.plant(self._pick(self._generator.patterns), _LATER_ATTEMPTS)

    # Other wiring

    def _share(self) -> None:
        """More uses: a value is returned too, or an op is repeated, before or after itself."""
        function = self.function
        if self._dice.chance(50):
            op = function.ops[self._any_op()]
            results = tuple(map(function.value, function.types_of(op.results)))
            function.ops.append(op._replace(results=results, priority=self._dice.below(100)))
        else:
            function.shared.append(self._pick(function.used()))

    def _join(self) -> None:
        """An argument is replaced by another value of its type."""
        function = self.function
        old = self._pick(function.arguments())
        values = function.arguments() + function.results()
        new = self._pick(
            [value for value in values if function.types[value] is function.types[old]]
        )
        for at, op in enumerate(function.ops):
            operands = [new if value == old else value for value in op.operands]
            function.ops[at] = op._replace(operands=tuple(operands))

    def _constant(self) -> None:
        function, dialects = self.function, self._generator.dialects
        used = [value for op in function.ops if dialects.op(op.name) for value in op.operands]
        define_constant(function, self._maker, self._pick(used), None)

    # Near misses

    def _spoil(self) -> None:
        """An op gets another operand, another order of operands, or another attribute."""
        dice, function, at = self._dice, self.function, self._any_op()
        op = function.ops[at]
        operands, attributes = list(op.operands), dict(op.attributes)
        has_recipe = op.name in examples_for(op.name).recipes
        if attributes and not has_recipe and dice.chance(50):
            key = dice.pick(list(attributes))
            attributes[key] = self._maker.literals.near(attributes[key])
        elif dice.chance(50):
            index = self._pick(range(len(operands)))
            operands[index] = function.value(function.types[operands[index]])
        else:
            operands = dice.shuffled(operands)
            require(function.types_of(operands) == function.types_of(op.operands))
        function.ops[at] = op._replace(operands=tuple(operands), attributes=attributes)
        require(self._maker.is_valid(function, function.ops[at]))

    def _deform(self) -> None:
        """An op without a table gets another name, count, type or set of attributes."""
        dice, function, at = self._dice, self.function, self._any_op()
        op, dialects = function.ops[at], self._generator.dialects
        require(dialects.op(op.name) is None)
        new = function.value(self._maker.literals.type(op.name))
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
        function.ops[at] = dice.pick(changes)
