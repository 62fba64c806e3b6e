"""The driver: fixed points, ties, loops, and rewrites that would break the IR."""

from itertools import pairwise

import pytest

import pdl
from interp.driver.greedy import Driver
from interp.ir.dominance import is_before
from interp.rewrite import in_place
from interp.rewrite.rewriter import Rewriter
from interp.support.diagnostics import Source
from interp.tables.registry import Dialects
from interp.text.printer import print_module
from interp.text.reader import read_module
from pdl.loading.ruleset import contents_of
from tests.benchmarks import workload
from tests.support import mlir_opt, run

FUNCTION = """\
func.func @f(%a: i32, %x: f32) -> i32 {
  %0 = "toy.load"(%a, %x) : (i32, f32) -> i32
  %1 = arith.addi %0, %0 : i32
  return %1 : i32
}
"""
LOAD = "let root = op<toy.load>(a: Value, x: Value) -> (t: Type);"


def failure(rules, text=FUNCTION, **options):
    with pytest.raises(pdl.PdlError) as raised:
        pdl.rewrite(text, pdl.parse_rules(rules), **options)
    return raised.value.diagnostics[0]


@pytest.mark.parametrize(
    ("body", "line", "message"),
    [
        ("erase root;", 2, "cannot erase 'toy.load': %0 is still used by 'arith.addi'"),
        ("replace root with (a, a);", 2, "has 1 result, but is replaced with 2 values"),
        ("replace root with a; erase root;", 2, "it was already erased"),
        ("replace root with op<toy.b>(root.0);", 2, "where that is not yet defined"),
        ("replace root with a; op<toy.b>(root.0);", 2, "uses a result of an erased op"),
        ("replace root with op<arith.addi>(a);", 2, "operand"),
        ("replace root with op<toy.b>(op<toy.c>(a).0);", 2, "a result that its op lacks"),
        ("replace root with x;", 3, "the rules leave invalid IR"),
        ("op<func.return>(a); replace root with a;", 2, "must be the last op of its block"),
    ],
)
def test_a_breaking_rewrite_names_the_rule_and_the_op(body, line, message):
    found = failure(f"Pattern Bad {{\n  {LOAD}\n  rewrite root with {{ {body} }};\n}}")
    assert (found.rule, found.place.file, found.place.line) == ("Bad", "<input>", line)
    assert message in found.message
    assert found.notes[0].place.file == "rules.pdll"
    assert found.notes[0].place.excerpt


def test_a_block_keeps_its_terminator():
    found = failure("Pattern Bad => erase op<func.return>;")
    assert (found.rule, found.place.line) == ("Bad", 4)
    assert "its block has no terminator" in found.message


def test_types_may_disagree_in_the_middle_of_a_conversion():
    rules = pdl.parse_rules("""
        Pattern => replace op<toy.a> with op<toy.b> -> (type<"f32">);
        Pattern => replace op<arith.addi>(x: Value<type<"f32">>, y: Value)
            with op<arith.addf>(x, y) -> (type<"f32">);
    """)
    text = '%0 = "toy.a"() : () -> i32\n%1 = arith.addi %0, %0 : i32\n'
    assert "%1 = arith.addf %0, %0 : f32" in pdl.rewrite(text, rules).text


def test_a_loop_names_only_the_rules_in_it():
    found = failure(
        """
        Pattern Once => replace op<toy.start> with op<toy.ping>;
        Pattern Ping => replace op<toy.ping> with op<toy.pong>;
        Pattern Pong => replace op<toy.pong> with op<toy.ping>;
        """,
        '\n"toy.start"() : () -> ()',
    )
    assert found.message.endswith("these rules are still firing: Ping, Pong")
    assert (found.place.line, [note.place.line for note in found.notes[:2]]) == (2, [3, 4])


@pytest.mark.parametrize(
    ("budget", "names"), [(1, "Ping"), (2, "Ping, Pong"), (499, "Ping, Pong"), (501, "Ping, Pong")]
)
def test_a_small_budget_names_the_rules_that_fired_last(budget, names):
    rules = """
        Pattern Once => replace op<toy.start> with op<toy.ping>;
        Pattern Ping => replace op<toy.ping> with op<toy.pong>;
        Pattern Pong => replace op<toy.pong> with op<toy.ping>;
    """
    found = failure(rules, '"toy.start"() : () -> ()', max_rewrites=budget)
    assert found.message.endswith(f"these rules are still firing: {names}")


