"""Each op's meaning gives what `mlir-runner` or jaxlib does: for every input of up to 4 bits."""

import itertools
import math
import operator
import random

import pytest

from interp.dialects.arith.meanings import OVERFLOW
from interp.dialects.stablehlo.attributes import enum_attribute
from interp.ir.attributes import UNIT, DictAttr
from interp.ir.types import F32, I1, INDEX, IntegerType, TensorType, spell_types
from interp.symbolic.ops import Bounds, Evaluation
from interp.symbolic.terms import FALSE, TRUE, any_of, constant
from interp.symbolic.values import (
    FLOATS,
    Constant,
    Element,
    FlagSet,
    InvalidOpError,
    sort_of,
)
from interp.tables.literals import parse_attribute, parse_type
from interp.tables.packages import dialects_with
from pdl import parse_rules
from pdl.tools.prove.case import Case
from pdl.tools.prove.configurations import Configurations, Picker, tensors
from pdl.tools.prove.counterexample import as_function
from pdl.tools.prove.meanings import NoMatchError, bundled_ops
from pdl.tools.prove.plan import plans
from pdl.tools.written import read_sources
from tests.patterns.runner import run_main
from tests.pdl.tools.prove.helpers import MEANINGS, rows, same, some_of, values

I3, I8, I32, I64 = map(IntegerType, (3, 8, 32, 64))
ON_THE_RUNNER = ("arith", "index", "math")
_RUNNER_TYPES = (I1, I3, I64, INDEX, *FLOATS)
_HLO_TYPES = (I1, IntegerType(4), IntegerType(4, "u"), I64, IntegerType(32, "u"), *FLOATS)


def _evaluate(meaning, types, attributes, results, row, poisons=()):
    """The op, and one element of each result."""
    op = Evaluation(types, results, attributes)
    operands = [[Element(it, TRUE if at in poisons else FALSE)] for at, it in enumerate(row)]
    return op, [column[0] for column in meaning.compute(op, operands)]


def _instances(meaning, elements):
    """The types and attributes of an elementwise op, with the inputs that give exact numbers."""
    words = meaning.operands + meaning.results
    if "cmp" in meaning.name or "compare" in meaning.name:
        elements = [it for it in elements if it not in FLOATS[1:]]  # for time's sake
    letters = [letter for letter in meaning.admits if letter in words]
    admitted = [list(filter(meaning.admits[letter], elements)) for letter in letters]
    # No runner changes its rounding mode; `test_terms` holds the modes to the solver.
    names = [name for name in meaning.attributes if name != "roundingmode"]
    choices = [
        [it for it in meaning.attributes[name] if not isinstance(it, FlagSet)] for name in names
    ]
    for chosen in itertools.product(*admitted):
        by_letter = dict(zip(letters, chosen, strict=True))
        types = [by_letter.get(word) or parse_type(word) for word in words]
        operands, results = types[: len(meaning.operands)], types[len(meaning.operands) :]
        for picked in itertools.product(*[it or [None] for it in choices]):
            attributes = {name: it for name, it in zip(names, picked, strict=True) if it}
            try:
                table = list(_exact_rows(meaning, operands, attributes, results))
            except InvalidOpError:
                continue
            if table:
                yield operands, DictAttr(attributes), results, table


def _is_beyond_the_tools(name, operands, attributes, row):
    match name:
        case "arith.addui_extended":  # its lowering fails
            return operands[0] is INDEX
        case "index.ceildivs" | "index.floordivs":  # their lowering overflows
            return abs(I64.wrap(row[0].number)) >= 2**63 - 1
        case "math.isinf" | "math.isnormal":  # these have no lowering
            return True
        case "stablehlo.divide" | "stablehlo.remainder":  # left open; see XLA below
            if operands[0] is I32 or row[1].is_float:
                return False
            lhs, rhs = (operands[0].wrap(it.number) for it in row)
            return rhs == 0 or (lhs, rhs) == (-(1 << operands[0].width - 1), -1)
    return "TOTALORDER" in str(attributes.get("compare_type"))  # the interpreter ignores it


def _exact_rows(meaning, operands, attributes, results):
    for row in rows(operands):
        if _is_beyond_the_tools(meaning.name, operands, attributes, row):
            continue
        op, given = _evaluate(meaning, operands, attributes, results, row)
        if any_of([*op.undefined, *op.inexact, given[0].poison]) is FALSE:
            yield row, [element.number for element in given]


