"""The `pdl_interp` dialect: each op from text to rewritten IR, and what is refused."""

import random
import re

import pytest

import pdl
from interp.bytecode.check import check_program
from interp.bytecode.program import OPCODES, STRUCTURE, Program
from pdl.compiler.pipeline import compile_rules
from pdl.natives import Attribute, IntegerAttr, Op, Rewriter, constraint, rewrite
from pdl.tools.emit import emit
from tests.pdl.compiler.helpers import dialect, refusal
from tests.random_rules import random_rules
from tests.support import mlir_opt

INPUT = """
%a:2 = "toy.a"() {n = 1 : i32} : () -> (i32, f32)
%b = "toy.b"(%a#0) {n = 2 : i64, m = 2 : i64} : (i32) -> i32
"toy.c"(%b, %a#1) : (i32, f32) -> ()
"toy.d"(%b, %b, %b) : (i32, i32, i32) -> ()
"""
PROGRAM = """func @matcher(%op: !op) {{
{matcher}
^yes:
record_match @rewriters::@Go(%op : !op) : benefit(1), loc([%op]) -> ^no
^no:
finalize
}}
module @rewriters {{
func @Go(%op: !op) {{
{rewriter}
finalize
}}
}}"""
TYPES = {"op": "operation", "value": "value", "type": "type", "attribute": "attribute"}


def spelled_out(text):
    """Add the prefix of each op, and expand `!op`, `!values` and the like."""
    text = re.sub(rf"(?<![\w.])({'|'.join([*OPCODES, 'func'])})\b", r"pdl_interp.\1", text)
    text = re.sub(rf"!({'|'.join(TYPES)})s\b", lambda m: f"!pdl.range<{TYPES[m[1]]}>", text)
    return re.sub(rf"!({'|'.join(TYPES)})\b", lambda m: f"!pdl.{TYPES[m[1]]}", text)


def program(matcher, rewriter="erase %op"):
    """The matcher starts on line 2."""
    return spelled_out(PROGRAM.format(matcher=matcher, rewriter=rewriter))


@constraint
def Unmarked(op: Op) -> bool:
    return "hit" not in op.attributes


@constraint
def Next(number: Attribute) -> Attribute:
    return IntegerAttr(number.value + 1, number.type)


@rewrite
def Mark(rewriter: Rewriter, op: Op) -> None:
    rewriter.set_attributes(op, {"hit": IntegerAttr(1)})


def rewritten(text):
    rules = pdl.parse_rules(text, name="rules.mlir", natives=[Unmarked, Next, Mark])
    return pdl.rewrite(INPUT, rules).text


N = '%n = get_attribute "n" of %op '
FIRST = "%x = get_operand 0 of %op "
RESULT_TYPES = "%rs = get_results of %op : !values %ts = get_value_type of %rs : !types "
DECIDE = " -> ^yes, ^no"

# A matcher, and the ops that it selects.
MATCHERS = {
    "branch ^yes": "abcd",
    'check_operation_name of %op is "toy.b"' + DECIDE: "b",
    "check_operand_count of %op is 2" + DECIDE: "c",
    "check_operand_count of %op is at_least 2" + DECIDE: "cd",
    "check_result_count of %op is at_least 1" + DECIDE: "ab",
    'switch_operation_name of %op to ["toy.a", "toy.b"](^yes, ^no) -> ^yes': "acd",
    "switch_operand_count of %op to dense<[0, 3]> : vector<2xi32>(^yes, ^yes) -> ^no": "ad",
    "switch_result_count of %op to dense<2> : vector<1xi32>(^yes) -> ^no": "a",
    N + "is_not_null %n : !attribute" + DECIDE: "ab",
    N + "check_attribute %n is 2 : i64" + DECIDE: "b",
    N + "switch_attribute %n to [2 : i32, 1 : i32](^yes, ^yes) -> ^no": "a",
    N + "%t = get_attribute_type of %n check_type %t is i64" + DECIDE: "b",
    N + "%k = create_attribute 1 : i32 are_equal %n, %k : !attribute" + DECIDE: "a",
    N + '%next = apply_constraint "Next"(%n : !attribute) : !attribute -> ^bb, ^no '
    "^bb: check_attribute %next is 3 : i64" + DECIDE: "b",
    # A constraint that fails for want of an argument gives nothing, not what it gave for toy.b.
    '%m = get_attribute "m" of %op '
    '%next = apply_constraint "Next"(%m : !attribute) : !attribute -> ^no, ^bb '
    "^bb: is_not_null %next : !attribute" + DECIDE: "",
    'apply_constraint "Unmarked"(%op : !op) {isNegated = true}' + DECIDE: "",
    FIRST + "%y = get_operand 1 of %op are_equal %x, %y : !value" + DECIDE: "ad",
    FIRST + '%p = get_defining_op of %x : !value check_operation_name of %p is "toy.b"'
    + DECIDE: "cd",
    "%r = get_result 1 of %op %t = get_value_type of %r : !type "
    "switch_type %t to [i32, f32](^no, ^yes) -> ^no": "a",
    "%x = get_operands 1 of %op : !value is_not_null %x : !value" + DECIDE: "c",
    "%xs = get_operands of %op : !values %x = extract 2 of %xs : !value is_not_null %x : !value"
    + DECIDE: "d",
    RESULT_TYPES + "check_types %ts are [i32, f32]" + DECIDE: "a",
    RESULT_TYPES + "switch_types %ts to [[], [i32]](^yes, ^no) -> ^no": "cd",
    RESULT_TYPES + "%k = create_types [i32] are_equal %ts, %k : !types" + DECIDE: "b",
    """%r = get_result 0 of %op
    %users = get_users of %r : !value
    foreach %user : !op in %users {
      check_operation_name of %user is "toy.d" -> ^found, ^next
    ^found:
      record_match @rewriters::@Go(%op : !op) : benefit(1), loc([%op, %user]) -> ^next
    ^next:
      continue
    } -> ^no""": "b",
}  # fmt: skip


