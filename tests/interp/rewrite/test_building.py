"""Rules and natives that build, copy and move regions, and make functions."""

import pytest

import pdl
from pdl.natives import rewrite
from tests.support import jax_generic, mlir_opt

INPUT = """\
func.func @f(%x: i32, %c: i1, %n: index, %m: memref<i32>) -> i32 {
  %read = memref.load %m[] : memref<i32>
  %twice = arith.addi %x, %x : i32
  %0 = "toy.a"(%twice, %c, %n, %read) <{p = 1}> ({
  ^bb0(%item: i32):
    %product = arith.muli %item, %x : i32
    "toy.end"(%product) : (i32) -> ()
  }) {k} : (i32, i1, index, i32) -> i32
  return %0 : i32
}
"""


def rules(steps, natives=(), declarations=""):
    text = f"""#include "build.pdll"
{declarations}
Pattern Build {{
  let root = op<toy.a>(x: Value, c: Value, n: Value<index: Type>, read: Value) {{k}} -> (t: Type);
  rewrite root with {{ {steps} }};
}}"""
    return pdl.parse_rules(text, natives=natives)


def built(steps, text=INPUT, **options):
    return pdl.rewrite(text, rules(steps), **options).text


LOOP = """
  let loop = op<scf.for>(n, n, n, x) -> (t);
  let sum = ValueAt(AddBody(loop, (index, t)), attr<"1">);
    let choice = op<scf.if>(c) -> (t);
    AddBody(choice, ());
    Yield(choice, op<arith.addi>(sum, x));
    AddBody(choice, ());
    Yield(choice, (sum));
  Yield(loop, choice);
  replace root with loop;"""
FUNCTION = """
  let square = AddFunction(attr<"\\"f\\"">, (t), (t));
  let side = ValueAt(AddBody(square.op, (t)), attr<"0">);
  Yield(square.op, op<arith.muli>(side, side));
  replace root with op<func.call>(x) {callee = square.symbol};"""
# A rewrite, and the ops that it leaves in the place of `toy.a`.
REWRITES = {
    "nested": (LOOP, """
  %0 = scf.for %v0 = %n to %n step %n iter_args(%v1 = %twice) -> (i32) {
    %v2 = scf.if %c -> (i32) {
      %v3 = arith.addi %v1, %twice : i32
      scf.yield %v3 : i32
    } else {
      scf.yield %v1 : i32
    }
    scf.yield %v2 : i32
  }"""),
    "no else": ("let if = op<scf.if>(c) -> (); AddBody(if, ()); Yield(if, ()); "
                "replace root with x;", None),
    "while": ("""let loop = op<scf.while>(x) -> (t);
      let before = AddBody(loop, (t)); Yield(loop, (c, before));
      Yield(loop, AddBody(loop, (t))); replace root with loop;""", None),
    "take": ("let new = op<toy.b>(x) -> (t); TakeBody(root, new); replace root with new;", """
  %0 = "toy.b"(%twice) ({
  ^bb0(%item: i32):
    %product = arith.muli %item, %x : i32
    "toy.end"(%product) : (i32) -> ()
  }) : (i32) -> i32"""),
    "clone": ("replace root with CloneWith(root, (read), (t));", """
  %0 = "toy.a"(%read) <{p = 1 : i64}> ({
  ^bb0(%item: i32):
    %product = arith.muli %item, %x : i32
    "toy.end"(%product) : (i32) -> ()
  }) {k} : (i32) -> i32"""),
    "inline twice": ("replace root with InlineBody(root, InlineBody(root, (x)));", """
  %v0 = arith.muli %twice, %x : i32
  %0 = arith.muli %v0, %x : i32"""),
    "function": (FUNCTION, """
  %0 = call @f_1(%twice) : (i32) -> i32"""),
}  # fmt: skip


@pytest.mark.parametrize("name", [name for name, (_, ops) in REWRITES.items() if ops])
def test_what_is_built(name):
    steps, ops = REWRITES[name]
    assert f"%twice = arith.addi %x, %x : i32{ops}\n  return %0 : i32\n" in built(steps)


