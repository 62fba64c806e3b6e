"""Going through the cases of one rule, until all are proved or one is refuted.

Element types, shapes and attributes are tried one by one. Elements, constants and flags are left to
the solver. A rule that moves elements is proved for all element types at small shapes, and for one
element type within ever wider bounds, as far as each has few enough cases.
"""

from __future__ import annotations

import random
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle, islice
from typing import TypeVar

from interp.ir.types import I1, FloatType, Type, VectorType
from interp.symbolic.ops import Bounds
from interp.symbolic.terms import Term, evaluate, subterms
from pdl.tools.prove.case import Case
from pdl.tools.prove.configurations import Configuration, Configurations, Picker, tensors
from pdl.tools.prove.counterexample import Counterexample, confirmed
from pdl.tools.prove.meanings import Meanings, NoMatchError
from pdl.tools.prove.plan import Plan, named_elements, named_numbers, reads_sizes
from pdl.tools.prove.refinement import Fault, Refinement, refinement
from pdl.tools.prove.solver import Answer, Model, Solver

_T = TypeVar("_T")
_ElementTypes = Mapping[int, Type]

ONE_OR_TWO = Bounds(1, (2,))
"""For elementwise rules: one element shows a wrong result, and two a constant that is no splat."""
_SMALL = Bounds(1, (1, 2))
LADDERS = (
    (_SMALL, *[Bounds(1, tuple(range(most + 1))) for most in (3, 5, 8)]),
    (Bounds(2, (1, 2)), Bounds(2, (0, 1, 2)), Bounds(2, (0, 1, 2, 3))),
    (Bounds(3, (1, 2), 2), Bounds(3, (1, 2))),
    (Bounds(4, (1,)), Bounds(4, (1, 2), 2), Bounds(4, (1, 2), 4), Bounds(4, (1, 2))),
    # With equal sizes every order of axes is valid, and shows in the elements.
    (Bounds(4, (2,)),),
)
"""A ladder is a series of ever wider bounds, its rungs. They are tried in turn, until one holds too
many cases."""
_SAMPLED = (Bounds(4, (1, 2, 3, 4), 64), Bounds(2, tuple(range(7))), Bounds(1, tuple(range(25))))
_SAMPLES = 100  # that match, within each of those bounds
_DRAWS = 200  # to find them
_EMPTY_DRAWS = 25  # that find no valid ops at all, which cost the most
_LARGEST_NAMED = 32  # of the sizes that are sampled because the rule names them
_CHOICES_PER_SAMPLE = 300
_OPTIONS_PER_CHOICE = 8
_MOST_CASES = 12_000  # within one set of bounds
_CHOICES_PER_CASE = 6
_REPLAYS = 12  # of the configurations that matched, at each other element type
_MOST_DOUBTS = 200  # faults that could not be confirmed, after which we seek no more
_GUESSES = 200
_GUESSED_DOUBTS = 4  # for so many, guesses are tried where the solver's answer does not hold


class RefutedError(Exception):
    def __init__(self, counterexample: Counterexample) -> None:
        self.counterexample = counterexample


class _TooManyError(Exception):
    """The bounds hold too many cases."""


class _Counting(Picker):
    def __init__(self, limit: int) -> None:
        self._left = limit

    def __call__(self, options: Sequence[_T]) -> Sequence[_T]:
        self._left -= len(options)
        if self._left < 0:
            raise _TooManyError
        return options


class _Shuffling(_Counting):
    def __init__(self, seed: int) -> None:
        super().__init__(_CHOICES_PER_SAMPLE)
        self._random = random.Random(seed)

    def __call__(self, options: Sequence[_T]) -> Sequence[_T]:
        count = min(len(options), _OPTIONS_PER_CHOICE)
        return super().__call__(self._random.sample(options, count))


