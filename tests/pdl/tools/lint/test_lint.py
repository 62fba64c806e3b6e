"""The wording and the places of each finding, and the rules that must have none."""

import json

import pytest

import pdl
from pdl import lint
from pdl.frontends import library
from tests.support import run_pdl

PRELUDE = '#include "std.pdll" Constraint Odd(v: Value); Rewrite Idle(op: Op);\n'


def linted(*rules, **options):
    """Rule i is on line i + 2."""
    return lint(pdl.parse_rules(PRELUDE + "\n".join(rules)), **options)


def summary(*rules, **options):
    return [(finding.code, finding.message) for finding in linted(*rules, **options)]


NEVER = "B never fires: A matches wherever it does, and "
# Two rules, and the code and the message of the one finding, which is about B.
PAIRS = [
    ("A => replace op<t.a>(x: Value, _: Value) {j, k} with x;",
     "B { let y: Value; let r = op<t.a>(y, _: Value) {k, j}; replace r with y; }",
     "duplicate", "B has the same match and rewrite as A"),
    ("A with benefit(2) => erase op<t.a>;", "B => erase op<t.a>(x: Odd, x) {k};",
     "shadowed", NEVER + "has the higher benefit (2 against 0)"),
    ("A => erase op<t.a>(_: Odd);", "B => erase op<t.a>(_: Odd) {k};", "shadowed",
     NEVER + "has the same benefit and size, and comes first"),
    ("A with benefit(1) => erase AnyOrder(op<t.a>(op<t.b>.0, _: Value));",
     "B => erase op<t.a>(_: Value, op<t.b> {k}.0);",
     "shadowed", NEVER + "has the higher benefit (1 against 0)"),
    ("A with benefit(1) => erase op<t.a>(_: Value, _: Value);",
     "B => erase op<t.a>(_: Value, op<t.b>);", "shadowed",
     "B may never fire: A matches wherever it does, and has the higher benefit (1 against 0) "
     "(but for ops with several results or grouped operands)"),
    ("A { let r = op<t.a>; rewrite r with { Idle(r); }; }", "B => erase op<t.a>();", "shadowed",
     "B may never fire: A matches wherever it does, and has the same benefit and size, and comes "
     "first (unless its rewrite changes nothing)"),
    ("A => erase op<t.a> {j};", "B => erase op<t.a> {k};", "overlap",
     "B can match the same op as A with the same benefit, and loses only because it comes later; "
     "give them different benefits"),
    ("A => erase op<t.a>(op<t.b>);", "B => erase op<t.a>(_: Odd);", "overlap",
     "B may match the same op as A with the same benefit, and loses only because it matches fewer "
     "ops; give them different benefits"),
]  # fmt: skip


@pytest.mark.parametrize(("first", "second", "code", "message"), PAIRS)
def test_rivals(first, second, code, message):
    (finding,) = linted(f"Pattern {first}", f"Pattern {second}")
    assert (finding.code, finding.message, finding.rules) == (code, message, ("B", "A"))
    assert list(map(str, finding.places)) == ["rules.pdll:3:1", "rules.pdll:2:1"]
    assert finding.certain == (" may " not in message)