def marking(matcher):
    guard = 'apply_constraint "Unmarked"(%op : !op) -> ^start, ^no ^start: '
    return program(guard + matcher, 'apply_rewrite "Mark"(%op : !op)')


def replacing(rewriter):
    return program('check_operation_name of %op is "toy.b"' + DECIDE, FIRST + rewriter)


# A rewriter for toy.b, and what it leaves in the IR.
REWRITERS = {
    "replace %op with (%x : !value)": '"toy.c"(%a#0, %a#1)',
    N + "%t = create_type i8 %xs = create_range %x, %x : !value, !value "
    '%new = create_operation "toy.new"(%xs : !values) {"k" = %n} -> (%t : !type) '
    "%rs = get_results 0 of %new : !values replace %op with (%rs : !values)":
        '"toy.new"(%a#0, %a#0) {k = 2 : i64} : (i32, i32) -> i8',
    "%none = create_range : !types "
    '%new = create_operation "toy.new" -> (%none : !types) replace %op with (%x : !value)':
        '"toy.new"() : () -> ()',
    "%r = get_result 0 of %op %users = get_users of %r : !value "
    "%last = extract 0 of %users : !op erase %last replace %op with (%x : !value)":
        '"toy.c"(%a#0, %a#1) : (i32, f32) -> ()\n<end>',
}  # fmt: skip
PROGRAMS = [*map(marking, MATCHERS), *map(replacing, REWRITERS)]


@pytest.mark.parametrize(("matcher", "selected"), MATCHERS.items())
def test_matchers(matcher, selected):
    assert "".join(re.findall(r'"toy\.(.)".*hit', rewritten(marking(matcher)))) == selected


@pytest.mark.parametrize(("rewriter", "expected"), REWRITERS.items())
def test_rewriters(rewriter, expected):
    assert expected in rewritten(replacing(rewriter)) + "<end>"


def test_inferred_result_types():
    text = replacing(
        '%new = create_operation "arith.addi"(%x, %x : !value, !value) -> <inferred> '
        "%r = get_result 0 of %new replace %op with (%r : !value)"
    )
    assert re.search(r"%b = \"?arith.addi.* i32\n", rewritten(text))


def test_the_examples_use_every_op():
    assert {name for text in PROGRAMS for name in re.findall(r"pdl_interp\.(\w+)", text)} == {
        *(OPCODES.keys() - STRUCTURE),  # MLIR has no ops for those
        "func",
    }


@pytest.mark.parametrize("generic", [False, True])
def test_programs_survive_printing_and_reading(generic):
    for text in PROGRAMS:
        assert rewritten(emit("pdl-interp", dialect(text), generic)[0]) == rewritten(text)


@pytest.mark.mlir
def test_the_examples_are_valid_mlir():
    printed = [emit("pdl-interp", dialect(text))[0] for text in PROGRAMS]
    output = mlir_opt("\n// -----\n".join(PROGRAMS + printed), "--split-input-file")
    assert output.count('sym_name = "matcher"') == 2 * len(PROGRAMS)


