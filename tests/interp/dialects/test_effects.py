"""What the clean-ups may do to the ops of the dialects below StableHLO."""

from pathlib import Path

import pytest

import pdl
from interp.passes.cse import eliminate_common_subexpressions
from tests.interp.passes.cleaning import check
from tests.support import mlir_opt

T, M, V, S = "tensor<4xf32>", "memref<4xf32>", "vector<4xf32>", "!shape.shape"
ARGUMENTS = f"%t: {T}, %m: {M}, %v: {V}, %k: vector<4xi1>, %x: f32, %i: index, %s: {S}, %c: i1"
LOAD, STORE = f"affine.load %m[0] : {M}", f"affine.store %x, %m[0] : {M}"


def mapped(body):
    return f"linalg.map outs(%t : {T}) (%e: f32) {{ {body} linalg.yield %x : f32 }}"


def loop(body):
    return f"affine.for %j = 0 to 4 iter_args(%a = %x) -> f32 {{ {body} affine.yield %a : f32 }}"


PURE = [
    (f"linalg.exp ins(%t : {T}) outs(%t : {T}) -> {T}", T),
    (f"linalg.softmax dimension(0) ins(%t : {T}) outs(%t : {T}) -> {T}", T),
    (mapped(""), T),
    (loop(""), "f32"),
    ("affine.apply affine_map<(i) -> (i + 1)>(%i)", "index"),
    (f"vector.transfer_write %v, %t[%i] : {V}, {T}", T),
    (f"tosa.maximum %t, %t : ({T}, {T}) -> {T}", T),
    (f"bufferization.to_buffer %t read_only : {T} to {M}", M),
    ("complex.create %x, %x : complex<f32>", "complex<f32>"),
    (f"shape.rank %s : {S} -> !shape.size", "!shape.size"),
]
READ_OR_ALLOCATE = [
    (LOAD, "f32"),
    (mapped(f"%l = {LOAD}"), T),
    (loop(f"%l = {LOAD}"), "f32"),
    (f"vector.transfer_read %m[%i], %x : {M}, {V}", V),
    (f"vector.mask %k {{ vector.transfer_read %m[%i], %x : {M}, {V} }} : vector<4xi1> -> {V}", V),
    (f"bufferization.alloc_tensor() : {T}", T),
    (f"bufferization.clone %m : {M} to {M}", M),
    (f"bufferization.to_buffer %t : {T} to {M}", M),
    (f"bufferization.to_tensor %m : {M} to {T}", T),
]
OTHERS = [
    (mapped(STORE), T),
    (loop(STORE), "f32"),
    (f"bufferization.dealloc (%m : {M}) if (%c) retain (%m : {M})", "i1"),
    ('shape.cstr_require %c, "must hold"', "!shape.witness"),
    (f"tosa.variable_read @state : {T}", T),
]
STATEMENTS = [
    STORE,
    f"linalg.fill ins(%x : f32) outs(%m : {M})",
    f"linalg.map {{ math.exp }} ins(%m : {M}) outs(%m : {M})",
    f"linalg.softmax dimension(0) ins(%m : {M}) outs(%m : {M})",
    f"affine.parallel (%j) = (0) to (4) {{ {STORE} }}",
    f"affine.if affine_set<(i) : (i == 0)>(%i) {{ }} else {{ {STORE} }}",
    f"affine.prefetch %m[0], read, locality<0>, data : {M}",
    f"affine.dma_wait %m[0], %i : {M}",
    f"vector.mask %k {{ vector.transfer_write %v, %m[%i] : {V}, {M} }} : vector<4xi1>",
    f"bufferization.materialize_in_destination %t in writable %m : ({T}, {M}) -> ()",
    f"bufferization.dealloc_tensor %t : {T}",
    f"tosa.variable_write @state, %t : {T}",
]


def cleaned(body, **cleanups):
    text = f"func.func @f({ARGUMENTS}) {{\n{body}\nreturn\n}}"
    return pdl.rewrite(text, opt_tool="none", **cleanups).text


@pytest.mark.parametrize(("op", "type_"), PURE + READ_OR_ALLOCATE + OTHERS)
def test_only_pure_ops_merge_and_only_harmless_ones_go(op, type_):
    twice = f'%0 = {op}\n%1 = {op}\n"toy.use"(%0, %1) : ({type_}, {type_}) -> ()'
    assert ("%1 =" not in cleaned(twice, cse=True)) == ((op, type_) in PURE)
    assert ("%0 =" in cleaned(f"%0 = {op}", dce=True)) == ((op, type_) in OTHERS)


@pytest.mark.parametrize("op", STATEMENTS)
def test_a_write_stays(op):
    assert cleaned(f"{op}\n{op}", dce=True, cse=True).count(op) == 2


def test_an_index_belongs_to_its_op():
    text = """
 func.func @f(%t: tensor<4xindex>) -> tensor<4xindex> {
   %0 = linalg.map outs(%t : tensor<4xindex>) (%a: index) {
     %outer = linalg.index 0 : index
-    %again = linalg.index 0 : index
     %1 = linalg.map outs(%t : tensor<4xindex>) (%b: index) {
       %inner = linalg.index 0 : index
       linalg.yield %inner : index
     }
     linalg.yield %outer : index
   }
   return %0 : tensor<4xindex>
 }"""
    check(eliminate_common_subexpressions, text)


def test_a_masked_op_is_not_the_same_op_outside():
    reduction = f"vector.reduction <add>, %v : {V} into f32"
    body = f"%0 = {reduction}\n%1 = vector.mask %k {{ {reduction} }} : vector<4xi1> -> f32"
    assert cleaned(body, cse=True).count(reduction) == 2


@pytest.mark.mlir
def test_merging_a_dimension_with_a_symbol_leaves_an_affine_subscript():
    constants = "%a = arith.constant 2 : index\n%b = arith.constant 2 : index"
    text = cleaned(f"{constants}\naffine.store %x, %m[%a floordiv symbol(%b)] : {M}", cse=True)
    assert "(d0)[s0] -> (d0 floordiv s0)" in mlir_opt(text)


def test_symbols_that_are_named_in_unusual_ways_stay():
    text = f"""tosa.variable @state {{sym_visibility = "private"}} : {T}
    shape.function_library @library {{
      func private @same(%s: {S}) -> {S} {{ return %s : {S} }}
    }} mapping {{toy.op = @same}}"""
    assert pdl.rewrite(text, dce=True, dedup=True, opt_tool="none").text == text


@pytest.mark.mlir
@pytest.mark.parametrize("name", ["affine", "bufferization", "linalg", "shape", "tosa", "vector"])
def test_cleaning_a_sample_leaves_valid_ir(name):
    text = (Path(__file__).parent / "samples" / f"{name}.mlir").read_text()
    kept, generic = (
        pdl.rewrite(text, cse=True, dce=True, dedup=True, style=style, opt_tool="none").text
        for style in ("keep", "generic")
    )
    assert mlir_opt(kept) == mlir_opt(generic)
