"""Every op of the natively read dialects, in the custom form that MLIR prints."""

import re
from functools import cache
from pathlib import Path

import pytest

from interp.support.diagnostics import PdlError, Source
from interp.tables.registry import Dialects, bundled, bundled_names
from interp.text.forms import Forms
from interp.text.parser import UnknownSyntaxError
from interp.text.printer import print_module
from interp.text.reader import read_module
from tests.support import mlir_opt

WHOLE_DIALECTS = sorted({*bundled_names()} - {"builtin", "func", "stablehlo", "chlo", "sdy"})
ONLY_GENERIC = ("tosa.const", "shape.debug_print", "shape.split_at")  # in MLIR too
SAMPLES = {path.stem: path.read_text() for path in Path(__file__).parent.glob("samples/*.mlir")}
each_sample = pytest.mark.parametrize("name", sorted(SAMPLES))


def read(text):
    return read_module(Source("in.mlir", text))


def signatures(module):
    return [op.signature for op in module.ops()]


@cache
def sampled_names():
    """Of the ops that the samples write in their custom form, if they have one."""
    names = set()
    for text in SAMPLES.values():
        generic = set(re.findall(r'"([\w.]+)"\(', text)) - set(ONLY_GENERIC)
        names |= {op.name for op in read(text).ops()} - generic
    return names


def in_function(body, arguments="%i: index, %n: i32, %x: f32, %c: i1, %m: memref<4xf32>"):
    return f"func.func @f({arguments}) {{\n{body}\nreturn\n}}\n"


@pytest.mark.parametrize("dialect", WHOLE_DIALECTS)
def test_every_op_has_a_form_and_a_sample(dialect):
    names, forms = bundled(dialect).names(), Forms(Dialects())
    assert [name for name in names if forms.find(name) is None and name not in ONLY_GENERIC] == []
    assert [name for name in names if name not in sampled_names()] == []


@each_sample
def test_the_generic_form_prints_back_as_the_sample(name):
    generic = print_module(read(SAMPLES[name]), "generic")
    assert print_module(read(generic), "custom") == re.sub(r"(?m)^//.*\n", "", SAMPLES[name])


@pytest.mark.mlir
@each_sample
def test_a_sample_reads_as_it_does_in_mlir(name):
    module, expected = read(SAMPLES[name]), mlir_opt(SAMPLES[name])
    assert mlir_opt(print_module(module, "generic")) == expected
    # MLIR would add a missing default as it reads, so compare what rules see as well.
    assert signatures(module) == signatures(read(expected))


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("arith.addi %n, %n overflow<none> : i32", "arith.addi %n, %n : i32"),
        ("arith.addi %n,%n overflow < nuw,nsw >:i32", "arith.addi %n, %n overflow<nsw, nuw> : i32"),
        (
            "arith.addi %n, %n {overflowFlags = #arith<overflow<nuw>>} : i32",
            "arith.addi %n, %n overflow<nuw> : i32",
        ),
        (
            "arith.negf %x fastmath<afn,reassoc,nnan,ninf,nsz,arcp,contract> : f32",
            "arith.negf %x fastmath<fast> : f32",
        ),
        ('arith.cmpi "eq", %n, %n : i32', "arith.cmpi eq, %n, %n : i32"),
        ("arith.select %c, %n, %n : i1, i32", "arith.select %c, %n, %n : i32"),
        ("ub.poison <#ub.poison> : i32", "ub.poison : i32"),
        (
            "affine.load %m[symbol(%i)+%i + 1] : memref<4xf32>",
            "affine.load %m[symbol(%i) * 2 + 1] : memref<4xf32>",
        ),
        ("scf.if %c { scf.yield }", "scf.if %c {\n  }"),
        ("scf.forall (%j) = (0) to (4) step (1) {}", "scf.forall (%j) in (4) {\n  }"),
        (
            "memref.transpose %m (a) -> (a) : memref<4xf32> to memref<4xf32>",
            "memref.transpose %m (d0) -> (d0) : memref<4xf32> to memref<4xf32>",
        ),
    ],
)
def test_other_spellings_are_the_same_op(written, printed):
    module = read(in_function(written))
    assert signatures(module) == signatures(read(in_function(printed)))
    assert f"{printed}\n" in print_module(module, "custom")


