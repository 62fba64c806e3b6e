"""Each native's meaning gives what its Python does: for every constant of up to 3 bits."""

import inspect
import itertools
import random

import pytest

from interp.ir.attributes import IntegerAttr
from interp.ir.types import F32, F64, I1, I64, INDEX, FloatType, IntegerType, TensorType
from interp.natives.std import NATIVES
from interp.support.diagnostics import Source
from interp.symbolic.ops import Bounds
from interp.symbolic.terms import Term, constant, evaluate, subterms
from interp.symbolic.values import Constant, UnsupportedError
from interp.text.reader import read_module
from pdl import parse_rules
from pdl.rules.model import CallNode, CallResultNode
from pdl.tools.prove.case import Case
from pdl.tools.prove.configurations import Configurations, Picker, tensors
from pdl.tools.prove.counterexample import as_function, real_match
from pdl.tools.prove.meanings import NoMatchError, bundled_natives
from pdl.tools.prove.plan import plans
from pdl.tools.written import read_sources
from tests.pdl.tools.prove.helpers import MEANINGS, library_rules, same, some_of, values

F16, BF16 = FloatType("f16"), FloatType("bf16")
_SMALL = [I1, IntegerType(1, "s"), IntegerType(3), IntegerType(2, "s"), IntegerType(3, "u")]
_ELEMENTS = [*_SMALL, I64, INDEX, F16, BF16, F64]
_TYPES = [*_ELEMENTS, IntegerType(16), F32, TensorType([2], I1), TensorType([3], F16)]


def _scalars(type_):
    return [Constant(type_, [number]) for number in values(type_)]


def _pairs(element):
    """Splats, and tensors that are none."""
    numbers = values(element)
    shifted = [*numbers[1:], numbers[0]]
    pairs = [*zip(numbers, numbers, strict=True), *zip(numbers, shifted, strict=True)]
    return [Constant(TensorType([2], element), pair) for pair in pairs]


_KINDS = [*map(_scalars, _ELEMENTS), _pairs(IntegerType(3)), _pairs(F16), _pairs(I1)]


class _Call:
    def __init__(self):
        self.holds = True

    def require(self, condition):
        assert condition.is_constant
        self.holds &= bool(condition.number)


def _parameters(name):
    """The annotation of each parameter of the native, as text."""
    parameters = inspect.signature(NATIVES[name].function).parameters.values()
    return [getattr(it.annotation, "__name__", str(it.annotation)) for it in parameters]


def _takes_only_constants(name):
    return all(it in ("Attribute", "IntegerAttr", "Type") for it in _parameters(name))


def _argument_lists(name):
    """All constants of one type together, and a few of each two types."""
    parameters = _parameters(name)
    dice, count = random.Random(0), parameters.count("Attribute")
    constants = [it for kind in _KINDS for it in itertools.product(kind, repeat=count)]
    for kinds in itertools.permutations(_KINDS, 2) if count == 2 else ():
        is_usual = I64 in (kinds[0][0].type, kinds[1][0].type) or kinds[1][0].type is F64
        constants += [tuple(map(dice.choice, kinds)) for _ in range(40 if is_usual else 6)]
    others = {"IntegerAttr": list(map(IntegerAttr, range(-1, 17))), "Type": _TYPES}
    if count > 1:  # to keep the count down, the other arguments are drawn
        others["Type"] = [I1, I1, I1, TensorType([2], I1), TensorType([3], I1), F16]
    for chosen in constants:
        given = iter(chosen)
        options = [others.get(it) or [next(given)] for it in parameters]
        yield from [tuple(map(dice.choice, options))] if count > 1 else itertools.product(*options)


def _is_same_constant(a, b):
    a, b = Constant.of(a), Constant.of(b)
    return a.type is b.type and all(map(same, a.numbers, b.numbers))


@pytest.mark.parametrize("name", list(filter(_takes_only_constants, bundled_natives())))
def test_a_native_on_constants(name):
    wrong, answers = [], 0
    for args in _argument_lists(name):
        plain = [it.attribute() if isinstance(it, Constant) else it for it in args]
        expected = NATIVES[name].function(*plain)
        call = _Call()
        found = bundled_natives()[name].function(call, *args)
        if isinstance(found, Term):
            found = bool(found.number)
        found = found if call.holds else None
        answers += bool(expected)
        if isinstance(found, Constant) and expected:
            if not _is_same_constant(found, expected):
                wrong.append((list(map(str, plain)), found.attribute(), expected))
        elif bool(found) != bool(expected):
            wrong.append((list(map(str, plain)), found, expected))
    assert wrong[:5] == []
    assert answers