@pytest.mark.mlir
@pytest.mark.parametrize("name", REWRITES)
def test_mlir_accepts_every_style(name):
    styles = ("keep", "generic", "custom")
    keep, *others = [mlir_opt(built(REWRITES[name][0], style=style)) for style in styles]
    assert others == [keep, keep]


@pytest.mark.parametrize("style", ["keep", "generic", "custom"])
@pytest.mark.parametrize(
    "steps",
    [
        "replace root with CloneWith(holder, (), (t));",
        "let new = op<toy.c> -> (t); TakeBody(holder, new); replace holder with x;"
        "replace root with new;",
        "replace root with op<toy.c> -> (t); CloneWith(holder, (), (t));",
    ],
)
def test_the_names_in_a_body_give_way(steps, style):
    text = """%0 = "toy.b"() ({
      %1 = "toy.x"() : () -> i32  %2 = "toy.y"(%1) : (i32) -> i32
    }) {k} : () -> i32
    %1 = "toy.z"() : () -> i32
    %2 = "toy.a"(%0, %1) : (i32, i32) -> i32
    "toy.use"(%1, %2) : (i32, i32) -> ()"""
    moving = pdl.parse_rules(f"""#include "build.pdll"
      Pattern {{ let holder = op<toy.b>; let root = op<toy.a>(holder.0, x: Value) -> (t: Type);
        rewrite root with {{ {steps} }}; }}""")
    result = pdl.rewrite(text, moving, style=style).text
    assert not pdl.rewrite(result, opt_tool="none").changed


NEW = "let new = op<toy.b>(x) -> (t);"
IF = "let new = op<scf.if>(c) -> (t);"
SLIPS = [
    (f"{IF} replace root with new;", "'scf.if' takes 2 regions, but has 0; give it a body"),
    (f"{IF} AddBody(new, ()); Yield(new, (x)); replace root with new;", "needs an 'else' body"),
    (f"{NEW} AddBody(new, ());", "the body of the new 'toy.b' is never ended"),
    (f"{NEW} AddBody(new, ()); Yield(new, ());", "not known which op ends a body of 'toy.b'"),
    (f"{NEW} EndBody(new);", "'toy.b' has no open body to end"),
    (f"{NEW} AddBody(new, ()); AddBody(new, ());", "before giving it another"),
    (f"{NEW} AddBody(new, ()); replace root with x; EndBody(new);", "before erasing 'toy.a'"),
    (f"{NEW} let in = AddBody(new, (t)); EndBody(new); replace root with in;", "not yet defined"),
    (f"{NEW} AddBody(new, ()); CloneWith(new, (), ());", "holds a body that is not yet ended"),
    (f'{NEW} ValueAt(AddBody(new, (t)), attr<"1">);', "has 1 value, so none has the number 1"),
    ("AddBody(root, ());", "only a new op can be given a body"),
    (f"{NEW} TakeBody(root, new);", "was taken, so it must be replaced or erased"),
    (f"{NEW} TakeBody(new, new);", "'toy.b' has no body to take"),
    ("replace root with InlineBody(root, (c));", "takes (i32), not (i1)"),
    ('InlineRegion(root, attr<"1">, ());', "has 1 region, so none has the number 1"),
    ("replace root with x; CloneWith(root, (), ());", "'toy.a' was already erased"),
    (LOOP.replace("Yield(loop, choice)", "Yield(loop, (c))"), "'scf.yield' gives (i1), but"),
    (LOOP.replace("(index, t)", "(t, t)"), "must take (index, i32), not (i32, i32)"),
    (FUNCTION.replace("(side, side)", "(side, x)"), "not yet defined"),
    ('Outline(root, attr<"\\"g\\"">, (x, c, n, read));', "uses %x, which is not an input"),
    (
        'Outline(root, attr<"\\"g\\"">, (x, c, n));',
        "a copy of 'memref.load' would have its effects",
    ),
    ('Outline(root, attr<"\\"g\\"">, root);', "cannot be an input of its outline"),
    (FUNCTION.replace("op<func.call>(x)", "op<func.call>(c)"), "(i1) -> i32, but @f_1 has (i32)"),
    ('AddFunction(attr<"\\"\\"">, (), ());', "the name of a function cannot be empty"),
]