# One rule, the code, the message, and the text that the caret is under.
SINGLES = [
    ("{ let p = op<t.p> -> (_: Type); erase op<t.a>(p.1); }", "never-matches",
     "the rule never matches: an op with 1 result has no result 1", "p.1"),
    ("{ let r = op<t.a>(x: Odd); not Odd(x); erase r; }", "never-matches",
     "the rule never matches: 'Odd' cannot both hold and not hold", "not Odd"),
    ('=> erase op<t.a> {k = attr<"1">, k = attr<"2">};', "never-matches",
     "the rule never matches: one thing cannot be both 2 : i64 and 1 : i64", "op<t.a>"),
    ("=> erase op<arith.addi>(_: Value);", "never-matches",
     "the rule never matches valid IR: 'arith.addi' has 2 operands, not 1", "op<"),
    ('=> erase op<arith.addi> -> (type<"f32">);', "never-matches",
     "the rule never matches valid IR: the type of result 0 of 'arith.addi' cannot be f32; "
     "it must be SignlessIntegerOrIndexLike", "op<"),
    ('=> erase op<arith.addi>(_: Value<type<"i8">>, _: Value) -> (type<"i32">);', "never-matches",
     "the rule never matches valid IR: 'arith.addi' cannot have both i8 and i32", "op<"),
    ("=> replace op<t.a>(x: Value, y: Value) with op<t.a>(y, x);", "self-loop",
     "P matches the 't.a' that it builds", "Pattern"),
    ("=> replace op<t.a>(xs: ValueRange) -> (t: Type) with op<t.b>(op<t.a>(xs) -> (t));",
     "self-loop", "P matches the 't.a' that it builds", "Pattern"),
    ("=> replace op<t.a>(x: Odd, y: Value) with op<t.a>(y, x);", "self-loop",
     "P may match the 't.a' that it builds; only 'Odd' can end that", "Pattern"),
    ("=> rewrite op<t.a> with { op<t.b> -> (); };", "self-loop",
     "P leaves its root in place, and matches it again", "Pattern"),
    ("{ let p = op<t.p>(x: Value); rewrite op<t.a>(p.0) with { replace p with op<t.p>(x); }; }",
     "self-loop", "P leaves its root in place, and matches it again", "Pattern"),
    ("=> replace op<math.absf>(x: Value) {fastmath = _: Attr} with op<math.absf>(x);",
     "self-loop", "P matches the 'math.absf' that it builds", "Pattern"),
    ('=> erase op<t.a> {k = attr<"unit">, k = _: Attr<type<"i8">>};', "never-matches",
     "the rule never matches: an attribute without a type cannot have the type i8", "op<t.a>"),
    ("=> replace op<t.a>(x: Value) with op<arith.adi>(x, x);", "unknown-op",
     "the table of 'arith' has no op 'arith.adi'; did you mean 'arith.addi'?", "op<arith"),
    ("=> erase op<arith.constant> {valeu = _: Attr};", "unknown-attribute",
     "'arith.constant' has no attribute 'valeu'; did you mean 'value'?", "op<"),
    ("=> replace op<t.a>(x: Value, y: Value) with x;", "unused-variable",
     "'y' is never used; if that is meant, call it '_y'", "y: Value"),
    ("=> erase op<t.a>(op<t.b>, _: Value);", "mlir-groups",
     "in MLIR 22 this range also takes the operands after it; an op stands for all its results, "
     "so write '.0' for one", "op<t.b>"),
    ("=> replace op<t.a>(xs: ValueRange<ts: TypeRange>) -> (ts) with xs;", "mlir-repeat",
     "`ts` is used 2 times in the match; MLIR 22 checks only the first", "ts: "),
    ("{ let v = op<t.b>.0; erase op<t.a>(v, v); }", "mlir-repeat",
     "`v` is used 2 times in the match; MLIR 22 checks only the first", "op<t.b>.0"),
    ('=> erase op<t.a> {k = attr<"#t.fast">};', "mlir-literal",
     "mlir-pdll 22 cannot read #t.fast, and matches any attribute in its place", "attr<"),
]  # fmt: skip


@pytest.mark.parametrize(("rule", "code", "message", "under_caret"), SINGLES)
def test_faults_of_one_rule(rule, code, message, under_caret):
    (finding,) = linted(f"Pattern P {rule}")
    assert (finding.code, finding.message, finding.rules) == (code, message, ("P",))
    assert finding.place.line == 2
    assert finding.place.excerpt[finding.place.caret :].startswith(under_caret)


