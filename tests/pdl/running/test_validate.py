"""`--validate`: what passes, which step is named, and when it refuses to say."""

import sys

import pytest

import pdl
from tests.support import MODELS, ROOT, run, run_pdl

DROP_TANH = "Pattern DropTanh => replace op<stablehlo.tanh>(x: Value) with x;"
DROP_ABS = "Pattern DropAbs => replace op<math.absi>(x: Value) with x;"
HALVE = """Pattern Halve {
  let two = op<arith.constant> {value = attr<"2 : i32">};
  let root = op<arith.divsi>(x: Value, two.0) -> (t: Type);
  replace root with op<arith.shrsi>(x, op<arith.constant> {value = attr<"1 : i32">} -> (t).0);
}"""


def function(type_, *ops, name="main"):
    """Each op is a line without its result and its type; `%` stands for the one before."""
    lines = [f"  %{at + 1} = {op.replace('%', f'%{at}')} : {type_}\n" for at, op in enumerate(ops)]
    end = f"  return %{len(ops)} : {type_}\n}}\n"
    return f"func.func @{name}(%0: {type_}) -> {type_} {{\n{''.join(lines)}{end}"


def failure(text, rules, **options):
    with pytest.raises(pdl.PdlError) as caught:
        pdl.rewrite(text, pdl.parse_rules(rules), validate=True, **options)
    return caught.value.diagnostics[0]


@pytest.mark.jax
def test_a_library_passes_on_a_model():
    result = pdl.rewrite_file(MODELS / "sloppy.mlir", "stablehlo", dce=True, validate=True)
    assert result.text == pdl.rewrite_file(MODELS / "sloppy.mlir", "stablehlo", dce=True).text
    assert "@main gives the same results on" in result.notes[0].message


@pytest.mark.jax
def test_the_wrong_step_is_found_among_many_in_a_later_phase():
    text = function("tensor<4xf32>", "stablehlo.tanh %", *["stablehlo.negate %"] * 20, name="f")
    twice = "Pattern => replace op<stablehlo.negate>(op<stablehlo.negate>(x: Value).0) with x;"
    fault = failure(text, twice, then=pdl.parse_rules(DROP_TANH), dce=True)
    assert (fault.rule, fault.place.line) == ("DropTanh", 2)
    assert fault.message.startswith("this rewrite changes what @f computes: result 0 at [")


@pytest.mark.jax
def test_the_real_verifier_checks_the_output():
    rule = "Pattern Bad => replace op<stablehlo.tanh>(x: Value) with op<stablehlo.cholesky>(x);"
    fault = failure(function("tensor<4xf32>", "stablehlo.tanh %"), rule)
    assert (fault.rule, fault.place.line) == ("Bad", 2)
    assert fault.message.startswith("this rewrite leaves IR that MLIR refuses: ")


@pytest.mark.jax
def test_jax_stays_out_of_the_callers_process():
    text = function("tensor<4xcomplex<f32>>", "stablehlo.tanh %")
    script = f"""import sys, pdl
try:
    pdl.rewrite({text!r}, pdl.parse_rules({DROP_TANH!r}), validate=True)
except pdl.PdlError as problem:
    print(problem.diagnostics[0].rule, {{"jax", "jaxlib", "numpy"}} & set(sys.modules))"""
    assert run(sys.executable, "-c", script, PYTHONPATH=str(ROOT)).stdout == "DropTanh set()\n"


@pytest.mark.jax
def test_a_tool_has_a_time_limit():
    fault = failure(function("tensor<4xf32>", "stablehlo.tanh %"), DROP_TANH, opt_timeout=0.01)
    assert fault.message == "cannot validate: jaxlib gave no answer in 0.01 s"


