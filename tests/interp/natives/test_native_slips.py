"""A slip in a user's native is an error that names the rule, never a match or broken output."""

import functools

import pytest

import pdl
from pdl.natives import (
    FloatAttr,
    FloatType,
    StringAttr,
    UnitAttr,
    constraint,
    parse_type,
    rewrite,
)
from tests.support import run_pdl

TEXT = '%a = "toy.a"() : () -> i32\n"toy.k"(%a) {v = 3 : i32} : (i32) -> ()\n'
ROOT = "let root = op<toy.k>(x: Value) {v = v: Attr};"
TESTING = f"Constraint C(v: Attr);\nPattern P {{ {ROOT} C(v); erase root; }}"
CHANGING = f"""Rewrite R(o: Op, x: Value);
Pattern P {{ {ROOT} rewrite root with {{ R(root, x); }}; }}"""
OWN_BODY = f"""Constraint HasOneUse(v: Value) [{{ return failure(); }}];
Pattern P {{ {ROOT} HasOneUse(x); erase root; }}"""


def apply(rules, *natives):
    return pdl.rewrite(TEXT, pdl.parse_rules(rules, natives=natives))


def message(rules, *natives):
    with pytest.raises(pdl.PdlError) as raised:
        apply(rules, *natives)
    (diagnostic,) = raised.value.diagnostics
    assert diagnostic.rule == "P"
    assert diagnostic.place.line == 2
    return diagnostic.message


def yields(v):
    yield False


async def waits(v):
    return False


def takes_a_number(v: int) -> bool:
    return v == 3


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (yields, "'C' returned a generator; a constraint returns True or False"),
        (lambda v: "no", "'C' returned 'no'; a constraint returns True or False"),
        (lambda v: (False,), "'C' returned (False,); a constraint returns True or False"),
        (waits, "'C' cannot be async"),
        (takes_a_number, "is an attribute, but it takes a plain Python value"),
        (lambda v: parse_type("nope"), "'C' raised PdlError: expected a type, found 'nope'"),
    ],
)
def test_a_slip_in_a_constraint(function, expected):
    assert expected in message(TESTING, constraint(name="C")(function))


def catches(rewriter, op, x):
    try:
        rewriter.create("arith.addi", [x], types=[x.type])
    except Exception:
        rewriter.erase(op)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (lambda r, o, x: r.create("t.n", types=["i32"]), "must be of class Type, not 'i32'"),
        (lambda r, o, x: r.create("t.n", types=[o.attributes["v"]]), "must be of class Type"),
        (lambda r, o, x: r.create("t.n", [x.op]), "must be of class Value, not <Op toy.a>"),
        (lambda r, o, x: r.create("t.n", [], {"k": 1}), "'k' must be of class Attribute, not 1"),
        (lambda r, o, x: r.create("t.n", [], {"": UnitAttr()}), "attribute cannot be empty"),
        (lambda r, o, x: r.create(""), "the name of an op cannot be empty"),
        (lambda r, o, x: r.replace(x.op, o), "must be a sequence of Value, not <Op toy.k>"),
        (lambda r, o, x: r.set_attributes(o, {"v": StringAttr(3)}), "StringAttr was built from"),
        (
            lambda r, o, x: r.set_attributes(o, {"v": FloatAttr(0.375, FloatType("f32"))}),
            "use FloatAttr.of(number, type)",
        ),
        (lambda r, o, x: False, "'R' returned False; a rewrite cannot fail or yield"),
        (catches, "'arith.addi' takes 2 operands, but has 1"),
    ],
)
def test_a_slip_in_a_rewrite(function, expected):
    assert expected in message(CHANGING, rewrite(name="R")(function))


def test_setting_the_same_operands_is_no_change():
    same = rewrite(name="R")(lambda rewriter, op, x: rewriter.set_operands(op, [x]))
    assert not apply(CHANGING, same).changed


def test_an_outer_decorator_is_not_passed_by():
    inner = constraint(name="C")(lambda v: True)
    assert not apply(TESTING, functools.wraps(inner)(lambda v: not inner(v))).changed


def test_a_method_can_be_a_native():
    class Limit:
        def allows(self, v):
            return v.value < 4

    assert apply(TESTING, constraint(name="C")(Limit().allows)).changed


def test_an_ods_constraint_of_the_wrong_kind_is_refused():
    rules = f"Constraint F32(v: Value);\nPattern P {{ {ROOT} not F32(x); erase root; }}"
    assert message(rules) == "argument 1 of 'F32' is a value, but it takes a type"


def test_a_body_that_a_built_in_native_replaces_gets_a_warning(tmp_path):
    path = tmp_path / "rules.pdll"
    path.write_text(OWN_BODY)
    for _ in ("compiled", "cached"):
        (warning,) = pdl.load_rules(path).warnings
        assert warning.message.startswith("the C++ body of 'HasOneUse' is not run; the built-in")
        assert warning.place.line == 1
    own = constraint(name="HasOneUse")(lambda v: False)
    assert pdl.load_rules(path, natives=[own]).warnings == ()
    assert pdl.parse_rules(OWN_BODY.replace(" [{ return failure(); }]", "")).warnings == ()
    assert pdl.parse_rules(OWN_BODY.replace("HasOneUse(x);", "")).warnings == ()


def test_compiling_warns_of_that_body_and_stubs_include_it(tmp_path):
    rules, stubs, out = (str(tmp_path / name) for name in ("rules.pdll", "n.py", "rules.pdlc"))
    (tmp_path / "rules.pdll").write_text(OWN_BODY)
    assert "warning: the C++ body of 'HasOneUse'" in run_pdl("compile", rules, "-o", out).stderr
    run_pdl("compile", rules, "--emit=stubs", "-o", stubs)
    assert "def HasOneUse(" in (tmp_path / "n.py").read_text()
    assert run_pdl("compile", rules, "-o", out, "--natives", stubs).stderr == ""


def test_compiling_overwrites_neither_natives_nor_includes(tmp_path):
    files = {"rules.pdll": '#include "inner.pdll"', "inner.pdll": TESTING, "n.py": "# my work\n"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    rules, inner, natives = (str(tmp_path / name) for name in files)
    assert "may hold your work" in run_pdl("compile", rules, "--emit=stubs", "-o", natives).stderr
    assert "would overwrite the input" in run_pdl("compile", rules, "-o", inner).stderr
    assert {name: (tmp_path / name).read_text() for name in files} == files
