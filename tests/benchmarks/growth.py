"""Shapes of input that invite quadratic time. Usage: python -m tests.benchmarks.growth [SIZE]

Each function takes a size, with which its text grows linearly. The tests count the work that they
take; this prints the CPU time at one size and at ten times that.
"""

import sys
import time
from typing import NamedTuple

import pdl

ALL = ("dce", "cse", "dedup")
_MATRIX = "tensor<2x3xf32>"


class Shape(NamedTuple):
    text: str
    library: str = ""
    rules: str = ""
    cleanups: tuple[str, ...] = ()

    def rule_set(self):
        return pdl.load_rules(self.library) if self.library else pdl.parse_rules(self.rules)

    def rewrite(self, rule_set):
        return pdl.rewrite(self.text, rule_set, **dict.fromkeys(self.cleanups, True))


def _function(arguments, body, results="", name="@main"):
    lines = "".join(f"  {line}\n" for line in body)
    return f"func.func {name}({arguments}) -> ({results}) {{\n{lines}}}\n"


def _each(template, n):
    return ", ".join(template.format(i) for i in range(n))


def _row(size):
    return f"tensor<{size}xf32>"


def _use(value, type_):
    return f'"toy.use"({value}) : ({type_}) -> ()'


def slice_chain(n):
    """`x = x[1:]` in a loop, with each slice used."""
    body = []
    for i in range(n):
        size = n + 1 - i
        body += [
            f"%x{i + 1} = stablehlo.slice %x{i} [1:{size}] : ({_row(size)}) -> {_row(size - 1)}",
            _use(f"%x{i + 1}", _row(size - 1)),
        ]
    return Shape(
        _function(f"%x0: {_row(n + 1)}", [*body, "return"]), library="stablehlo", cleanups=("dce",)
    )


def growing_concatenate(n):
    """A buffer is appended to, and its first elements are read after each step."""
    body = []
    for i in range(n):
        old, new = _row(4 * i + 4), _row(4 * i + 8)
        types = f"({old}, {_row(4)}) -> {new}"
        body += [
            f"%x{i + 1} = stablehlo.concatenate %x{i}, %x0, dim = 0 : {types}",
            f"%s{i} = stablehlo.slice %x{i + 1} [0:2] : ({new}) -> {_row(2)}",
            _use(f"%s{i}", _row(2)),
        ]
    return Shape(
        _function(f"%x0: {_row(4)}", [*body, "return"]), library="stablehlo", cleanups=("dce",)
    )


def rules_and_cse_take_turns(n):
    """max(v * b, w * b) folds only after --cse, which makes the next pair equal."""
    body = ["%w0 = arith.muli %a, %a : i32", "%v0 = arith.muli %a, %a : i32"]
    for i in range(n):
        body += [
            f"%p{i} = arith.muli %v{i}, %b : i32",
            f"%w{i + 1} = arith.muli %w{i}, %b : i32",
            f"%v{i + 1} = arith.maxsi %p{i}, %w{i + 1} : i32",
        ]
    body.append(f"return %v{n} : i32")
    return Shape(_function("%a: i32, %b: i32", body, "i32"), library="arith", cleanups=("cse",))


def concatenate_of_rewritten_parts(n):
    """A stack of n arrays: each part becomes a new op, and the concatenate is matched again."""
    part, whole = "tensor<1x4xf32>", f"tensor<{n}x4xf32>"
    body = [
        f"%p{i} = stablehlo.broadcast_in_dim %a{i}, dims = [1] : ({_row(4)}) -> {part}"
        for i in range(n)
    ]
    types = f"({_each(part, n)}) -> {whole}"
    body += [f"%c = stablehlo.concatenate {_each('%p{}', n)}, dim = 0 : {types}"]
    body += [f"return %c : {whole}"]
    return Shape(_function(_each("%a{}: " + _row(4), n), body, whole), library="stablehlo")


def slices_of_one_concatenate(n):
    whole = _row(4 * n)
    types = f"({_each(_row(4), n)}) -> {whole}"
    body = [f"%c = stablehlo.concatenate {_each('%a{}', n)}, dim = 0 : {types}"]
    for i in range(n):
        body += [
            f"%s{i} = stablehlo.slice %c [{4 * i}:{4 * i + 2}] : ({whole}) -> {_row(2)}",
            _use(f"%s{i}", _row(2)),
        ]
    return Shape(_function(_each("%a{}: " + _row(4), n), [*body, "return"]), library="stablehlo")