class Search:
    """Raises `RefutedError` or `UnsupportedError`. Otherwise its fields say what it found."""

    def __init__(self, meanings: Meanings, solver: Solver, steps: int) -> None:
        self._meanings = meanings
        self._solver = solver
        self._steps = steps
        self._last_given_up: tuple[Plan, _ElementTypes] | None = None
        self.matches = 0  # the cases in which the rule can match
        self.elements: dict[Type, None] = {}
        self.shapes: dict[Type, None] = {}  # where the rule is elementwise
        self.rungs: list[int] | None = None  # how far each ladder was climbed, if it moves elements
        self.ladder_elements: dict[Type, None] = {}  # the element types that climbed them
        self.assumed: dict[str, None] = {}
        self.trusted: dict[str, None] = {}
        self.gave_up: dict[str, None] = {}  # the types at which the solver gave up
        self.doubts: dict[str, None] = {}  # other reasons why the verdict is unknown
        self.unconfirmed = 0
        self.breakage: Counterexample | None = None  # reported if no wrong result is found

    def run(self, plan: Plan) -> None:
        is_elementwise = all(meaning.is_elementwise for meaning in plan.meanings)
        if is_elementwise and self._run_elementwise(plan) and not reads_sizes(plan.rule):
            return
        matches, rungs = self.matches, self.rungs
        self._run_ladders(plan)
        if is_elementwise and self.matches == matches:
            self.rungs = rungs  # this plan adds no bounds to the others'

    def _configurations(
        self, plan: Plan, elements: _ElementTypes, bounds: Bounds, pick: Picker
    ) -> Configurations:
        shapes = tensors(bounds)
        needs_tensors = any(site.meaning.tensors_only for site in plan.sites)
        if bounds is ONE_OR_TWO and not needs_tensors:
            shapes = (I1, VectorType((2,), I1))
        shapes = tuple(dict.fromkeys([*shapes, *plan.named_shapes]))
        return Configurations(plan, self._meanings, elements, bounds, shapes, pick)

    def _run_elementwise(self, plan: Plan) -> bool:
        has_matched = False
        for elements in plan.element_choices():
            for configuration in self._configurations(plan, elements, ONE_OR_TWO, Picker()):
                if self._check(plan, elements, configuration):
                    has_matched = True
                    self.shapes[configuration.shapes[-1]] = None
        return has_matched

    def _run_ladders(self, plan: Plan) -> None:
        choices = list(plan.element_choices())
        matching = [
            elements
            for elements in choices
            if sum(
                self._check(plan, elements, it)
                for it in self._configurations(plan, elements, _SMALL, Picker())
            )
        ]
        matched: list[Configuration] = []
        for elements in matching[:1] or _one_of_each_kind(plan, choices):
            matched, rungs = self._climb(plan, elements)
            self.rungs = list(map(min, self.rungs or rungs, rungs))
            if matched:
                self.ladder_elements |= dict.fromkeys(_free(plan, elements))
                break
        dice = random.Random(0)
        for elements in choices:
            for configuration in dice.sample(matched, min(len(matched), _REPLAYS)):
                self._check(plan, elements, configuration)
        self._sample(plan, _one_of_each_kind(plan, matching or choices))

    def _sample(self, plan: Plan, choices: Sequence[_ElementTypes]) -> None:
        """Larger cases, at random. They can refute the rule, and add nothing to its proof."""
        named = [size for size in named_numbers(plan.rule) if 4 <= size <= _LARGEST_NAMED]
        sizes = tuple(sorted({1, 2, *named[:3], *[size + 1 for size in named[:3]]}))
        for bounds in (*_SAMPLED, Bounds(2, sizes)) if named else _SAMPLED:
            self._sample_within(plan, choices, bounds)

    def _sample_within(self, plan: Plan, choices: Sequence[_ElementTypes], bounds: Bounds) -> None:
        enough, empty = self.matches + _SAMPLES, 0
        for seed, elements in enumerate(islice(cycle(choices), _DRAWS)):
            try:
                configuration = next(
                    iter(self._configurations(plan, elements, bounds, _Shuffling(seed)))
                )
            except (_TooManyError, StopIteration):
                empty += 1
            else:
                self._check(plan, elements, configuration)
            if self.matches == enough or empty == _EMPTY_DRAWS:
                break

    def _climb(self, plan: Plan, elements: _ElementTypes) -> tuple[list[Configuration], list[int]]:
        """The configurations that match, and how many rungs of each ladder were climbed."""
        tried: dict[Configuration, bool] = {}
        rungs = [0] * len(LADDERS)
        for number, ladder in enumerate(LADDERS):
            for bounds in ladder:
                configurations = self._all_within(plan, elements, bounds)
                if configurations is None:
                    break
                for configuration in configurations:
                    if configuration not in tried:
                        tried[configuration] = self._check(plan, elements, configuration)
                rungs[number] += 1
        return [configuration for configuration, matches in tried.items() if matches], rungs

    def _all_within(
        self, plan: Plan, elements: _ElementTypes, bounds: Bounds
    ) -> list[Configuration] | None:
        pick = _Counting(_MOST_CASES * _CHOICES_PER_CASE)
        try:
            configurations = list(
                islice(self._configurations(plan, elements, bounds, pick), _MOST_CASES + 1)
            )
        except _TooManyError:
            return None
        return configurations if len(configurations) <= _MOST_CASES else None

    # One case

    def _check(self, plan: Plan, elements: _ElementTypes, configuration: Configuration) -> bool:
        """Whether the rule can match."""
        case = Case(plan, self._meanings, elements, configuration)
        try:
            case.match()
            if not self._can_match(case):
                return False
            found = refinement(case)
        except NoMatchError:
            return False
        self.matches += 1
        self.elements |= dict.fromkeys(_free(plan, elements))
        self.assumed |= dict.fromkeys(case.assumed)
        self.trusted |= dict.fromkeys(case.trusted)
        is_hopeless = self.unconfirmed >= _MOST_DOUBTS or self._last_given_up == (plan, elements)
        if is_hopeless or (found.breakage and self.breakage):
            return True
        for fault in found.faults:
            if not self._rule_out(case, found, fault):
                break
        if self._solve([*found.premises, found.new_freedom]).status != "unsat":
            self.doubts["a new op has a fast-math flag that the old one may lack"] = None
        return True

    def _can_match(self, case: Case) -> bool:
        return self._solve(case.premises).status != "unsat"

    def _solve(self, conditions: Sequence[Term], is_hopeful: bool = True) -> Answer:
        """The solver gets fewer steps where it is likely to give up, as when it has before."""
        steps = self._steps if is_hopeful and not self.gave_up else self._steps // 20
        return self._solver.check(conditions, steps)

    def _rule_out(self, case: Case, found: Refinement, fault: Fault) -> bool:
        # Leaving out unrelated premises makes the query the same for each element, so the solver
        # can answer from memory.
        answer = self._solve([*_bearing_on(fault.difference, found.premises), fault.difference])
        if answer.status == "unsat":
            return True
        whole = [*found.premises, *fault]
        exact = [*whole, ~found.inexact]
        is_hopeful = answer.status == "sat"
        answer = self._without_flags(case, exact, answer) or self._solve(whole, is_hopeful)
        if answer.status == "unsat":
            return True
        doubt = "the results may differ, but only where an op's result is not specified exactly"
        for model in self._models(case, exact, answer):
            self._report(case, found, _plainer(model, exact))
            doubt = "the rule does not fire on what the solver found"
        if any(term.op == "fmod" for term in subterms([fault.difference])):
            doubt = "it depends on the remainder of floats, which the solver does not know"
        if answer.status == "unknown":
            self._last_given_up = case.plan, case.element_types
            self.gave_up[", ".join(map(str, _free(case.plan, case.element_types)))] = None
        else:
            self.unconfirmed += 1
            self.doubts[doubt] = None
        return False

    def _without_flags(
        self, case: Case, conditions: Sequence[Term], answer: Answer
    ) -> Answer | None:
        """The answer without flags and poison, if it then meets the conditions."""
        plain = {**answer.model, **dict.fromkeys(case.flags_and_poison, 0)}
        is_met = answer.status == "sat" and all(evaluate(conditions, plain))
        return Answer("sat", plain) if is_met else None

    def _models(self, case: Case, conditions: list[Term], answer: Answer) -> Iterator[Model]:
        if answer.status == "unknown":
            yield from islice(_guesses(conditions), 1)
            return
        if quick := self._without_flags(case, conditions, answer):
            yield quick.model
        for more in ([~it for it in case.flags_and_poison], []):
            answer = self._solve(conditions + more)
            if answer.status == "sat":
                yield answer.model
        if case.assumed or self.unconfirmed < _GUESSED_DOUBTS:
            yield from islice(_guesses(conditions), 10)

    def _report(self, case: Case, found: Refinement, model: Model) -> None:
        counterexample = confirmed(case, model)
        if counterexample is not None and not found.breakage:
            raise RefutedError(counterexample)
        self.breakage = self.breakage or counterexample