CLEAN = [
    ["=> erase op<t.a>(_: Value);", "=> erase op<t.a>(_: Value, _: Value);"],
    ['=> erase op<t.a> {k = attr<"1">};', '=> erase op<t.a> {k = attr<"1 : i32">};'],
    ['=> erase op<t.a> {k = attr<"unit">};', '=> erase op<t.a> {k = _: Attr<type<"i8">>};'],
    ['=> erase op<arith.addi>(op<arith.constant> {value = attr<"0 : i32">}.0, _: Value);',
     '=> erase op<arith.addi>(_: Value, op<arith.constant> {value = attr<"0 : i64">}.0);'],
    ['=> erase op<arith.cmpi>(_: Value<type<"i8">>, _: Value);',
     '=> erase op<arith.cmpi>(_: Value, _: Value<type<"i16">>);'],
    ["{ let p = op<t.p>(x: Value); rewrite op<t.a>(p.0) with { replace p with op<t.q>(x); }; }"],
    ["=> erase op<t.a>(op<t.b>);", "=> erase op<t.a>(op<t.c>.0);"],
    ["=> erase op<t.a>(_: Odd);", "{ let r = op<t.a>(x: Value); not Odd(x); erase r; }"],
    ["=> erase op<t.a>(x: Value, x);", "=> erase op<t.a>(op<t.b>(y: Value).0, y);"],
    ["with benefit(1) => erase op<t.a>(x: Value, x);", "=> erase op<t.a>(_: Value, _: Value);"],
    ["with benefit(1) => erase op<t.a>(_: Odd);", "=> erase op<t.a>(_: Value) {k};"],
    ["with benefit(1) => erase op<t.a>(op<t.b>.0, _: Value);",
     "=> erase AnyOrder(op<t.a>(op<t.b>.0, _: Value));"],
    ["=> replace op<t.a>(op<t.a>(x: Value).0) with op<t.a>(x);"],
    ["=> replace op<t.a>(x: Value) {old} with op<t.a>(x) {new};"],
    ["{ let r = op<t.a>(x: Odd, y: Value); not Odd(y); replace r with op<t.a>(y, x); }"],
    ["with recursion => replace op<t.a>(x: Odd, y: Value) with op<t.a>(y, x);"],
    ["=> replace op<t.a>(x: Value) with op<t.a>(x) {done};",
     "with benefit(1) => replace op<t.a>(x: Value) {done} with x;"],
    ['=> erase op<arith.addi> {"my.mark"};', '=> erase op<t.a> {k = attr<"\\"#1\\"">};'],
    ["=> erase op<t.a>(_: Value, _: ValueRange);"],
    ["{ let p = op<t.b>; erase op<t.a>(p.0, p.0); }"],
    ["{ let r = op<t.a>; let u = op<t.b>(r.0); rewrite r with { erase u; erase r; }; }"],
]  # fmt: skip


@pytest.mark.parametrize("rules", CLEAN)
def test_rules_without_a_fault(rules):
    assert summary(*[f"Pattern {rule}" for rule in rules]) == []


def test_rules_that_undo_each_other():
    two = 'op<t.const> {value = attr<"2">}'
    (finding,) = linted(
        f"Pattern A => replace op<t.add>(x: Value<t: Type>, x) with op<t.mul>(x, {two} -> (t));",
        "Pattern B => replace op<t.mul>(x: Value, y: Value) with op<t.times>(x, y);",
        f"Pattern C => replace op<t.times>(x: Value, {two}) with op<t.add>(x, x);",
    )
    assert (finding.code, finding.certain) == ("cycle", True)
    assert {*finding.rules} == {"A", "B", "C"}
    assert finding.message == "C, A and B undo each other: C -> A -> B -> C"


def test_a_rule_that_undoes_what_another_built_below_its_root():
    rules = (
        "Pattern A => replace op<t.use>(op<t.b>(x: Value) -> (t: Type).0)"
        " with op<t.use>(op<t.a>(x) -> (t).0);",
        "Pattern B => replace op<t.a>(x: Value) with op<t.b>(x);",
    )
    assert summary(*rules) == [("cycle", "A and B undo each other: A -> B -> A")]
    text = """%0 = "t.x"() : () -> i8 %1 = "t.b"(%0) : (i8) -> i8 "t.use"(%1) : (i8) -> ()"""
    with pytest.raises(pdl.PdlError, match="no fixed point"):
        pdl.rewrite(text, pdl.parse_rules("\n".join(rules)), max_rewrites=50)


def test_a_loop_that_another_rule_can_break_is_not_certain():
    assert summary(
        "Pattern A => replace op<t.a>(op<t.w>(x: Value) -> (t: Type).0)"
        " with op<t.a>(op<t.w>(x) -> (t).0);",
        "Pattern B => replace op<t.w>(x: Value) with x;",
    ) == [("self-loop", "A may match the 't.a' that it builds")]