def one_op_with_many_results(n):
    """A single rewrite, of an op whose results are all returned."""
    rules = "Pattern Rename => replace op<toy.old> -> (t: TypeRange) with op<toy.new> -> (t);"
    types = _each("i32", n)
    body = [f'%x:{n} = "toy.old"() : () -> ({types})', f"return {_each('%x#{}', n)} : {types}"]
    return Shape(_function("", body, types), rules=rules)


def modules_with_an_outside_reference(n):
    """Each module has its own @helper, and names a @runtime::@helper that is not in the file."""
    helper = _function("", ["return"], name="private @helper")
    main = _function("", ['"toy.call"() {callee = @runtime::@helper} : () -> ()', "return"])
    return Shape(
        "".join(f"module @m{i} {{\n{helper}{main}}}\n" for i in range(n)), cleanups=("dce",)
    )


def alias_of_many_symbols(n):
    """One alias lists n functions, and n ops use it."""
    functions = [_function("", ["return"], name=f"private @f{i}") for i in range(n)]
    body = [f'"toy.call"() {{id = {i}, targets = #all}} : () -> ()' for i in range(n)]
    alias = f"#all = [{_each('@f{}', n)}]\n"
    return Shape(alias + "".join(functions) + _function("", [*body, "return"]), cleanups=("dce",))


def functions_that_share_a_list(n):
    """Each of n equal functions uses one alias, which lists them all."""
    body = ['"toy.call"() {targets = #all} : () -> ()', "return"]
    functions = [_function("", body, name=f"private @f{i}") for i in range(n)]
    text = f"#all = [{_each('@f{}', n)}]\n" + "".join(functions) + _function("", body)
    return Shape(text, cleanups=("inline", *ALL))


def missing_symbols_with_known_names(n):
    """Each reference leads nowhere, and may mean a function of its own or any module's @helper."""
    modules = []
    for i in range(n):
        call = f'"toy.call"() {{callee = @runtime::@helper::@f{i}}} : () -> ()'
        helper = _function("", ["return"], name="private @helper")
        modules.append(f"module {{\n{helper}{_function('', [call, 'return'], name=f'@f{i}')}}}\n")
    return Shape("".join(modules), cleanups=("inline", *ALL))


def list_of_removed_functions(n):
    """A rule erases n functions, which n ops name by one alias."""
    rules = "Pattern Drop => erase op<func.func> {drop};"
    functions = "".join(f"func.func private @f{i}() attributes {{drop}}\n" for i in range(n))
    body = [f'"toy.call"() {{id = {i}, targets = #all}} : () -> ()' for i in range(n)]
    alias = f"#all = [{_each('@f{}', n)}]\n"
    return Shape(alias + functions + _function("", [*body, "return"]), rules=rules)


def fall_through_cases(n):
    """A ladder of tests whose cases fall through into one another; for the dominator tree."""
    body = ["cf.br ^test0"]
    for i in range(n):
        body += [f"^test{i}:", f"cf.cond_br %c, ^test{i + 1}, ^case{i}"]
    body += [f"^test{n}:", "return"]
    for i in range(n):
        body += [f"^case{i}:", f"cf.br ^case{i + 1}"]
    return Shape(_function("%c: i1", [*body, f"^case{n}:", "return"]), cleanups=("cse",))


def graph_with_uses_inside_regions(n):
    """Two equal chains in a graph region, last link first, each link using the next in a region."""
    lines = ['"toy.graph"() ({', "^bb0(%a: i32):"]
    for i in reversed(range(n)):
        for chain in "xy":
            operand = f"%{chain}{i - 1}" if i else "%a"
            lines += [
                f"%{chain}{i} = scf.execute_region -> i32 {{",
                f"  %t = arith.muli {operand}, %a : i32",
                "  scf.yield %t : i32",
                "}",
            ]
    lines += [f'"toy.out"(%x{n - 1}, %y{n - 1}) : (i32, i32) -> ()', "}) : () -> ()", ""]
    return Shape("\n".join(lines), cleanups=("cse",))


def wide_op(n):
    body = ["%zero = arith.constant 0 : i32"]
    body += [f"%v{i} = arith.addi %a, %zero : i32" for i in range(n)]
    body.append(f"return {_each('%v{}', n)} : {_each('i32', n)}")
    return Shape(_function("%a: i32", body, _each("i32", n)), library="arith")


def chain_with_other_uses(n):
    body = ["%zero = arith.constant 0 : i32"]
    for i in range(n):
        body += [f"%v{i + 1} = arith.addi %v{i}, %zero : i32", _use(f"%v{i + 1}", "i32")]
    return Shape(_function("%v0: i32", [*body, "return"]), library="arith")