@pytest.mark.parametrize(
    "op",
    [
        '%0 = "arith.cmpi"(%n, %n) <{predicate = 0 : i64, newer = 1 : i64}> : (i32, i32) -> i1',
        '%0 = "arith.andi"(%t, %t) : (tensor<4xi8>, tensor<4xi8>) -> tensor<?xi8>',
        '"memref.dma_start"(%m, %i, %m, %i, %i, %m, %i) {note} : (memref<4xf32>, index, '
        "memref<4xf32>, index, index, memref<4xf32>, index) -> ()",
    ],
)
def test_an_op_that_its_form_cannot_hold_stays_generic(op):
    module = read(in_function(op, "%i: index, %n: i32, %m: memref<4xf32>, %t: tensor<4xi8>"))
    printed = print_module(module, "custom")
    assert op.partition("(")[0] in printed
    assert signatures(read(printed)) == signatures(module)


@pytest.mark.parametrize(
    ("op", "column", "message"),
    [
        ("arith.cmpi less, %n, %n : i32", 12, "expected one of eq, ne, slt"),
        ("arith.addi %n, %n overflow<nsw, wrap> : i32", 28, "found 'wrap'"),
        ("arith.addi %n %n : i32", 15, "expected ',', found '%n'"),
        ("arith.addi %n, %x : i32", 16, "'%x' is used as i32, but its type is f32"),
        ("arith.select %c, %n : i32", 14, "takes 3 operands, but has 2"),
        ("arith.constant {value = 1} 2", 1, "duplicate attribute 'value'"),
        ("arith.constant unit", 1, "the type of 'result' does not follow"),
        ("tensor.from_elements %x : tensor<2xf32>", 22, "1 operand but 2 operand types"),
        ("tensor.from_elements %x : tensor<?xf32>", 1, "the type of 'elements' does not follow"),
        ("memref.subview %m[99999999999999999999]", 19, "does not fit an index"),
        ("memref.prefetch %m[%i], peek", 25, "expected 'read' or 'write'"),
        ("memref.transpose %m (a) -> (b)", 21, "'b'"),
        ("scf.for %j = %i to %i step %i iter_args(%a = %x) -> () {}", 46, "1 operand but 0"),
        ("scf.forall (%j, %k) in (4) {}", 24, "one entry for each induction variable"),
        ("scf.parallel (%j) = () to (%i) step (%i) {}", 21, "one value for each induction"),
        ('vector.print str "a" str "b"', 22, "only once"),
        ("affine.load %m[%i * %i] : memref<4xf32>", 19, "this '*' is not affine"),
        ("affine.load %m[%n] : memref<4xf32>", 16, "'%n' is used as index"),
        ("affine.apply affine_map<(a) -> (a)>()[%i]", 36, "takes 1 dimension and 0 symbols"),
        ("affine.for %j = affine_map<() -> (0, 1)>() to 4 {}", 17, "several results needs 'max'"),
        ("affine.parallel (%j) = (0, 0) to (4) {}", 24, "one bound for each induction variable"),
        ('affine.parallel () = () to () reduce ("sum") {}', 39, "found 'sum'"),
        ('linalg.generic {iterator_types = ["window"]} {}', 16, 'be "parallel" or "reduction"'),
        ("linalg.copy ins(%m : memref<4xf32>)", 1, "which takes 1 input and one output"),
        ("linalg.map { arith.addf } outs(%m : memref<4xf32>)", 14, "takes 2 operands"),
        ("vector.transfer_read %m[%i], %x : f32", 35, "a vector type after a memref"),
        ("tosa.clamp %x {nan_mode = DROP} : (f32) -> f32", 27, "found 'DROP'"),
    ],
)
def test_a_mistake_is_placed(op, column, message):
    with pytest.raises(PdlError) as caught:
        read(in_function(op))
    (found,) = caught.value.diagnostics
    assert message in found.message
    assert (found.place.line, found.place.column) == (2, column)


def test_an_op_without_a_form_is_left_to_mlir():
    with pytest.raises(UnknownSyntaxError, match=r"custom form of 'gpu\.barrier'"):
        read(in_function("gpu.barrier"))


@pytest.mark.parametrize("name", ["cf", "memref", "scf", "tensor", "affine", "linalg"])
def test_a_missing_token_is_never_a_crash(name):
    text, refused = SAMPLES[name], 0
    tokens = list(re.finditer(r"[%^@]?[\w.]+|\S", text))[::5]
    for token in tokens:
        try:
            print_module(read(text[: token.start()] + text[token.end() :]), "custom")
        except PdlError as problem:
            refused += problem.diagnostics[0].place is not None
    assert refused > len(tokens) * 0.8