def test_every_dialect_with_meanings_is_run():
    assert set(dialects_with("meanings")) == {*ON_THE_RUNNER, "stablehlo"}


# mlir-runner


def _from_word(name, type_):
    if type_ is INDEX:
        return f"{name} = arith.index_cast {name}_word : i64 to index"
    bits = f"i{type_.width}"
    cut = "arith.bitcast" if type_.width == 64 else "arith.trunci"
    return f"""{name}_bits = {cut} {name}_word : i64 to {bits}
        {name} = arith.bitcast {name}_bits : {bits} to {type_}"""


def _print(name, type_):
    if type_ is INDEX:
        return f"vector.print {name} : index"
    bits = f"i{type_.width}"
    widen = "arith.bitcast" if type_.width == 64 else "arith.extui"
    return f"""{name}_bits = arith.bitcast {name} : {type_} to {bits}
        {name}_word = {widen} {name}_bits : {bits} to i64
        vector.print {name}_word : i64"""


def _loop(number, name, operands, attributes, results, table):
    """`@run_N` prints the op's results for each row of a table."""
    memref = f"memref<{len(table)}x{len(operands)}xi64>"
    words = [[it.number for it in row] for row, _ in table]
    ins, outs = (
        [f"%{side}{at}" for at in range(len(it))]
        for side, it in zip("xr", (operands, results), strict=True)
    )
    lines = []
    for at, (value, type_) in enumerate(zip(ins, operands, strict=True)):
        lines += [
            f"%column{at} = arith.constant {at} : index",
            f"{value}_word = memref.load %table[%row, %column{at}] : {memref}",
            _from_word(value, type_),
        ]
    call = f'"{name}"({", ".join(ins)}) {attributes}'
    lines.append(
        f"{', '.join(outs)} = {call} : ({spell_types(operands)}) -> ({spell_types(results)})"
    )
    body = "\n".join([*lines, *map(_print, outs, results)])
    return f"""memref.global constant @table{number} : {memref} = dense<{words}>
    func.func @run{number}() {{
      %table = memref.get_global @table{number} : {memref}
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %end = arith.constant {len(table)} : index
      scf.for %row = %zero to %end step %one {{ {body} }}
      return
    }}"""


@pytest.mark.mlir
@pytest.mark.parametrize("dialect", ON_THE_RUNNER)
def test_mlir_runner_agrees(dialect):
    meanings = [it for it in bundled_ops(dialect).values() if not it.is_constant]
    runs = [(it.name, *instance) for it in meanings for instance in _instances(it, _RUNNER_TYPES)]
    loops = [_loop(number, *run) for number, run in enumerate(runs)]
    calls = [f"call @run{number}() : () -> ()" for number in range(len(runs))]
    text = "\n".join([*loops, "func.func @main() {", *calls, "return }"])
    printed = iter(run_main(text, "--convert-arith-to-llvm"))  # --arith-expand mixes up the zeros
    wrong = {}
    for name, operands, attributes, results, table in runs:
        for row, expected in table:
            found = [constant(next(printed), sort_of(type_)) for type_ in results]
            if not all(map(same, found, expected)):
                wrong[name, spell_types([*operands, *results]), str(attributes)] = (
                    row,
                    found,
                    expected,
                )
    assert wrong == {}
    not_run = {it.name for it in meanings} - {name for name, *_ in runs}
    assert all(name.startswith("math.") for name in not_run)


def test_the_classes_of_floats_that_no_runner_has():
    for a in values(F32):
        size = abs(F32.format.decode(a.number))
        for name, expected in (
            ("isinf", size == math.inf),
            ("isnormal", 2**-126 <= size < math.inf),
        ):
            _, (found,) = _evaluate(MEANINGS.op(f"math.{name}"), [F32], {}, [I1], [a])
            assert found.number.number == expected


# Poison and undefined behaviour, which no runner shows, by their definitions


def _both_readings(number):
    return {"nsw": IntegerType(number.width, "s").wrap(number.number), "nuw": number.number}


def _is_out_of_range(number, flag, width):
    return IntegerType(width, "s" if flag == "nsw" else "u").wrap(number) != number