def several_roots(n):
    rules = """Pattern SinCos {
      let x: Value;
      let sin = op<toy.sin>(x) -> (t: Type);
      let cos = op<toy.cos>(x);
      rewrite sin with {
        let both = op<toy.sincos>(x) -> (t, t);
        replace sin with both.0;
        erase cos;
      };
    }"""
    body = [f'%{f}{i} = "toy.{f}"(%a) : (f32) -> f32' for i in range(n) for f in ("sin", "cos")]
    return Shape(_function("%a: f32", [*body, "return"]), rules=rules)


def _pairs(n, partner, suited, unsuited):
    """n times a toy.sin of %a and its partner's ops, of which only every other fits the rule."""
    rules = f"""#include "std.pdll"
    Pattern Pair {{
      let x: Value;
      let y: Value;
      let sin = op<toy.sin>(x, y) {{id = id: Attr}};
      {partner}
      rewrite sin with {{
        replace sin with op<toy.sincos>(x, y);
        replace cos with y;
      }};
    }}"""
    body = []
    for i in range(n):
        ops = ['%s# = "toy.sin"(%a, %y#) {id = #}', *(unsuited if i % 2 else suited)]
        body += [f"{op.replace('#', str(i))} : (f32, f32) -> f32" for op in ops]
    body.append(f"return {_each('%s{}', n)} : {_each('f32', n)}")
    arguments = f"%a: f32, {_each('%y{}: f32', n)}"
    return Shape(_function(arguments, body, _each("f32", n)), rules=rules)


_COS = '%c# = "toy.cos"(%a, %y#)'


def users_with_another_operand(n):
    return _pairs(n, "let cos = op<toy.cos>(x, y);", [_COS], ['%c# = "toy.cos"(%a, %a)'])


def users_with_another_attribute(n):
    partner = "let cos = op<toy.cos>(x, _: Value) {id = id};"
    return _pairs(n, partner, [_COS + " {id = #}"], [_COS + " {id = -#}"])


def users_that_fail_a_constraint(n):
    partner = "let cos = op<toy.cos>(x, _: Value); HasOneUse(cos.0);"
    return _pairs(n, partner, [_COS, '%u# = "toy.use"(%c#, %y#)'], [_COS])


def users_with_other_users(n):
    partner = "let cos = op<toy.pow>(op<toy.cos>(x, _: Value), _: Value);"
    suited, unsuited = (f'%u# = "toy.{name}"(%c#, %y#)' for name in ("pow", "use"))
    return _pairs(n, partner, [_COS, suited], [_COS, unsuited])


def sum_of_heads(n):
    """What JAX makes of `total, x = total + x[0], x[1:]` in a loop."""
    scalar, body = "tensor<f32>", []
    for i in range(n):
        size = n + 1 - i
        body += [
            f"%h{i} = stablehlo.slice %x{i} [0:1] : ({_row(size)}) -> {_row(1)}",
            f"%e{i} = stablehlo.reshape %h{i} : ({_row(1)}) -> {scalar}",
            f"%t{i + 1} = stablehlo.add %t{i}, %e{i} : {scalar}",
            f"%x{i + 1} = stablehlo.slice %x{i} [1:{size}] : ({_row(size)}) -> {_row(size - 1)}",
        ]
    body.append(f"return %t{n} : {scalar}")
    text = _function(f"%t0: {scalar}, %x0: {_row(n + 1)}", body, scalar)
    return Shape(text, library="stablehlo", cleanups=ALL)


def transposes_between_activations(n):
    """Each transpose could sink through all that follows it."""
    cube, body = "tensor<2x2x2xf32>", []
    for i in range(n):
        body += [
            f"%t{i} = stablehlo.transpose %x{i}, dims = [1, 2, 0] : ({cube}) -> {cube}",
            f"%x{i + 1} = stablehlo.tanh %t{i} : {cube}",
        ]
    text = _function(f"%x0: {cube}", [*body, f"return %x{n} : {cube}"], cube)
    return Shape(text, library="stablehlo", cleanups=ALL)


def _shuffle(result, operand):
    """A reshape and a transpose, which cannot merge with each other or with the next pair."""
    tall = "tensor<3x2xf32>"
    return [
        f"{result}_ = stablehlo.reshape {operand} : ({_MATRIX}) -> {tall}",
        f"{result} = stablehlo.transpose {result}_, dims = [1, 0] : ({tall}) -> {_MATRIX}",
    ]


def _shuffles(name, n):
    return [line for i in range(n) for line in _shuffle(f"{name}{i + 1}", f"{name}{i}")]


def _activation(result, operand):
    return f"{result} = stablehlo.tanh {operand} : {_MATRIX}"


def _on_matrices(body, result):
    body = [*body, f"return {result} : {_MATRIX}"]
    text = _function(f"%x0: {_MATRIX}, %y0: {_MATRIX}", body, _MATRIX)
    return Shape(text, library="stablehlo", cleanups=ALL)