@pytest.mark.parametrize(("steps", "message"), SLIPS)
def test_a_slip_names_the_rule(steps, message):
    with pytest.raises(pdl.PdlError) as caught:
        built(steps)
    (diagnostic,) = caught.value.diagnostics
    assert message in diagnostic.message
    assert diagnostic.rule == "Build"
    assert diagnostic.place.line in ((2,) if "load" in message else (1, 4, 9))


def test_rules_see_the_ops_in_new_bodies():
    extra = "Pattern => replace op<arith.muli>(a: Value, b: Value) with op<arith.shli>(a, b);"
    for name in ("take", "clone", "inline twice", "function"):
        text = pdl.rewrite(INPUT, rules(REWRITES[name][0], declarations=extra)).text
        assert "arith.shli" in text and "arith.muli" not in text


def test_endless_nesting_is_stopped():
    wrapping = pdl.parse_rules("""#include "build.pdll"
      Pattern Wrap with recursion { let root = op<toy.a>(); rewrite root with {
        let new = op<toy.b>; AddBody(new, ()); op<toy.a>; EndBody(new); erase root; }; }""")
    with pytest.raises(pdl.PdlError, match="nest more than 1000 deep"):
        pdl.rewrite('"toy.a"() : () -> ()', wrapping)


def test_a_native_can_do_the_same():
    @rewrite
    def Lower(rewriter, root):
        x, condition = root.operands[:2]
        function = rewriter.add_function("g", [x.type], [x.type])
        rewriter.end_body(function, rewriter.add_body(function, [x.type]))
        choice = rewriter.create("scf.if", [condition], types=[x.type])
        for yielded in (lambda: rewriter.inline_body(root, [x]), lambda: [x]):
            rewriter.add_body(choice)
            rewriter.end_body(choice, yielded())
        rewriter.outline(x.op, "g", x.op.operands[:1])
        holder = rewriter.create("toy.b", rewriter.clone(choice).results, types=[x.type])
        rewriter.take_body(root, holder)
        rewriter.replace(root, holder.results)

    text = pdl.rewrite(INPUT, rules("Lower(root);", [Lower], "Rewrite Lower(op: Op);")).text
    assert [text.count(part) for part in ("@g(", "@g_1(", "scf.if", "arith.muli")] == [1, 1, 2, 3]
    assert not pdl.rewrite(text).changed


@pytest.mark.mlir
@pytest.mark.parametrize("types", ["f32 f32 f32", "bf16 i8 f32", "i8 i64 i32", "i1 i1 i1"])
def test_a_matmul_gets_the_body_that_mlir_gives_it(types):
    a, b, c = [f"tensor<2x2x{element}>" for element in types.split()]
    function = f"func.func @f(%a: {a}, %b: {b}, %c: {c}) -> {c} {{ %0 = OP return %0 : {c} }}"
    lowering = pdl.parse_rules("""Pattern {
      let root = op<toy.a>(a: Value, b: Value, c: Value);
      replace root with op<linalg.matmul>((a, b), (c)); }""")
    ours = function.replace("OP", f'"toy.a"(%a, %b, %c) : ({a}, {b}, {c}) -> {c}')
    theirs = function.replace("OP", f"linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}")
    ours = pdl.rewrite(ours, lowering, style="generic").text
    spelled_out = "--linalg-generalize-named-ops"
    assert mlir_opt(ours, spelled_out) == mlir_opt(theirs, spelled_out)