# Natives that look at ops and values are tried in rules: those of the libraries, and these.

_RULES = """#include "std.pdll"
Pattern { let root = op<stablehlo.abs>(x: Value); let c = ConstantValue(x); erase root; }
Pattern {
  let root = op<stablehlo.abs>(x: Value); not IsSplatOf(x, attr<"1">); erase root;
}
Pattern {
  let spread = op<stablehlo.broadcast_in_dim>(_: Value);
  let root = op<stablehlo.abs>(spread.0); let c = ConstantValue(spread.0); erase root;
}
Pattern {
  let root = op<stablehlo.add>(x: Value, op<stablehlo.constant> {value = c: Attr}.0);
  IsSplatOf(x, c); erase root;
}
Pattern { let root = op<arith.shrui>; HasAttr(root, attr<"\\"isExact\\"">); erase root; }
Constraint HloIsNeverMinusZero(value: Value);
Pattern {
  let inner = op<stablehlo.abs>(_: Value);
  let root = op<stablehlo.negate>(inner.0); HloIsNeverMinusZero(inner.0); erase root;
}
Pattern { let root = op<stablehlo.abs>(x: Value); HasNoUses(root.0); erase root; }
"""


def _rules_that_call(name):
    (file,), _ = read_sources([parse_rules(_RULES)], (), (), "proved")
    bundled = [
        it.variants[0] for library in ("stablehlo", "arith") for it in library_rules(library)
    ]
    return [
        rule
        for rule in (*file.rules, *bundled)
        if any(isinstance(node, CallNode) and node.name == name for node in rule.match)
    ]


def _cases(rule):
    """At the first integer type and the first float, over some small shapes."""
    bounds = Bounds(2, (1, 2, 3), 6)
    for plan in itertools.islice(plans(rule, MEANINGS), 2):
        choices = list(plan.element_choices())
        floats = [it for it in choices if any(isinstance(one, FloatType) for one in it.values())]
        for elements in choices[:2] + floats[:1]:
            configurations = Configurations(
                plan, MEANINGS, elements, bounds, tensors(bounds), Picker()
            )
            for configuration in some_of(itertools.islice(configurations, 500), 8):
                yield Case(plan, MEANINGS, elements, configuration)


class _Model(dict):
    """Few different numbers, so that splats and equal constants are common."""

    def __init__(self, seed):
        self._dice = random.Random(seed)
        self._numbers = [0, 1, -1, 0x3C00, 0x8000][seed % 5 :][: 1 + seed % 3]

    def get(self, variable, _=None):
        if variable not in self:
            is_free = variable.word.startswith("unknown") or variable.word.endswith("is constant")
            odds = 1 if variable.word.startswith("unknown") else 0.8 if is_free else 0.3
            is_condition = " " in variable.word
            number = (
                self._dice.random() < odds if is_condition else self._dice.choice(self._numbers)
            )
            self[variable] = number % (1 << variable.width)
        return self[variable]


def _matches(case):
    try:
        case.match()
    except NoMatchError:
        return False
    return True


def _is_valid(case):
    _matches(case)
    try:
        return len(list(map(case.evaluate, case.matched))) == len(case.plan.sites)
    except NoMatchError:
        return False


def _compare(case):
    """How often the rule fired. The meanings must hold then, and give the same results."""
    can_match, fired = _matches(case), 0
    has_unknown = any(it.word.startswith("unknown") for it in subterms(case.premises))
    for seed in range(6):
        model = _Model(seed)
        concrete = case.given(model)
        if not _is_valid(concrete):
            continue
        text = as_function(concrete)
        match = real_match(concrete, read_module(Source("<test>", text), MEANINGS.dialects))
        holds = can_match and all(evaluate(case.premises, model))
        assert holds == bool(match) or (holds and has_unknown), text
        for node, result in match.bindings.items() if match else ():
            ours = case.read(node) if isinstance(node, CallResultNode) else None
            if isinstance(ours, Constant):
                bits = evaluate(ours.numbers, model)
                known = [constant(it, ours.numbers[0].sort) for it in bits]
                assert _is_same_constant(Constant(ours.type, known), result), text
        fired += bool(match)
    return fired


_ON_IR = [
    it for it in bundled_natives() if not _takes_only_constants(it) and not NATIVES[it].is_rewrite
]


@pytest.mark.parametrize("name", _ON_IR)
def test_a_native_on_the_ir(name):
    fired = tried = 0
    for rule in _rules_that_call(name):
        try:
            fired += sum(map(_compare, _cases(rule)))
        except UnsupportedError:
            continue
        tried += 1
        if fired and tried >= 3:
            break
    assert fired