def shuffles_ahead_of_activations(n):
    """Each activation could move ahead of every reshape and transpose."""
    activations = [_activation(f"%x{i + 1}", f"%x{i}") for i in range(n, 2 * n)]
    return _on_matrices([*_shuffles("%x", n), *activations], f"%x{2 * n}")


def shuffles_between_activations(n):
    """Each reshape and transpose could sink through all that follows it."""
    body = []
    for i in range(n):
        body += [*_shuffle(f"%s{i}", f"%x{i}"), _activation(f"%x{i + 1}", f"%s{i}")]
    return _on_matrices(body, f"%x{n}")


def sum_of_shuffles_ahead_of_activations(n):
    """The sum could let the reshapes and transposes through to the activations one by one."""
    body = [*_shuffles("%x", n), *_shuffles("%y", n)]
    body.append(f"%z0 = stablehlo.add %x{n}, %y{n} : {_MATRIX}")
    body += [_activation(f"%z{i + 1}", f"%z{i}") for i in range(n)]
    return _on_matrices(body, f"%z{n}")


def _square(name, body=(), value="%a"):
    lines = [*body, f"%r = arith.muli {value}, {value} : i32", "return %r : i32"]
    return _function("%a: i32", lines, "i32", name)


def _call(result, callee, operand="%a"):
    return f"{result} = call {callee}({operand}) : (i32) -> i32"


def turns_through_calls(n):
    """As `rules_and_cse_take_turns`, but it is calls that merge, and one op uses every link."""
    body = [_call("%w0", "@square"), _call("%v0", "@square")]
    for i in range(n):
        body += [
            _call(f"%p{i}", "@square", f"%v{i}"),
            _call(f"%w{i + 1}", "@square", f"%w{i}"),
            f"%v{i + 1} = arith.maxsi %p{i}, %w{i + 1} : i32",
        ]
    body += [_use(_each("%v{}", n + 1), _each("i32", n + 1)), "return"]
    text = _function("%a: i32", body) + _square("private @square")
    return Shape(text, library="arith", cleanups=ALL)


def turns_that_add_effects(n):
    """As `turns_through_calls`, but each rewrite also makes an op that may do anything."""
    rules = """Pattern Fold {
      let root = op<arith.maxsi>(x: Value, x);
      rewrite root with {
        op<toy.log>(x) -> ();
        replace root with x;
      };
    }"""
    return turns_through_calls(n)._replace(library="", rules=rules)


def rules_and_dedup_take_turns(n):
    """Two functions become equal only after their callees have merged, and then their calls."""
    functions = [_square("private @f0"), _square("private @g0")]
    for i in range(n):
        calls = _call("%p", f"@f{i}"), _call("%q", f"@g{i}")
        functions += [
            _square(f"private @f{i + 1}", [*calls, "%m = arith.maxsi %p, %q : i32"], "%m"),
            _square(f"private @g{i + 1}", calls[1:], "%q"),
        ]
    functions.append(_square("@main", [_call("%p", f"@f{n}")], "%p"))
    return Shape("".join(functions), library="arith", cleanups=ALL)


SHAPES = [
    slice_chain,
    growing_concatenate,
    rules_and_cse_take_turns,
    concatenate_of_rewritten_parts,
    slices_of_one_concatenate,
    one_op_with_many_results,
    modules_with_an_outside_reference,
    alias_of_many_symbols,
    functions_that_share_a_list,
    missing_symbols_with_known_names,
    list_of_removed_functions,
    fall_through_cases,
    graph_with_uses_inside_regions,
    wide_op,
    chain_with_other_uses,
    several_roots,
    users_with_another_operand,
    users_with_another_attribute,
    users_that_fail_a_constraint,
    users_with_other_users,
    sum_of_heads,
    transposes_between_activations,
    shuffles_ahead_of_activations,
    shuffles_between_activations,
    sum_of_shuffles_ahead_of_activations,
    turns_through_calls,
    turns_that_add_effects,
    rules_and_dedup_take_turns,
]


def _seconds(shape, rule_set):
    began = time.process_time()
    shape.rewrite(rule_set)
    return time.process_time() - began


def main(size):
    print(f"| Shape | n = {size:,} | n = {10 * size:,} | Time grows |\n|---|---|---|---|")
    for make in SHAPES:
        rule_set = make(3).rule_set()
        _, small, large = (_seconds(make(n), rule_set) for n in (3, size, 10 * size))
        print(f"| {make.__name__} | {small:.2f} s | {large:.2f} s | {large / small:.1f}x |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 500)