def test_a_cycle_that_depends_on_which_new_op_is_visited_first_is_not_certain():
    assert summary(
        "Pattern A => replace op<t.a>(op<t.c>(x: Value) -> (t: Type).0)"
        " with op<t.a>(op<t.a>(x) -> (t).0);",
        "Pattern B => replace op<t.a>(x: Value) with op<t.c>(x);",
    )[0] == ("cycle", "A and B may undo each other: A -> B -> A")


def test_findings_only_for_those_who_also_run_mlir():
    rules = (
        'Rewrite N(x: Value) -> Value { let n = op<t.n>(x) -> (type<"i8">); return n.0; }',
        "Pattern P { let r = AnyOrder(op<t.a>(x: Value, op<t.b>.0));",
        "  rewrite r with { replace r with op<arith.addi>(x, N(x)); }; }",
    )
    assert summary(*rules) == []
    assert summary(*rules, mlir=True) == [
        ("mlir-any-order", "under AnyOrder, MLIR 22 tries only the written order"),
        ("mlir-built-twice", "mlir-pdll 22 may build 't.n' twice, as a helper's 'let' holds it"),
        (
            "mlir-result-types",
            "'arith.addi' takes the replaced op's result types; MLIR 22 may infer others",
        ),
    ]


A, B = "Pattern A => erase op<t.a> {j};", "Pattern B => erase op<t.a> {k};"
ALLOW = "// pdl-lint: allow(cycle, overlap) because it is fine"


@pytest.mark.parametrize(
    ("lines", "codes"),
    [
        ([ALLOW, A, B], []),
        ([A, ALLOW, "// More words.", B], []),
        ([A, f"{B} {ALLOW}"], []),
        ([A, "Pattern B {", ALLOW, "erase op<t.a> {k}; }"], []),
        ([A, B, "// pdl-lint: allow-file(overlap)"], []),
        ([ALLOW, "Pattern C => erase op<t.c>;", A, B], ["overlap"]),
        ([A, B.replace("k", f'"{ALLOW}"')], ["overlap"]),
        ([A, B, ALLOW], ["bad-comment", "overlap"]),
        (["// pdl-lint: off", A], ["bad-comment"]),
    ],
)
def test_silencing(lines, codes):
    assert [finding.code for finding in linted(*lines)] == codes


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_silencing_with_other_line_ends(end):
    lines = ["// Words.", "Pattern C => erase op<t.c>;", ALLOW, A, B]
    assert lint(pdl.parse_rules(end.join(lines))) == ()


def test_a_misspelled_code():
    message = "there is no code 'overlaps'; did you mean 'overlap'?"
    assert summary("// pdl-lint: allow(overlaps)", A) == [("bad-comment", message)]


def test_a_warning_of_the_compiler():
    (finding,) = linted("Pattern P { let a = op<>; let b: Op<t.b> = a; erase b; }")
    assert (finding.code, finding.place.line) == ("compiler", 2)


def test_compiled_rules_are_refused(tmp_path):
    pdl.parse_rules(A).save(tmp_path / "a.pdlc")
    for given in (tmp_path / "a.pdlc", pdl.load_rules(tmp_path / "a.pdlc")):
        with pytest.raises(pdl.PdlError, match="hold a matcher and no rules"):
            lint(given)


def test_the_command_across_files_and_dialects(tmp_path):
    (tmp_path / "a.pdll").write_text(A)
    (tmp_path / "b.mlir").write_text(
        run_pdl("compile", "a.pdll", "--emit=pdl", cwd=tmp_path).stdout.replace("@A", "@B")
    )
    assert run_pdl("lint", "a.pdll", cwd=tmp_path).returncode == 0
    result = run_pdl("lint", "a.pdll", "b.mlir", "--json", cwd=tmp_path)
    (finding,) = json.loads(result.stdout)["findings"]
    assert (result.returncode, finding["code"], finding["rules"]) == (1, "duplicate", ["B", "A"])
    assert [place["file"] for place in finding["places"]] == ["b.mlir", "a.pdll"]


@pytest.mark.parametrize("name", library.names())
def test_a_bundled_library_is_clean(name):
    assert [str(finding) for finding in lint(name)] == []
