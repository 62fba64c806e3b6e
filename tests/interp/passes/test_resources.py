"""`--dce` and `reduce` drop the resource blobs that no op uses."""

from itertools import combinations

import pytest

import pdl
from tests.support import mlir_opt

BLOBS = {"a": "0x01000000AA", "b.1": "0x01000000BB", '"c c"': "0x01000000CC"}
SUBSETS = [used for count in range(4) for used in combinations(BLOBS, count)]


def use(name):
    return f'"toy.use"() {{w = dense_resource<{name}> : tensor<1xi8>}} : () -> ()\n'


def section(names):
    entries = ",\n".join(f'      {name}: "{BLOBS[name]}"' for name in names)
    whole = f"{{-#\n  dialect_resources: {{\n    builtin: {{\n{entries}\n    }}\n  }}\n#-}}\n"
    return whole if names else ""


@pytest.mark.parametrize("used", SUBSETS)
def test_only_the_lines_of_unused_blobs_go(used):
    ops = "".join(map(use, used))
    result = pdl.rewrite(ops + section(BLOBS), dce=True)
    assert result.text == ops + section(used)
    assert result.stats.cleanups["dce"].get("resources removed", 0) == len(BLOBS) - len(used)


@pytest.mark.mlir
@pytest.mark.parametrize("style", ["keep", "generic"])
def test_mlir_reads_what_is_left(style):
    for used in SUBSETS[1::2]:
        text = "".join(map(use, used)) + section(BLOBS).replace("\n", " ")
        result = pdl.rewrite(text, dce=True, style=style).text
        assert [name for name, blob in BLOBS.items() if blob in result] == list(used)
        assert mlir_opt(result) == mlir_opt(text)


@pytest.mark.parametrize(
    "user",
    [
        '"toy.use"() {w = [{x = #w}]} : () -> ()',
        '"toy.use"() {w = #toy.wrap<#w>} : () -> ()',
        '"toy.use"() <{w = #toy.handle<a>}> : () -> ()',
        '"toy.use"() : () -> tensor<1xi8, #w>',
        '"toy.use"() ({ ^bb0(%x: !toy.t<dense_resource<"a"> : tensor<1xi8>>): }) : () -> ()',
        '"toy.use"() : () -> () loc(fused<#w>["x"])',
    ],
)
def test_a_blob_stays_however_it_is_named(user):
    head = f"#w = dense_resource<a> : tensor<1xi8>\n{user}\n"
    assert pdl.rewrite(head + section(BLOBS), dce=True).text == head + section(["a"])


def test_a_dead_op_takes_its_blob_along_and_other_resources_stay():
    dead = "%0 = arith.constant dense_resource<a> : tensor<1xi8>\n"
    others = 'toy: {a: "0x01"}}, external_resources: {builtin: {a: true}} #-}'
    text = f'{dead}{{-# dialect_resources: {{builtin: {{a: "0x01000000AA"}}, {others}'
    assert pdl.rewrite(text, dce=True).text == f"{{-# dialect_resources: {{{others}"


def test_reduce_drops_blobs_even_if_dead_code_must_stay():
    dead = "%0 = arith.constant dense_resource<a> : tensor<1xi8>\n"
    result = pdl.reduce(dead + use("b.1") + section(BLOBS), lambda text: dead in text)
    assert result.text == dead + section(["a"])
