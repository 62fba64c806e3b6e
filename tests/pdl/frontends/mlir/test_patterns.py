"""The `pdl` dialect: what is read, what is refused, and where a new op's types come from."""

import random

import pytest

import pdl
from pdl.compiler.pipeline import compile_rules
from pdl.tools.emit import emit
from tests.pdl.compiler.helpers import dialect, pdll, refusal
from tests.random_rules import random_rules

ROOT = '%r = operation "toy.r"'
ERASE = "rewrite %r { erase %r }"
CALL = 'apply_native_constraint "C"(%r : !pdl.operation)'


def pattern(*lines):
    """The lines start at column 1 of line 2."""
    return "\n".join(["pdl.pattern @P : benefit(1) {", *lines, "}"])


def rewriting(*lines):
    """The lines start at column 1 of line 4."""
    return pattern(ROOT, "rewrite %r {", *lines, "}")


@pytest.mark.parametrize("generic", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_rules_survive_printing_and_reading(seed, generic):
    rules = random_rules(random.Random(seed), 5, departures=True)
    again = dialect(emit("pdl", rules, generic)[0])
    assert emit("pdl-interp", again)[0] == emit("pdl-interp", rules)[0]


@pytest.mark.parametrize(
    ("call", "negated"),
    [
        (CALL, False),
        (CALL + " {isNegated = true}", True),
        (CALL + " {is_negated = true}", True),
        (CALL + " is_negated = true", True),
        (CALL + " is_negated = false", False),
        ('"pdl.apply_native_constraint"(%r) <{name = "C", is_negated = true}>'
         " : (!pdl.operation) -> ()", True),
    ],
)  # fmt: skip
def test_spellings_of_negation(call, negated):
    assert dialect(pattern(ROOT, call, ERASE)).rules[0].match[1].negated is negated


INVALID_RULES = [
    (pattern("%x = operand", ROOT, ERASE), "2:1",
     "the value 'x' is not bound: no matched op has it"),
    (pattern("%t = type", ROOT, 'rewrite %r with "R"(%t : !pdl.type)'), "2:1",
     "the type 't' is not bound: no matched op has it"),
    (pattern("%o = operation", ROOT, ERASE), "2:1",
     "the op 'o' is matched but not used by another op, a constraint or the rewrite"),
    (pattern("%o = operation", ROOT, "rewrite %r { erase %o }"), "2:1",
     "the op 'o' is not connected to the rest of the match by any value"),
    (pattern('rewrite with "R"'), "1:1", "the rule must match at least one op"),
    (pattern(ROOT, '"toy.end"() : () -> ()'), "1:1", "a pattern must end with 'pdl.rewrite'"),
    (pattern('"toy.k"() : () -> ()', ROOT, ERASE), "2:1", "'toy.k' cannot be part of a pattern"),
    (pattern('"pdl.new"() : () -> ()', ROOT, ERASE), "2:1", "there is no op 'pdl.new'"),
    (pattern(ROOT, f"%o = {CALL} : !pdl.operation", ERASE), "3:1",
     "the constraint 'C' cannot return an op"),
    (pattern(ROOT, '"pdl.apply_native_constraint"() <{name = "C"}> : () -> ()', ERASE), "3:1",
     "the constraint 'C' needs at least one argument"),
    (pattern(ROOT, CALL + " {isNegated = 1}", ERASE), "3:1",
     "'isNegated' of 'pdl.apply_native_constraint' must be true or false"),
    (pattern("%t = type", "%a = attribute : %t = 1", '%r = operation {"a" = %a}', ERASE), "3:1",
     "an attribute can have a type or a constant value, but not both"),
    (pattern(ROOT, "%x = range : !pdl.range<type>", ERASE), "3:1",
     "a range can be built only in the rewrite"),
    (pattern(ROOT, "erase %r", ERASE), "3:1",
     "an op can be erased or replaced only in the rewrite"),
    (pattern(ROOT, 'apply_native_rewrite "R"(%r : !pdl.operation)', ERASE), "3:1",
     "'pdl.apply_native_rewrite' can be used only in the rewrite"),
    (pattern(ROOT, "rewrite %r"), "3:1",
     "a rewrite must have either a body or the name of a native one"),
    (rewriting(CALL), "4:1", "'pdl.apply_native_constraint' can be used only in the match"),
    (rewriting("%x = operand"), "4:1",
     "the value 'x' is declared in the rewrite, where nothing binds it"),
    (rewriting("%a = attribute"), "4:1", "an attribute in the rewrite needs a constant value"),
    (rewriting("%o = operation"), "4:1", "an op that the rewrite builds needs a name"),
    (rewriting('apply_native_rewrite "R"'), "4:1",
     "the rewrite 'R' needs at least one argument or result"),
    (rewriting('%x = "pdl.result"(%r) : (!pdl.operation) -> !pdl.value'), "4:1",
     "'pdl.result' needs the attribute 'index'"),
    (rewriting("%t = type : i1", '"pdl.erase"(%t) : (!pdl.type) -> ()'), "5:1",
     "an operand of 'pdl.erase' is !pdl.type, but must be !pdl.operation"),
    (rewriting("%t = type : i1", "%x = result 0 of %r",
               "%y = range %x, %t : !pdl.value, !pdl.type"),
     "6:1", "a range of values can hold only values"),
    (rewriting("%t = type", 'apply_native_rewrite "R"(%t : !pdl.type)'), "4:1",
     "the type 't' is used before any op has given it a value"),
    (rewriting("%t = type", '%o = operation "toy.new" -> (%t : !pdl.type)'), "5:1",
     "result type 0 of 'toy.new' is unknown: nothing binds it, the op replaces none, "
     "and no op table can infer it"),
    (rewriting('%o = operation "func.constant"') + "\nfunc.func private @loads_the_dialect()",
     "4:1", "'func.constant' has results whose types cannot be inferred; write them"),
    (pattern(ROOT, ERASE) + "\n" + pattern(ROOT, ERASE), "5:1", 'the name "P" is defined twice'),
]  # fmt: skip


@pytest.mark.parametrize(("text", "place", "message"), INVALID_RULES)
def test_invalid_rules_are_refused_by_name(text, place, message):
    assert refusal(lambda: compile_rules(dialect(text))) == (place, message, "P")


@pytest.mark.parametrize(
    ("text", "place", "message"),
    [
        ("func.func private @f()", "1:1", "this file has no rules: no 'pdl' or 'pdl_interp' ops"),
        (f"module {{ module {{\n{pattern(ROOT, ERASE)} }} }}", "2:1",
         "patterns must be at the top level, or in the file's one module"),
        ("pdl.pattern : benefit(40000) {}", "1:23", "expected a number from 0 to 32767"),
        (pattern("%x = result 0 of %r", ROOT, ERASE), "2:18", "'%r' is used before it is defined"),
        (pattern("%x = operand", "%r = operation(%x : i32)"), "3:21",
         "expected a pdl type, found i32"),
    ],
)  # fmt: skip
def test_invalid_files_are_refused(text, place, message):
    assert refusal(dialect, text)[:2] == (place, message)


def test_each_invalid_rule_is_reported():
    text = "\n".join(pattern("%x = operand", ROOT, ERASE).replace("@P", f"@P{n}") for n in (1, 2))
    with pytest.raises(pdl.PdlError) as caught:
        dialect(text)
    assert [each.rule for each in caught.value.diagnostics] == ["P1", "P2"]


def test_too_many_roots_are_refused():
    ops = [f"%o{n} = operation(%x : !pdl.value)" for n in range(65)]
    text = pattern("%x = operand", *ops, "rewrite {", *(f"erase %o{n}" for n in range(65)), "}")
    assert refusal(dialect, text) == (
        "1:1",
        "the match has more than 64 ops that no other op uses",
        "P",
    )


def test_other_ops_are_ignored_with_a_warning():
    (warning,) = dialect(pattern(ROOT, ERASE) + "\nfunc.func private @f()").warnings
    assert (warning.place.line, warning.message) == (
        5,
        "'func.func' is not a pattern, and is ignored",
    )


def test_variants_get_distinct_symbols_and_odd_names_are_quoted():
    rules = pdll("""#include "std.pdll"
      Pattern Either => erase AnyOrder(op<toy.add>(_: Value, op<toy.zero>.0));""")
    assert [rule.name for rule in dialect(emit("pdl", rules)[0]).rules] == ["Either", "Either_0"]
    odd = dialect(pattern(ROOT, ERASE).replace("@P", r'@"a \" b"'))
    assert dialect(emit("pdl", odd)[0]).rules[0].name == 'a " b'


@pytest.mark.parametrize(
    ("replacement", "expected"),
    [
        ('op<arith.cmpi>(x, x) {predicate = attr<"0">} -> (type<"i1">)', "-> i1"),
        ("op<toy.new>(x)", '"toy.new"(%x) : (i32) -> i64'),
        ("op<toy.new>(op<arith.addi>(x, x).0)", ": (i32, i32) -> i32"),
    ],
    ids=["written", "replaced", "inferred"],
)
def test_result_types_of_a_new_op(replacement, expected):
    rules = pdl.parse_rules(f"Pattern => replace op<toy.old>(x: Value) with {replacement};")
    text = '%x = "toy.x"() : () -> i32\n%y = "toy.old"(%x) : (i32) -> i64\n'
    assert expected in pdl.rewrite(text, rules, style="generic").text


def test_an_open_type_takes_the_type_that_the_new_op_gets():
    text = pattern(
        "%old = type",
        '%r = operation "toy.r" -> (%old : !pdl.type)',
        "rewrite %r {",
        "%t = type",
        '%new = operation "toy.new" -> (%t : !pdl.type)',
        '%copy = operation "toy.copy" -> (%t : !pdl.type)',
        "replace %r with %new }",
    )
    result = pdl.rewrite('%0 = "toy.r"() : () -> f16', pdl.parse_rules(text, name="rules.mlir"))
    assert '"toy.copy"() : () -> f16' in result.text