def _free(plan: Plan, elements: _ElementTypes) -> list[Type]:
    """The element types that were chosen from several, or else all."""
    chosen = [element for number, element in elements.items() if len(plan.elements[number]) > 1]
    return chosen or list(dict.fromkeys(elements.values()))


def _one_of_each_kind(plan: Plan, choices: Sequence[_ElementTypes]) -> list[_ElementTypes]:
    """The first choice for each way to have integers, floats and the types that the rule names."""
    named = set(named_elements(plan.rule))
    firsts: dict[object, _ElementTypes] = {}
    for choice in choices:
        kinds = [it if it in named else isinstance(it, FloatType) for it in choice.values()]
        firsts.setdefault(tuple(kinds), choice)
    return list(firsts.values())


def _variables(terms: Sequence[Term]) -> list[Term]:
    return [term for term in subterms(terms) if term.op == "variable"]


def _bearing_on(fault: Term, premises: Sequence[Term]) -> list[Term]:
    own = set(_variables([fault]))
    return [premise for premise in premises if own.issuperset(_variables([premise]))]


def _plainer(model: Model, conditions: Sequence[Term]) -> Model:
    """With as many variables as can be at 0, or else at 1."""
    plain = dict(model)
    for variable in list(model)[:64]:
        for value in (0, 1):
            if value < plain[variable] and all(evaluate(conditions, plain | {variable: value})):
                plain[variable] = value
    return plain


def _guesses(conditions: Sequence[Term]) -> Iterator[Model]:
    """Models among edge values and random ones, for where the solver cannot help."""
    dice, variables = random.Random(0), _variables(conditions)
    for _ in range(_GUESSES):
        model = {}
        for variable in variables:
            top = 1 << variable.width - 1
            edges = [0, 0, 1, top, top - 1, 2 * top - 1, dice.randrange(min(2 * top, 64))]
            model[variable] = dice.choice([dice.choice(edges), dice.getrandbits(variable.width)])
        if all(evaluate(conditions, model)):
            yield model