LOOP = "%xs = get_operands of %op : !values\nforeach %x : !value in %xs {\n"

INVALID = [
    (program("branch ^a\n^a: is_not_null %op : !op -> ^b, ^yes\n^b:\nbranch ^a"), "5:1",
     "this jump closes a cycle; only 'foreach' may loop"),
    (program(LOOP + "branch ^a\n^a:\nbranch ^a } -> ^yes"), "6:1",
     "this jump closes a cycle; only 'foreach' may loop"),
    (program("branch ^a\n^a:\n" + LOOP + "continue } -> ^a"), "5:1",
     "this jump closes a cycle; only 'foreach' may loop"),
    (program("continue"), "2:1",
     "'pdl_interp.continue' must be directly inside 'pdl_interp.foreach'"),
    (program("is_not_null %op : !op -> ^a, ^b\n^a: " + FIRST + "branch ^b\n^b:\n"
             "is_not_null %x : !value" + DECIDE), "5:1", "'%x' is not defined on every path here"),
    (program("erase %op branch ^yes"), "2:1", "'pdl_interp.erase' cannot be used in a matcher"),
    (program('"toy.k"() : () -> () branch ^yes'), "2:1",
     "'toy.k' cannot be part of a 'pdl_interp.func'"),
    (program('switch_operation_name of %op to ["a.b"](^yes, ^no) -> ^no'), "2:1",
     "'pdl_interp.switch_operation_name' has 1 value but 2 cases"),
    (program("switch_operand_count of %op to [1](^yes) -> ^no"), "2:1",
     "'caseValues' of 'pdl_interp.switch_operand_count' must be dense counts of type i32"),
    (program("record_match @rewriters::@Gone : benefit(1), loc([]) -> ^yes"), "2:1",
     "there is no rewriter @rewriters::@Gone"),
    (program("record_match @rewriters::@Go : benefit(1), loc([]) -> ^yes"), "2:1",
     "the arguments do not fit @rewriters::@Go, which takes (!pdl.operation)"),
    (program("branch ^yes", '%o = create_operation "toy.k" -> <inferred>'), "10:1",
     "'pdl_interp.create_operation' cannot infer the result types of 'toy.k'"),
    (program("branch ^yes", '%o = create_operation ""'), "10:1",
     "'pdl_interp.create_operation' cannot make an op or an attribute with an empty name"),
    (program("branch ^yes",
             FIRST + "%t = create_type i1\n%r = create_range %x, %t : !value, !type"),
     "11:1", "'pdl_interp.create_range' gives !pdl.range<value>, so it can take only that type and "
     "its items"),
    (program("branch ^yes").replace("@matcher", "@other"), "1:1",
     "there is no 'pdl_interp.func @matcher' at the top level"),
    (spelled_out("func @matcher() { finalize }"), "1:1",
     "the matcher must take one !pdl.operation"),
]  # fmt: skip


@pytest.mark.parametrize(("text", "place", "message"), INVALID)
def test_invalid_programs_are_refused(text, place, message):
    assert refusal(dialect, text)[:2] == (place, message)


def test_a_missing_native_is_blamed_on_the_rule_that_it_guards():
    text = program('apply_constraint "Absent"(%op : !op)' + DECIDE)
    place, message, rule = refusal(rewritten, text)
    assert (place, rule) == ("2:1", "Go")
    assert "Absent" in message


def test_mutated_text_gives_rules_or_a_located_error():
    rng = random.Random(0)
    patterns = [emit("pdl", random_rules(rng, 1), generic)[0] for generic in [False, True] * 10]
    generic = [emit("pdl-interp", dialect(text), generic=True)[0] for text in PROGRAMS]
    outcomes = set()
    for text in rng.choices([*PROGRAMS, *generic, *patterns], k=600):
        tokens = re.findall(r"[%^!@]?[\w.]+|\s+|.", text)
        at = rng.choice([index for index, token in enumerate(tokens) if token.strip()])
        alike = [token for token in tokens if token[0] == tokens[at][0]]
        tokens[at] = rng.choice(["", rng.choice(tokens), rng.choice(alike), rng.choice(alike)])
        try:
            read = dialect("".join(tokens))
            emit("pdl-interp", read)
            check_program(read if isinstance(read, Program) else compile_rules(read))
            outcomes.add("read")
        except pdl.PdlError as problem:
            assert problem.diagnostics[0].place.file == "rules.mlir"
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