def test_of_rules_with_the_same_rewriter_the_one_that_fails_is_blamed():
    rules = "Pattern Harmless => erase op<toy.idle>;\nPattern Harmful => erase op<toy.load>;"
    found = failure(rules, FUNCTION + '"toy.idle"() : () -> ()')
    assert found.message.startswith("cannot erase 'toy.load'")
    assert (found.rule, found.place.line, found.notes[0].place.line) == ("Harmful", 2, 2)


def test_a_rule_that_leaves_its_root_alone_loops():
    rules = "Pattern Grow { let r = op<toy.load>; rewrite r with { op<toy.note>; }; }"
    assert failure(rules, max_rewrites=50).message.startswith("no fixed point after 50 rewrites")


def test_a_rewrite_that_changes_nothing_leaves_the_op_to_the_next_rule():
    rules = pdl.parse_rules("""
        Pattern Idle with benefit(2) { let r = op<toy.a>; rewrite r with {}; }
        Pattern Drop => erase op<toy.a>;
    """)
    assert pdl.rewrite('"toy.a"() : () -> ()', rules).stats.rules == {"Idle": 0, "Drop": 1}


@pytest.mark.parametrize("depth", [1, 2, 5])
def test_a_change_is_seen_from_as_far_away_as_a_rule_looks(depth):
    chain = "op<toy.link>(" * depth + "op<toy.ready>" + ")" * depth
    rules = pdl.parse_rules(f"Pattern Go => replace op<toy.wait>({chain}) with op<toy.ready>;")
    names = (["link"] * depth + ["wait"]) * 40
    lines = [f'%{n + 1} = "toy.{name}"(%{n}) : (i1) -> i1\n' for n, name in enumerate(names)]
    text = '%0 = "toy.ready"() : () -> i1\n' + "".join(lines)
    assert pdl.rewrite(text, rules).stats.rules == {"Go": 40}


def test_mlir_ties_take_the_first_recorded_match():
    rules = pdl.parse_rules("""
        Pattern Small => replace op<toy.t>(x: Value) with op<toy.small>;
        Pattern Large => replace op<toy.t>(op<toy.a>.0) with op<toy.large>;
    """)
    text = '%0 = "toy.a"() : () -> i1\n"toy.t"(%0) : (i1) -> ()\n'
    assert "toy.large" in pdl.rewrite(text, rules).text
    assert "toy.small" in pdl.rewrite(text, rules, ties="mlir").text


def test_bytecode_and_source_compete_as_one_list_of_rules(tmp_path):
    pdl.parse_rules("Pattern A => replace op<toy.t> with op<toy.a>;").save(tmp_path / "a.pdlc")
    (tmp_path / "b.pdll").write_text("Pattern B => replace op<toy.t> with op<toy.b>;")
    files = [tmp_path / "a.pdlc", tmp_path / "b.pdll"]
    assert pdl.rewrite('"toy.t"() : () -> ()', files).stats.rules == {"A": 1, "B": 0}
    assert pdl.rewrite('"toy.t"() : () -> ()', files[::-1]).stats.rules == {"A": 0, "B": 1}


def test_a_trace_shows_each_rewrite():
    steps = []
    rules = pdl.parse_rules(f"Pattern Skip {{ {LOAD} replace root with a; }}")
    pdl.rewrite(FUNCTION, rules, trace=steps.append)
    assert [str(step) for step in steps] == [
        "<input>:2:3: Skip\n"
        '- %0 = "toy.load"(%a, %x) : (i32, f32) -> i32\n'
        "+ %1 = arith.addi %a, %a : i32"
    ]


@pytest.mark.mlir
def test_a_generated_workload_gives_mlirs_result(tmp_path):
    workload.write(tmp_path, 150, 4000, seed=5)
    rules, text = tmp_path / "rules.pdll", (tmp_path / "input.mlir").read_text()
    patterns = run("mlir-pdll-22", "-x", "mlir", rules).stdout.replace("{", "@patterns {", 1)
    theirs = mlir_opt(f"{patterns}module @ir {{\n{text}}}", "--test-pdl-bytecode-pass")
    result = pdl.rewrite(text, rules)
    assert sum(result.stats.rules.values()) > 300
    assert mlir_opt(f"module {{ module @ir {{\n{result.text}}} }}") == theirs