@pytest.mark.mlir
def test_one_wrong_file_keeps_all_from_being_written(tmp_path):
    (tmp_path / "rules.pdll").write_text(DROP_ABS)
    texts = {
        "harmless.mlir": function("i32", "math.ctpop %", "math.absi %"),
        "wrong.mlir": function("i32", "math.absi %"),
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    flags = "rewrite", "-r", "rules.pdll", "--validate", "--in-place", "-j", "2"
    result = run_pdl(*flags, *texts, cwd=tmp_path)
    assert result.returncode == 1
    assert result.stderr.startswith("wrong.mlir:2:3: error: this rewrite changes what @main")
    assert {name: (tmp_path / name).read_text() for name in texts} == texts
    assert run_pdl(*flags, "harmless.mlir", cwd=tmp_path).returncode == 0
    assert "absi" not in (tmp_path / "harmless.mlir").read_text()


def in_a_loop(body):
    return f"""func.func @main(%x: i32, %y: i32, %out: memref<2xi32>) {{
      %zero = arith.constant 0 : index
      %one = arith.constant 1 : index
      %end = arith.constant 2 : index
      scf.for %at = %zero to %end step %one {{
        %r = func.call @body(%x, %y) : (i32, i32) -> i32
        memref.store %r, %out[%at] : memref<2xi32>
      }}
      return
    }}
    func.func private @body(%x: i32, %y: i32) -> i32 {{
      {body}
      return %r : i32
    }}"""


@pytest.mark.mlir
def test_a_change_in_a_callee_shows_in_a_memref():
    fault = failure(in_a_loop("%2 = arith.constant 2 : i32 %r = arith.divsi %x, %2 : i32"), HALVE)
    assert (fault.rule, fault.place.line) == ("Halve", 12)
    assert "memref argument 0 at [0] was" in fault.message


@pytest.mark.mlir
def test_poison_and_undefined_behaviour_may_become_anything():
    rules = """Pattern Cancel {
      let product = op<arith.muli>(x: Value, y: Value);
      replace op<arith.divui>(product.0, y) with x;
    }"""
    text = in_a_loop("%p = arith.muli %x, %y overflow<nuw> : i32 %r = arith.divui %p, %y : i32")
    assert pdl.rewrite(text, pdl.parse_rules(rules), validate=True).changed
    assert failure(text.replace("overflow<nuw>", ""), rules).rule == "Cancel"


@pytest.mark.mlir
def test_the_tolerance_may_be_set():
    rules = "Pattern DropRound => replace op<math.round>(x: Value) with x;"
    text = function("tensor<3xf32>", "math.round %")
    assert failure(text, rules, atol=0.1).rule == "DropRound"
    assert pdl.rewrite(text, pdl.parse_rules(rules), validate=True, atol=0.5).changed


@pytest.mark.mlir
def test_a_subnormal_bf16_is_not_flushed_to_zero():
    """The number passes through memory, so only the run can tell what it is."""
    text = """func.func @main(%cell: memref<bf16>) -> bf16 {
      %tiny = arith.constant 0x0001 : bf16
      memref.store %tiny, %cell[] : memref<bf16>
      %scaled = func.call @scaled(%cell) : (memref<bf16>) -> bf16
      return %scaled : bf16
    }
    func.func private @scaled(%cell: memref<bf16>) -> bf16 {
      %zero = arith.constant 0.0 : bf16
      %huge = arith.constant 0x7F00 : bf16
      %loaded = memref.load %cell[] : memref<bf16>
      %sum = arith.addf %loaded, %zero : bf16
      %scaled = arith.mulf %sum, %huge : bf16
      return %scaled : bf16
    }"""
    rules = pdl.parse_rules("Pattern => replace op<arith.addf>(x: Value, _: Value) with x;")
    assert pdl.rewrite(text, rules, validate=True, atol=0).changed


@pytest.mark.mlir
def test_a_clean_up_is_named(monkeypatch):
    from interp.passes import cse
    from interp.rewrite.rewriter import Rewriter

    def wrong_merge(module):
        found = [op for op in module.ops() if op.name == "math.absi"]
        for op in found:
            Rewriter(module).replace(op, op.operands)
        return {"changes": len(found)}

    monkeypatch.setattr(cse, "eliminate_common_subexpressions", wrong_merge)
    fault = failure(function("i32", "math.absi %"), HALVE, cse=True)
    assert fault.message.startswith("--cse changes what @main computes")


@pytest.mark.mlir
@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (function("tensor<?xf32>", "math.sin %"), "no value of the type tensor<?xf32> can be"),
        (
            function("f32", "arith.subf %, %", "arith.divf %, %", "math.sin %"),
            "@main gives nothing but NaN",
        ),
        ("func.func @f(%x: f32) { %0 = math.sin %x : f32 return }", "@f has no results"),
        ('%0 = "toy.a"() : () -> f32 %1 = math.sin %0 : f32', "MLIR refuses the input"),
        (f"module {{ module {{ {function('f32', 'math.sin %')} }} }}", "ops changed outside"),
    ],
)
def test_it_says_when_it_cannot_tell(text, reason):
    fault = failure(text, "Pattern => replace op<math.sin>(x: Value) with x;")
    assert fault.message.startswith(f"cannot validate: {reason}")
    assert fault.place.line == 1


def test_a_missing_tool_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    fault = failure(function("i32", "math.absi %"), DROP_ABS)
    assert fault.message.endswith("needs MLIR's mlir-runner on the PATH")


def test_a_tolerance_needs_the_flag():
    assert "need --validate" in run_pdl("rewrite", "--rtol", "1", "-").stderr
    with pytest.raises(ValueError, match="rtol needs validate=True"):
        pdl.rewrite("", rtol=1)
    with pytest.raises(ValueError, match="atol must be a finite number"):
        pdl.rewrite("", validate=True, atol=float("nan"))


@pytest.mark.mlir
def test_inputs_that_read_out_of_bounds_are_left_out():
    text = """func.func @f(%t: tensor<2xi32>, %at: index) -> i32 {
      %0 = tensor.extract %t[%at] : tensor<2xi32>
      %1 = math.ctpop %0 : i32
      %2 = math.absi %1 : i32
      return %2 : i32
    }"""
    (note,) = pdl.rewrite(text, pdl.parse_rules(DROP_ABS), validate=True).notes
    assert 0 < int(note.message.split()[6]) < 32
