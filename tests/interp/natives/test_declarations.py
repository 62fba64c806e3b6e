"""Constraints read no more than they declare: the built-in ones, and those of users."""

import itertools
import random
import typing
from contextlib import contextmanager

import pytest

import pdl
from interp.bytecode.program import ATTRIBUTE, OP, TYPE, TYPES, VALUE, VALUES
from interp.natives.declare import WIRED_KINDS, kinds_of
from interp.natives.stand_ins import UndeclaredReadError, stand_in
from interp.natives.std import NATIVES
from interp.support.diagnostics import Source
from interp.tables.registry import Dialects
from interp.text.reader import read_module
from interp.vm.reach import within
from pdl.natives import Op, Value, constraint, parse_attribute
from tests.benchmarks import growth
from tests.patterns.hlo_examples import EXACT
from tests.patterns.programs import Program
from tests.patterns.test_nonsense import is_of
from tests.support import MODELS

_CONSTRAINTS = [name for name, native in NATIVES.items() if not native.is_rewrite]
_NUMBERS = [parse_attribute(text) for text in ("0", "1", "-0.0")]
_TRIES_AT_AN_OP = 4


@pytest.fixture(scope="module")
def ops():
    """Those of a model, of an example of each StableHLO rule, and of a long chain."""
    texts = [Program(it.root, "stablehlo", it.on[0]).text for it in EXACT if it.on]
    texts.append(growth.shuffles_ahead_of_activations(9).text)
    sources = [Source.read(MODELS / "gpt2.mlir"), *[Source("example", text) for text in texts]]
    modules = [read_module(source, Dialects()) for source in sources]
    return [op for module in modules for op in module.ops() if op.operands and op.results]


def arguments_near(op):
    near = [op, *[value.op for value in op.operands if value.op]]
    values = [*op.operands, *op.results]
    return {
        OP: near,
        VALUE: values,
        VALUES: [op.operands],
        ATTRIBUTE: [*_NUMBERS, *[value for one in near for value in one.attributes.values]],
        TYPE: [value.type for value in values],
        TYPES: [op.signature.result_types],
    }


@contextmanager
def hiding_the_rest(reads, args):
    """For a while, cut the IR off just beyond what a constraint may read."""
    ops, values = within(reads, args)
    values = {*values, *[value for op in ops for value in op.operands + op.results]}
    seen = {value.op for value in within(reads._replace(depth=reads.depth - 1), args)[1]}
    edge = (seen - {None} if reads.depth else set()) - set(ops)  # only their signatures count
    changes = [(op, "regions", ()) for op in edge]
    for op in edge:
        changes.append((op, "operands", tuple(Value.build(it.type, None, 0) for it in op.operands)))
    changes += [(value, "op", None) for value in values if value.op not in {*edge, *ops}]
    if reads.extent != "users":
        changes += [(value, "uses", []) for value in values]
    saved = [(holder, name, getattr(holder, name)) for holder, name, _ in changes]
    for change in changes:
        setattr(*change)
    try:
        yield
    finally:
        for change in saved:
            setattr(*change)


def check_declaration(native, ops):
    function, reads = native.function, native.reads
    assert reads is not None, "a built-in constraint must declare what it reads"
    hints = [hint for name, hint in typing.get_type_hints(function).items() if name != "return"]
    kinds = [min(kinds_of(hint)) for hint in hints]
    if reads.extent == "arguments":
        assert not set(kinds) & set(WIRED_KINDS)
        return
    rng, by_constant = random.Random(0), {}
    for op in ops:
        near = arguments_near(op)
        choices = [
            [it for it in near[kind] if is_of(it, hint)]
            for kind, hint in zip(kinds, hints, strict=True)
        ]
        combinations = list(itertools.product(*choices))
        for args in rng.sample(combinations, min(len(combinations), _TRIES_AT_AN_OP)):
            answer = function(*args)
            if reads.extent == "signature":
                assert function(*map(stand_in, args)) == answer
                continue
            with hiding_the_rest(reads, args):
                assert function(*args) == answer
            if reads.constant is not None:
                value, *others = args
                key = reads.constant.find(value, [])
                assert key is None or reads.constant.may_find(value.op)
                assert key is not None or not answer
                assert by_constant.setdefault((key, value.type, *others), answer) == answer


