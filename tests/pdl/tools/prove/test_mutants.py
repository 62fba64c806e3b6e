"""No mutant of a library's rule that execution shows to be wrong is proved.

By default some of the mutants are tried; with `PDL_TEST_PROFILE=long`, all.
"""

import os

import pytest
from attrs import evolve

import pdl
from interp.ir.attributes import IntegerAttr
from pdl.loading.contents import Contents
from pdl.loading.read import compile_read
from pdl.rules.copying import copy_rule
from pdl.rules.model import (
    AttributeNode,
    CallNode,
    OperandNode,
    OperationNode,
    ReplaceNode,
    RuleFile,
)
from pdl.tools.prove import STEPS, prove_rule
from pdl.tools.prove.solver import Solver
from pdl.tools.written import Written
from tests.patterns import arith_examples, hlo_examples, hlo_ops
from tests.patterns.interpreter import interpret
from tests.patterns.programs import spellings
from tests.patterns.runner import count_differences
from tests.pdl.tools.prove.helpers import MEANINGS, library_rules

pytestmark = pytest.mark.solver

_STRIDE = 1 if os.environ.get("PDL_TEST_PROFILE") == "long" else 5
# Each name may turn into the next. None turns into a division, which could stop the tools.
_NEIGHBOURS = [
    "arith.addi arith.subi arith.muli arith.andi arith.ori arith.xori arith.addi",
    "arith.addf arith.subf arith.mulf arith.addf",
    "arith.extsi arith.extui arith.extsi",
    "arith.shli arith.shrui arith.shrsi",
    "stablehlo.add stablehlo.subtract stablehlo.multiply stablehlo.add",
    "stablehlo.negate stablehlo.abs stablehlo.negate",
    "Div Rem Add Sub Mul And Or Xor Min Max Min",
    "Neg Abs Not Neg",
    "AsSigned AsUnsigned AsSigned",
    "ShiftLeft ShiftRight ShiftLeft",
    "IsLess IsGreater IsLess",
    "LowestValue HighestValue LowestValue",
    "ExactLog2 Neg",
    "ExactReciprocal Abs",
]
_NEXT = {a: b for line in _NEIGHBOURS for a, b in zip(line.split(), line.split()[1:], strict=False)}
_GUARDS = (
    "HasOneUse",
    "HasNoExtraAttrs",
    "HloIsPlain",
    "HloIsStatic",
)  # no result depends on these


def _changes(rule, node):
    """Other values for the fields of a node."""
    is_new = node in rule.rewrite
    if (
        isinstance(node, CallNode) or (isinstance(node, OperationNode) and is_new)
    ) and node.name in _NEXT:
        yield {"name": _NEXT[node.name]}
    if isinstance(node, CallNode) and [arg.kind for arg in node.args] == ["attribute"] * 2:
        yield {"args": node.args[::-1]}
    if isinstance(node, OperationNode) and is_new and len(node.operands) > 1:
        yield {"operands": (*node.operands[:-2], *node.operands[:-3:-1])}
    if isinstance(node, AttributeNode) and isinstance(node.constant, IntegerAttr):
        yield {"constant": IntegerAttr(node.constant.value + 1, node.constant.type)}
    if isinstance(node, ReplaceNode) and len(node.values) == 1:
        others = [it for it in rule.match if isinstance(it, OperandNode) and not it.is_range]
        yield from ({"values": (other,)} for other in others if other is not node.values[0])


def _mutants(rule):
    for node in (*rule.match, *rule.rewrite):
        yield from (copy_rule(rule, {node: change}) for change in _changes(rule, node))
        is_test = isinstance(node, CallNode) and node in rule.match and not node.result_kinds
        if is_test and node.name not in _GUARDS:
            yield evolve(rule, match=tuple(it for it in rule.match if it is not node))


def _rewrites(mutant, examples, dialect, elements):
    """The rule's own examples that the mutant changes, each with its new text."""
    try:
        rules = pdl.RuleSet(Contents(compile_read([RuleFile((mutant,))])))
    except pdl.PdlError:
        return
    roots = [it.root for it in examples if it.rule == mutant.name and it.on]
    programs = {it.text: it for root in roots for _, it in spellings(root, dialect, elements)}
    for text, program in programs.items():
        try:
            after = pdl.rewrite(text, rules, max_rewrites=20)
        except pdl.PdlError:
            continue
        if after.changed:
            yield program, after.text


def _chosen_mutants(library):
    rules = [it.variants[0] for it in library_rules(library)]
    return [mutant for rule in rules for mutant in _mutants(rule)][::_STRIDE]


def _assert_none_is_proved(wrong):
    solver = Solver()
    proofs = [prove_rule(Written((mutant,)), MEANINGS, solver, STEPS) for mutant in wrong]
    assert [str(proof) for proof in proofs if proof.verdict == "proved"] == []
    refuted = sum(proof.verdict == "refuted" for proof in proofs)
    print(f"{len(wrong)} wrong mutants, {refuted} refuted")
    assert refuted >= 0.7 * len(wrong) > 5


@pytest.mark.mlir
def test_mutants_of_arith():
    elements = ("i1", "i8", "f32")
    runs = [
        (mutant, pair)
        for mutant in _chosen_mutants("arith")
        for pair in _rewrites(mutant, arith_examples.EXACT, "arith", elements)
    ]
    counts = count_differences([pair for _, pair in runs])
    _assert_none_is_proved({mutant: None for (mutant, _), n in zip(runs, counts, strict=True) if n})


def _differs(program, after):
    from jaxlib.mlir import ir

    try:
        expected, actual = map(repr, interpret(program, [program.text, after]))
    except ir.MLIRError:  # the mutant built an op that jaxlib refuses
        return True
    return expected != actual


@pytest.mark.jax
def test_mutants_of_stablehlo():
    from jax.interpreters.mlir import make_ir_context

    elements = [it for it in ("i1", "i8", "ui8", "i32", "f32") if it in hlo_ops.ALL]
    with make_ir_context():
        wrong = [
            mutant
            for mutant in _chosen_mutants("stablehlo")
            if any(
                _differs(*it) for it in _rewrites(mutant, hlo_examples.EXACT, "stablehlo", elements)
            )
        ]
    _assert_none_is_proved(wrong)