@pytest.mark.parametrize("operands", ["op<toy.step>(a)", "op<toy.step>(a), x"])
def test_an_operand_is_never_lost_for_want_of_result_types(operands):
    found = failure(f"Pattern P {{ {LOAD} replace root with op<toy.new>({operands}); }}")
    assert "the new 'toy.step' has no result types, so it gives 'toy.new' no" in found.message
    assert (found.rule, found.place.line) == ("P", 2)


def test_an_unknown_op_with_several_blocks_needs_their_terminators():
    text = """ "toy.r"() ({ "toy.br"()[^next] : () -> ()
    ^next: "toy.end"() : () -> () }) : () -> ()"""
    found = failure("Pattern P => erase op<toy.end>;", text)
    assert found.message == "without 'toy.end', its block has no terminator"
    assert (found.rule, found.place.line) == ("P", 2)


def test_a_list_that_doubles_for_ever_is_an_error():
    found = failure(
        "Pattern P => replace op<toy.load>(all: ValueRange) with op<toy.load>(all, all);"
    )
    assert "the new 'toy.load' would have 2,048 operands or results" in found.message
    assert (found.rule, found.place.line) == ("P", 2)


def test_the_budget_lets_each_op_of_a_chain_pass_each_other():
    rule = """Pattern Swap => replace op<toy.f>(op<toy.g>(x: Value).0) -> (t: Type)
      with op<toy.g>(op<toy.f>(x) -> (t));"""
    names = ["toy.g"] * 130 + ["toy.f"] * 130
    lines = [f'%v{n + 1} = "{name}"(%v{n}) : (i32) -> i32' for n, name in enumerate(names)]
    text = "\n".join(["func.func @f(%v0: i32) -> i32 {", *lines, "return %v260 : i32", "}"])
    result = pdl.rewrite(text, pdl.parse_rules(rule))
    assert result.stats.rules == {"Swap": 130 * 130}


def test_ops_put_again_and_again_in_the_middle_keep_their_order():
    module = read_module(Source("in.mlir", '"toy.a"() : () -> ()'), Dialects())
    rewriter, (middle,) = Rewriter(module), module.ops()
    for _ in range(500):
        rewriter.insert_before(middle)
        rewriter.create("toy.before")
        middle = rewriter.create("toy.middle")
    assert all(is_before(*pair) for pair in pairwise(module.ops()))


GIVING_WAY_TO_ARGUMENTS = """
"toy.f"() ({
^bb0(%x: i32):
  %0 = "toy.wrap"(%x) : (i32) -> i32
  %1 = "toy.wrap"(%x) : (i32) -> i32
  "toy.loop"(%0) ({
  ^bb0(%y: i32):
    %2 = "toy.wrap"(%y) : (i32) -> i32
    %3 = "toy.wrap"(%x) : (i32) -> i32
    "toy.use"(%1, %2, %3) : (i32, i32, i32) -> ()
  }) : (i32) -> ()
}) : () -> ()
"""


def test_the_fused_replacements_equal_the_plain_ones(tmp_path, monkeypatch):
    def outcome():
        module = read_module(Source.read(tmp_path / "input.mlir"))
        Driver(module, contents_of(pdl.load_rules(tmp_path / "rules.pdll")).programs).run()
        number = {op: index for index, op in enumerate(module.ops())}
        values = [value for op in number for value in (*op.operands, *op.results)]
        texts = print_module(module), [op.start for op in module.modified], module.erased
        return texts, [[number[user] for user in v.uses] for v in values]

    workload.write(tmp_path, 100, 2000, seed=3)
    with open(tmp_path / "rules.pdll", "a") as rules, open(tmp_path / "input.mlir", "a") as ir:
        rules.write("Pattern => replace op<toy.wrap>(x: Value) with x;")
        ir.write(GIVING_WAY_TO_ARGUMENTS)
    fused, calls, bypasses = outcome(), [], []
    monkeypatch.setattr(in_place, "take_over", lambda rewriter, old, *new: calls.append(old))
    monkeypatch.setattr(in_place, "bypass", lambda rewriter, old, new: bypasses.append(old))
    assert outcome() == fused
    assert min(len(calls), len(bypasses)) > 20