@pytest.mark.parametrize("flag", OVERFLOW.names)
@pytest.mark.parametrize("name", ["addi", "subi", "muli", "shli"])
def test_overflow_under_a_flag_is_poison(name, flag):
    exact = {"addi": operator.add, "subi": operator.sub, "muli": operator.mul}.get(name)
    attributes = {"overflowFlags": OVERFLOW.spell([flag])}
    for a, b in rows([I3, I3]):
        x, y = _both_readings(a)[flag], _both_readings(b)[flag]
        result = exact(x, y) if exact else x << b.number
        is_poison = _is_out_of_range(result, flag, 3) or (not exact and b.number >= 3)
        _, (found,) = _evaluate(MEANINGS.op(f"arith.{name}"), [I3, I3], attributes, [I3], (a, b))
        assert found.poison.number == is_poison, (x, y)


@pytest.mark.parametrize("flag", OVERFLOW.names)
def test_truncating_under_a_flag_is_poison(flag):
    meaning, attributes = MEANINGS.op("arith.trunci"), {"overflowFlags": OVERFLOW.spell([flag])}
    for a in values(I3):
        _, (found,) = _evaluate(meaning, [I3], attributes, [IntegerType(2)], [a])
        assert found.poison.number == _is_out_of_range(_both_readings(a)[flag], flag, 2)


@pytest.mark.parametrize("name", ["divsi", "divui", "shrsi", "shrui"])
def test_a_remainder_under_exact_is_poison(name):
    reading = "nsw" if name.endswith("si") else "nuw"
    for a, b in rows([I3, I3]):
        x, y = _both_readings(a)[reading], _both_readings(b)[reading]
        op, (found,) = _evaluate(
            MEANINGS.op(f"arith.{name}"), [I3, I3], {"isExact": UNIT}, [I3], (a, b)
        )
        if name.startswith("shr"):
            assert found.poison.number == (b.number >= 3 or x % 2**b.number != 0)
        elif y == 0 or (x, y) == (-4, -1):
            assert any_of(op.undefined) is TRUE
        else:
            assert (any_of(op.undefined).number, found.poison.number) == (0, x % y != 0)


@pytest.mark.parametrize(
    ("name", "attribute", "row", "poisons", "is_poison"),
    [
        ("select", "none", (1, 2.0, 3.0), [2], False),
        ("select", "none", (1, 2.0, 3.0), [1], True),
        ("select", "none", (0, 2.0, 2.0), [0], True),
        ("mulf", "none", (0.0, 2.0), [1], True),
        ("mulf", "ninf", (1e30, 1e30), [], True),
        ("mulf", "nnan", (1e30, 1e30), [], False),
        ("mulf", "fast", (0.0, float("inf")), [], True),
        ("maxnumf", "nnan", (1.0, float("nan")), [], True),
    ],
)
def test_poison_in_selects_and_floats(name, attribute, row, poisons, is_poison):
    numbers = [
        constant(F32.format.encode(it), F32) if isinstance(it, float) else constant(it, 1)
        for it in row
    ]
    flags = {"fastmath": parse_attribute(f"#arith.fastmath<{attribute}>")}
    _, (found,) = _evaluate(
        MEANINGS.op(f"arith.{name}"), [F32] * len(row), flags, [F32], numbers, poisons
    )
    assert found.poison.number == is_poison


# jaxlib


@pytest.fixture
def interpret():
    """Runs a `@main` without arguments on the reference interpreter."""
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir
    from jaxlib.mlir.dialects import stablehlo

    def run(text):
        results = stablehlo.eval_module(ir.Module.parse(text), [])
        return [Constant.of(parse_attribute(str(result))).numbers for result in results]

    with make_ir_context():
        yield run


def _on_constants(name, operands, attributes, result, table):
    types = [TensorType([len(table)], element) for element in operands]
    given = TensorType([len(table)], result)
    columns = zip(types, zip(*[row for row, _ in table], strict=True), strict=True)
    lines = [
        f"%x{at} = stablehlo.constant {Constant(*it).attribute()}" for at, it in enumerate(columns)
    ]
    names = ", ".join(f"%x{at}" for at in range(len(types)))
    lines.append(f'%r = "{name}"({names}) {attributes} : ({spell_types(types)}) -> {given}')
    return "\n".join([f"func.func @main() -> {given} {{", *lines, f"return %r : {given} }}"])


def _hlo(is_elementwise):
    meanings = bundled_ops("stablehlo").values()
    chosen = [it for it in meanings if it.is_elementwise == is_elementwise and not it.is_constant]
    return [it.name for it in chosen if it.name != "stablehlo.complex"]


