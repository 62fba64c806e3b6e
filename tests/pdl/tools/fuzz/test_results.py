"""`pdl fuzz --run`: wrong rules are caught, and the freedoms of the exact libraries are not."""

import shlex

import pytest

import pdl
from pdl.running.execution.compare import Engines
from pdl.tools.fuzz.generate.ir import IrGenerator
from pdl.tools.fuzz.results import SECONDS, Executor, Running
from pdl.tools.fuzz.runs import Run
from tests.support import ROOT, run_pdl

WINDOW = ["window_strides", "padding", "lhs_dilation", "rhs_dilation", "window_reversal"]
GROUPS = ["feature_group_count", "batch_group_count"]


@pytest.fixture(scope="module")
def engines():
    with Engines(SECONDS, is_exact=True) as shared:
        yield shared


def changes(engines, rules, texts):
    """For each text that is rewritten and can be run, its change or None. Nothing is shrunk."""
    executor = Executor(rules, engines, Running())
    for text in texts:
        run = Run(rules, text, small_budget=True)
        change = executor.change(text, run, small_budget=True)
        if executor.obstacles.get(run, "unchanged") is None:
            yield change


def generated(rules, count):
    generator = IrGenerator(rules)
    return (generator.generate(number, [number]) for number in range(count))


def rebuilt(op, kept, dropped=None):
    """A rule that takes two negations out of an op's operands, and builds the op anew."""
    matched = ", ".join(f"{name} = {name}: Attr" for name in kept)
    built = [f"{name} = {name}" for name in kept if name != dropped]
    built += [f'{dropped} = attr<"1 : i64">'] if dropped in GROUPS else []
    return pdl.parse_rules(f"""Pattern Rebuild {{
      let a = op<stablehlo.negate>(x: Value);
      let b = op<stablehlo.negate>(y: Value);
      let root = op<stablehlo.{op}>(a.0, b.0) {{{matched}}} -> (t: Type);
      replace root with op<stablehlo.{op}>(x, y) {{{", ".join(built)}}} -> (t);
    }}""")


@pytest.mark.jax
@pytest.mark.parametrize("dropped", WINDOW + GROUPS)
def test_dropping_a_feature_of_a_convolution_is_caught(dropped, engines):
    rules = rebuilt("convolution", [*WINDOW, *GROUPS, "dimension_numbers"], dropped)
    assert next(filter(None, changes(engines, rules, generated(rules, 40)))).rule == "Rebuild"


@pytest.mark.jax
@pytest.mark.parametrize(
    "op", ["convolution", "dot_general", "reduce", "reduce_window", "pad", "is_finite"]
)
def test_generated_ops_are_valid(op, engines):
    rules = pdl.parse_rules(f"Pattern => erase op<stablehlo.{op}>;")
    texts = [text for text in generated(rules, 40) if f"stablehlo.{op}" in text]
    assert len(texts) > 30
    assert {engines._jaxlib.refusal(text) for text in texts} == {None}


@pytest.mark.jax
@pytest.mark.parametrize(
    "rule",
    [
        # Each is right for some bodies, signs or numbers.
        """Pattern Wrong {
          let inner = op<stablehlo.reduce>(_: Value, init: Value);
          replace op<stablehlo.maximum>(inner.0, init) with inner.0;
        }""",
        """Pattern Wrong {
          let dot = op<stablehlo.dot_general>(x: Value, y: Value);
          replace op<stablehlo.abs>(dot.0) with dot.0;
        }""",
        """Pattern Wrong {
          let difference = op<stablehlo.subtract>(x: Value, y: Value);
          replace op<stablehlo.negate>(difference.0) with op<stablehlo.subtract>(y, x);
        }""",
    ],
)
def test_a_wrong_stablehlo_rule_is_caught(rule, engines):
    rules = pdl.parse_rules(rule)
    change = next(filter(None, changes(engines, rules, generated(rules, 30))))
    assert (change.rule, change.message.partition(":")[0]) == ("Wrong", "changes a result")


@pytest.mark.parametrize(
    "library",
    [
        pytest.param("stablehlo", marks=pytest.mark.jax),
        pytest.param("arith", marks=pytest.mark.mlir),
    ],
)
def test_an_exact_library_raises_no_alarm(library, engines):
    rules = pdl.load_rules(library)
    generator = IrGenerator(rules)
    texts = [generator.generate(7 * number, [number, number + 1]) for number in range(12)]
    found = list(changes(engines, rules, texts))
    assert len(found) >= 6 and not any(found)


@pytest.mark.jax
def test_a_dot_may_round_otherwise(engines):
    rules = pdl.load_rules(ROOT / "patterns" / "examples" / "dot_to_reduce.pdll")
    text = """func.func @main(%x: tensor<2xf16>) -> tensor<f16> {
      %0 = stablehlo.constant dense<100.0> : tensor<2xf16>
      %1 = stablehlo.dot_general %x, %0, contracting_dims = [0] x [0]
        : (tensor<2xf16>, tensor<2xf16>) -> tensor<f16>
      return %1 : tensor<f16>
    }"""
    assert list(changes(engines, rules, [text])) == [None]


@pytest.mark.mlir
def test_new_poison_is_a_change(engines):
    rules = pdl.parse_rules("""Pattern Flagged => replace op<arith.subi>(x: Value, x)
      with op<arith.xori>(op<arith.shli>(x, x).0, op<arith.shli>(x, x).0);""")
    text = "func.func @f(%x: i8) -> i8 { %0 = arith.subi %x, %x : i8 return %0 : i8 }"
    (change,) = changes(engines, rules, [text])
    assert change.message == "changes a result: result 0 was 0, and is now poison"


@pytest.mark.mlir
def test_a_finding_is_shrunk_and_can_be_replayed(tmp_path):
    (tmp_path / "rules.pdll").write_text("""
      Pattern Right => replace op<arith.negf>(op<arith.negf>(x: Value).0) with x;
      Pattern Wrong {
        let sum = op<arith.addf>(x: Value<type<"f32">>, y: Value);
        replace op<arith.subf>(sum.0, y) with x;
      }
    """)
    result = run_pdl("fuzz", "-r", "rules.pdll", "--run", "--examples", "2", cwd=tmp_path)
    finding, _, replay = result.stdout.partition("replay: pdl ")
    assert result.returncode == 1
    assert finding.startswith("rules.pdll:3:7: error[result]: Wrong changes a result: result 0")
    assert "arith.negf" not in finding and "arguments:\n  %arg0 = " in finding
    again = run_pdl(*shlex.split(replay), cwd=tmp_path)
    assert again.returncode == 1 and "Wrong changes a result" in again.stdout
    lenient = run_pdl(*shlex.split(replay), "--rtol", "1e-3", cwd=tmp_path)
    assert lenient.returncode == 0


def test_it_fails_if_it_can_run_nothing():
    rules = pdl.parse_rules("Pattern => replace op<toy.neg>(op<toy.neg>(x: Value).0) with x;")
    report = pdl.fuzz(rules, examples=2, run=True, skip=["invalid"])
    assert not report.ok and report.ran == 0
    assert report.findings[0].message.startswith("no example could be run: ")