@pytest.mark.parametrize("name", _CONSTRAINTS)
def test_a_built_in_constraint_reads_no_more_than_it_declares(ops, name):
    check_declaration(NATIVES[name], ops)


@pytest.mark.parametrize(
    ("name", "narrower"),
    [
        ("HloIsStatic", {"extent": "arguments"}),
        ("HloIsFloatSum", {"extent": "signature"}),
        ("HasOneUse", {"extent": "producers"}),
        ("IsSplatOf", {"depth": 1}),
        ("HloJoinedWindow", {"depth": 0}),
        ("HloFollowsFewMoves", {"depth": 14}),
        ("HloIsNeverMinusZero", {"through": lambda op: op.name != "stablehlo.reshape"}),
    ],
)
def test_a_declaration_that_is_too_narrow_is_found(ops, name, narrower):
    native = NATIVES[name]
    with pytest.raises((AssertionError, UndeclaredReadError)):
        check_declaration(native._replace(reads=native.reads._replace(**narrower)), ops)


_RULE = "Constraint Test(op: Op);\nPattern Drop { let root: Test = op<toy.use>; erase root; }"
_TEXT = '%0 = "toy.make"() : () -> i1\n' + '"toy.use"(%0) : (i1) -> ()\n' * 20


def rewrite_with(function, **declaration):
    native = constraint(name="Test", **declaration)(function)
    return pdl.rewrite(_TEXT, pdl.parse_rules(_RULE, natives=[native]))


def test_an_answer_is_remembered_for_one_run():
    asked = []

    @constraint(name="Test", reads="signature")
    def test(op: Op) -> bool:
        asked.append(op.name)
        return False

    rules = pdl.parse_rules(_RULE, natives=[test])
    for runs in (1, 2):
        assert not pdl.rewrite(_TEXT, rules).changed
        assert asked == ["toy.use"] * runs


@pytest.mark.parametrize(
    ("function", "what"),
    [
        (lambda op: op.operands[0].op is None, "more of a value than its type"),
        (lambda op: hasattr(op.operands[0], "users"), "more of a value than its type"),
        (lambda op: op.operands[0] == op.operands[-1], "whether two values are one"),
        (lambda op: op.parent is None, "an op's place or regions"),
        (lambda op: len(op.walk()) > 1, "an op's place or regions"),
    ],
)
def test_reading_beyond_the_signature_is_an_error(function, what):
    with pytest.raises(pdl.PdlError, match=f"reads='signature' does not cover {what}") as caught:
        rewrite_with(function, reads="signature")
    assert caught.value.diagnostics[0].rule == "Drop"
    assert caught.value.diagnostics[0].notes[-1].place.file == __file__


def test_an_exception_in_through_is_reported_with_its_line():
    with pytest.raises(pdl.PdlError, match="'Test' raised KeyError") as caught:
        rewrite_with(lambda op: True, reads="producers", depth=1, through=lambda op: {}[op.name])
    assert caught.value.diagnostics[0].notes[-1].place.file == __file__


def test_a_constraint_on_an_op_reads_more_than_its_arguments():
    with pytest.raises(
        pdl.PdlError, match="'Test' takes an op, so reads='arguments' is too narrow"
    ):
        rewrite_with(lambda op: True, reads="arguments")


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        (
            {"reads": "values"},
            "reads must be one of 'arguments', 'signature', 'producers', 'users'",
        ),
        ({"reads": "producers"}, "reads='producers' needs a depth"),
        ({"reads": "signature", "depth": 1}, "depth and through need reads='producers'"),
    ],
)
def test_a_wrong_declaration_is_refused(declaration, message):
    with pytest.raises(ValueError, match=message):
        constraint(**declaration)