@pytest.mark.jax
@pytest.mark.parametrize("name", _hlo(is_elementwise=True))
def test_jaxlib_agrees_on_elements(name, interpret):
    wrong = {}
    for operands, attributes, (result,), table in _instances(MEANINGS.op(name), _HLO_TYPES):
        (numbers,) = interpret(_on_constants(name, operands, attributes, result, table))
        for (row, (expected,)), found in zip(table, numbers, strict=True):
            if not same(found, expected):
                wrong[spell_types([*operands, result]), str(attributes)] = row, found, expected
    assert wrong == {}


@pytest.mark.jax
def test_xla_agrees_where_the_specification_leaves_integers_open():
    import jax
    import numpy as np

    for name, function in (("divide", jax.lax.div), ("remainder", jax.lax.rem)):
        ((*_, table),) = _instances(MEANINGS.op(f"stablehlo.{name}"), [I32])
        a, b = np.array([[it.number for it in row] for row, _ in table], np.uint32).view(np.int32).T
        assert np.asarray(function(a, b)).view(np.uint32).tolist() == [
            it.number for _, (it,) in table
        ]
    for type_, dtype in ((I8, np.int8), (IntegerType(32, "u"), np.uint32)):
        floats = np.array([it.number for it in values(F32)], np.uint32).view(np.float32)
        meaning = MEANINGS.op("stablehlo.convert")
        ours = [
            _evaluate(meaning, [F32], {}, [type_], [it])[1][0].number.number for it in values(F32)
        ]
        converted = jax.numpy.asarray(floats).astype(dtype)  # NumPy would convert its own array
        assert np.asarray(converted).tolist() == list(map(type_.wrap, ours))


@pytest.mark.jax
def test_xla_agrees_on_the_total_order():
    import numpy as np
    from jax.extend.core.primitives import lt_to_p

    table = rows([F32, F32])
    a, b = np.array([[it.number for it in row] for row in table], np.uint32).view(np.float32).T
    attributes = {
        "comparison_direction": enum_attribute("comparison_direction", "LT"),
        "compare_type": enum_attribute("comparison_type", "TOTALORDER"),
    }
    meaning = MEANINGS.op("stablehlo.compare")
    ours = [_evaluate(meaning, [F32, F32], attributes, [I1], row)[1][0] for row in table]
    assert np.asarray(lt_to_p.bind(a, b)).tolist() == [it.number.number for it in ours]


class _Random(dict):
    """A model in which all operands are constants, small ones if they may be indices."""

    def get(self, variable, _=None):
        dice = random.Random(f"{variable.word} {variable.number}")
        if variable.width == 1:
            return variable.word.endswith("is constant")
        return dice.randrange(-1, 4 if variable.number == 0 else 100)


def _cases(match, element):
    (file,), _ = read_sources([parse_rules(f"Pattern => erase {match};")], (), (), "proved")
    for plan in plans(file.rules[0], MEANINGS):
        elements = {
            number: element if element in it else it[0] for number, it in plan.elements.items()
        }
        for bounds in (Bounds(1, (0, 1, 2, 3)), Bounds(2, (2, 3)), Bounds(3, (1, 2))):
            every = list(
                itertools.islice(
                    Configurations(plan, MEANINGS, elements, bounds, tensors(bounds), Picker()),
                    3000,
                )
            )
            for configuration in some_of(every, 40):
                case = Case(plan, MEANINGS, elements, configuration, _Random())
                try:
                    case.match()
                except NoMatchError:
                    continue
                yield case


@pytest.mark.jax
@pytest.mark.parametrize(
    ("match", "element"),
    [
        *[(f"op<{name}>", I8) for name in _hlo(is_elementwise=False)],
        ("op<stablehlo.select>", I8),
        ("op<stablehlo.clamp>", I8),
        ("op<stablehlo.iota>", F32),
        ("op<stablehlo.real>(op<stablehlo.complex>.0)", F32),
        ("op<stablehlo.imag>(op<stablehlo.complex>.0)", F32),
    ],
    ids=str,
)
def test_jaxlib_agrees_on_shapes(match, element, interpret):
    cases = list(_cases(match, element))
    assert len(cases) > 10
    for case in cases:
        text = as_function(case)
        (found,) = interpret(text)
        expected = case.numbers(case.matched[-1].results[0]).numbers
        assert len(found) == len(expected) and all(map(same, found, expected)), text
