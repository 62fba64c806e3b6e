"""Natives in Python: what they can do, and how their faults are reported."""

from collections.abc import Sequence

import pytest

import pdl
from pdl.natives import (
    Attribute,
    IntegerAttr,
    IntegerType,
    Op,
    Rewriter,
    StringAttr,
    Type,
    Value,
    constraint,
    rewrite,
)

TEXT = """\
%a = "toy.a"() : () -> i8
%b = "toy.b"() : () -> i16
"toy.old"(%a, %b) {n = 6 : i32} : (i8, i16) -> ()
"""
ROOT = "let root = op<toy.old>(x: Value, y: Value) {n = n: Attr};"


def last_line(declarations, body, *natives, text=TEXT):
    rules = pdl.parse_rules(f"{declarations}\nPattern P {{\n{ROOT}\n{body}\n}}", natives=natives)
    return pdl.rewrite(text, rules).text.splitlines()[-1]


def failure(*args):
    with pytest.raises(pdl.PdlError) as raised:
        last_line(*args)
    return raised.value.diagnostics[0]


@constraint
def Half(n: IntegerAttr) -> Attribute | None:
    return None if n.value % 2 else IntegerAttr(n.value // 2, n.type)


HALF = (
    "Constraint Half(n: Attr) -> Attr;",
    "let h = Half(n); replace root with op<toy.new> {h = h};",
)


def test_a_constraint_returns_an_attribute():
    assert last_line(*HALF, Half) == '"toy.new"() {h = 3 : i32} : () -> ()'


@pytest.mark.parametrize("attribute", ["7 : i32", '"not an integer"'])
def test_a_constraint_that_promised_a_result_may_fail(attribute):
    assert "toy.old" in last_line(*HALF, Half, text=TEXT.replace("6 : i32", attribute))


def test_a_constraint_returns_a_type_and_ranges():
    @constraint(name="Mirror")
    def mirror(op: Op) -> tuple[Type, Sequence[Value], Sequence[Type]]:
        return IntegerType(3), op.operands[::-1], [value.type for value in op.operands]

    declaration = "Constraint Mirror(op: Op) -> (t: Type, vs: ValueRange, ts: TypeRange);"
    body = (
        "let m = Mirror(root); rewrite root with { op<toy.new>(m.vs) -> (m.t, m.ts); erase root; };"
    )
    expected = '%v0:3 = "toy.new"(%b, %a) : (i16, i8) -> (i3, i8, i16)'
    assert last_line(declaration, body, mirror) == expected


def test_not_negates_a_constraint_and_a_cpp_body_is_served_by_python():
    @constraint
    def IsWide(value: Value) -> bool:
        return value.type.width > 8

    declaration = "Constraint IsWide(v: Value) [{ return success(isWide(v)); }];"
    assert "toy.b" in last_line(declaration, "not IsWide(x); erase root;", IsWide)
    assert "toy.old" in last_line(declaration, "not IsWide(y); erase root;", IsWide)


def test_a_rewrite_builds_and_changes_ops_through_the_rewriter():
    @rewrite
    def Sum(rewriter: Rewriter, op: Op, x: Value) -> Value:
        rewriter.set_attributes(op, {"n": None, "done": StringAttr("yes")})
        total = rewriter.create("arith.addi", [x, x]).results[0]
        rewriter.set_operands(op, [total])
        return total

    body = "rewrite root with { Sum(root, x); };"
    line = last_line("Rewrite Sum(op: Op, x: Value) -> Value;", body, Sum)
    assert line == '"toy.old"(%v0) {done = "yes"} : (i8) -> ()'


def test_ods_constraints_are_built_in():
    body = "I32Attr(n); I16(t); erase root;"
    rules = pdl.parse_rules(
        '#include "mlir/IR/OpBase.td"\n'
        f"Pattern {{ {ROOT.replace('y: Value', 'y: Value<t: Type>')} {body} }}"
    )
    assert pdl.rewrite(TEXT, rules).changed
    assert not pdl.rewrite(TEXT.replace("i32", "i64"), rules).changed


def as_half(function, decorator=constraint):
    return decorator(name="Half")(function)


def takes_a_type(n: Type): ...
def returns_bool(n: Attribute) -> bool: ...


@pytest.mark.parametrize(
    ("natives", "message"),
    [
        ([], "the native constraint 'Half' is not supplied; define it in Python"),
        ([constraint(name="Halfe")(lambda n: n)], "not supplied; did you mean 'Halfe'?"),
        (
            [as_half(lambda rewriter, n: n, rewrite)],
            "called as a constraint, but it is marked @rewrite",
        ),
        ([as_half(lambda n, m: n)], "'Half' is called with 1 argument, but takes 2"),
        ([as_half(takes_a_type)], "argument 1 of 'Half' is an attribute, but it takes a type"),
        (
            [as_half(returns_bool)],
            "expects an attribute from 'Half', whose annotation says otherwise",
        ),
    ],
)
def test_natives_are_checked_before_anything_is_read(natives, message):
    with pytest.raises(pdl.PdlError) as raised:
        last_line(*HALF, *natives, text="not even IR")
    (found,) = raised.value.diagnostics
    assert message in found.message
    assert (found.rule, found.place.file, found.place.line) == ("P", "rules.pdll", 4)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda n: 1 // 0, "at 'toy.old': 'Half' raised ZeroDivisionError"),
        (lambda n: 3, "'Half' returned 3, but the rule expects an attribute"),
        (lambda n: True, "'Half' returned True, but the rule expects an attribute"),
    ],
)
def test_a_fault_in_a_native_names_the_rule_the_op_and_the_python_line(function, message):
    found = failure(*HALF, as_half(function))
    assert message in found.message
    assert (found.rule, str(found.place)) == ("P", "<input>:3:1")
    assert [note.place.file for note in found.notes] == ["rules.pdll", __file__]


def test_a_forgotten_return_is_no_silent_mismatch():
    found = failure("Constraint Half(n: Attr);", "Half(n); erase root;", as_half(lambda n: None))
    assert "returned None; a constraint returns True or False" in found.message


def test_a_rewrite_must_give_the_results_that_it_promised():
    body = "replace root with op<toy.new> {h = Half(n)};"
    found = failure("Rewrite Half(n: Attr) -> Attr;", body, as_half(lambda r, n: None, rewrite))
    assert "'Half' returned None, but the rule expects an attribute" in found.message


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("\ndef f(:\n", r"natives\.py:2:\d+: error: invalid Python"),
        ("\n\nimport gone\n", r"natives\.py:3:1: error: running the natives file raised ModuleNot"),
        ("raise SystemExit(0)", r"natives\.py:1:1: error: .* raised SystemExit"),
    ],
)
def test_a_natives_file_that_cannot_run(tmp_path, code, expected):
    (tmp_path / "natives.py").write_text(code)
    with pytest.raises(pdl.PdlError, match=expected):
        last_line(*HALF, tmp_path / "natives.py")


def test_a_natives_file_beside_the_rules_is_never_loaded_unasked(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("natives.py", "rules.py", "Half.py"):
        (tmp_path / name).write_text("open('ran', 'w').close()")
    (tmp_path / "rules.pdll").write_text(f"{HALF[0]} Pattern {{ {ROOT} {HALF[1]} }}")
    with pytest.raises(pdl.PdlError, match="not supplied"):
        pdl.rewrite(TEXT, "rules.pdll")
    assert not (tmp_path / "ran").exists()