COMPOSITE = pdl.parse_rules("""#include "build.pdll"
Pattern Shifted {
  let root = op<stablehlo.add>(op<stablehlo.tanh>(x: Value), op<stablehlo.constant>);
  replace root with op<stablehlo.composite>(x)
    {name = attr<"\\"my.f\\"">, decomposition = Outline(root, attr<"\\"main\\"">, (x))};
}""")
MODEL = """\
func.func @main(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %0 = stablehlo.tanh %x : tensor<f32>
  %1 = stablehlo.add %0, %one : tensor<f32>
  %2 = stablehlo.tanh %1 : tensor<f32>
  %3 = stablehlo.add %2, %one : tensor<f32>
  return %3, %0 : tensor<f32>, tensor<f32>
}
"""


def test_outlining_copies_and_is_done_once():
    options = {"inline": True, "dce": True, "cse": True}
    text = pdl.rewrite(MODEL, COMPOSITE, **options).text
    assert text.count("composite") == 2
    assert "@main_1(" in text and "@main_2(" in text and "%0 = stablehlo.tanh %x" in text
    assert not pdl.rewrite(text, COMPOSITE, **options).changed
    unmarked = text.replace(" attributes {pdl.outlined}", "")
    assert not pdl.rewrite(unmarked, COMPOSITE, **options).changed
    assert "rules leave the body" in str(pdl.explain(text, COMPOSITE))


def test_other_rules_keep_out_of_outlined_functions_only():
    text = pdl.rewrite(MODEL, COMPOSITE, dce=True).text
    sine = pdl.parse_rules("Pattern => replace op<stablehlo.tanh>(x: Value) with op<t.sin>(x);")
    assert pdl.rewrite(text, sine).text.count("t.sin") == 1
    assert pdl.rewrite(text.replace("pdl.outlined", "t.k"), sine).text.count("t.sin") == 3


@pytest.mark.jax
@pytest.mark.parametrize("style", ["keep", "generic", "custom"])
def test_jaxlib_accepts_a_composite(style):
    assert "my.f" in jax_generic(pdl.rewrite(MODEL, COMPOSITE, style=style).text)


def test_a_trace_shows_the_new_function():
    steps = []
    pdl.rewrite(MODEL, COMPOSITE, trace=steps.append)
    added = [line.split()[:4] for line in str(steps[0]).splitlines() if line.startswith("+")]
    assert [words[1] if words[2] != "=" else words[3] for words in added] == [
        "func.func", "stablehlo.tanh", "stablehlo.constant", "stablehlo.add", "return",
        "stablehlo.composite",
    ]  # fmt: skip


def test_a_reducer_of_the_wrong_type_is_refused():
    lowering = pdl.parse_rules("""#include "build.pdll"
      Pattern Sum { let root = op<toy.sum>(x: Value, zero: Value) -> (t: Type); rewrite root with {
        let sum = op<stablehlo.reduce>(x, zero) {dimensions = attr<"array<i64: 0>">} -> (t);
        Yield(sum, (ValueAt(AddBody(sum, (t)), attr<"0">)));
        replace root with sum; }; }""")
    text = """func.func @f(%x: tensor<2xf32>, %z: tensor<f32>) {
      %0 = "toy.sum"(%x, %z) : (tensor<2xf32>, tensor<f32>) -> tensor<f32> return }"""
    with pytest.raises(pdl.PdlError, match=r"2:7: .* must take \(tensor<f32>, tensor<f32>\), not"):
        pdl.rewrite(text, lowering)


def test_a_second_symbol_of_one_name_is_refused():
    copying = pdl.parse_rules("""#include "build.pdll"
      Pattern Twin { let root = op<toy.a>; rewrite root with {
        op<func.func> {sym_name = attr<"\\"f\\"">, function_type = attr<"() -> ()">,
                       sym_visibility = attr<"\\"private\\"">};
        erase root; }; }""")
    with pytest.raises(pdl.PdlError, match=r"2:1: .* two symbols named 'f' \(in rule Twin\)"):
        pdl.rewrite('func.func private @f()\n"toy.a"() : () -> ()', copying)
