"""Each fault that fuzzing found in the project, as a plain example."""

import pytest

import pdl
from interp.bytecode import pdlc
from interp.bytecode.program import Match
from pdl.loading.ruleset import contents_of


@pytest.mark.parametrize("count", [1 << 32, 1 << 70])
def test_a_huge_count_of_matched_ops_in_bytecode_is_refused(tmp_path, count):
    (program,) = contents_of(pdl.parse_rules("Pattern => erase op<toy.a>;")).programs
    code = [
        one._replace(data=Match(0, count)) if one.opcode == "record_match" else one
        for one in program.matcher.code
    ]
    damaged = program._replace(matcher=program.matcher._replace(code=tuple(code)))
    (tmp_path / "rules.pdlc").write_bytes(pdlc.dumps(damaged))
    with pytest.raises(pdl.PdlError, match=r"rules.pdlc:1:1: error: this bytecode is damaged"):
        pdl.load_rules(tmp_path / "rules.pdlc")


def test_invalid_ir_is_not_blamed_on_a_rule_that_only_replaced_an_operand():
    rules = pdl.parse_rules("""
        Pattern Wrong => replace op<arith.muli>(x: Value, y: Value) with op<arith.mulf>(x, y);
        Pattern Innocent => replace op<toy.old>() with op<toy.new>();
    """)
    text = '%0 = "toy.old"() : () -> i32\n%1 = arith.muli %0, %0 : i32\n'
    with pytest.raises(pdl.PdlError, match=r"<input>:2:1: .*'arith.mulf'.*\(in rule Wrong\)"):
        pdl.rewrite(text, rules)


def test_a_branch_to_an_entry_block_is_refused():
    text = '"toy.loop"() ({\n^entry:\n  "toy.br"()[^entry] : () -> ()\n}) : () -> ()\n'
    with pytest.raises(pdl.PdlError, match=r"<input>:3:\d+: error: .*entry block"):
        pdl.rewrite(text)


@pytest.mark.parametrize("before", ["", "  %0 = arith.constant 0 : i32\n"])
def test_erasing_an_unknown_op_that_ends_a_function_is_refused(before):
    text = f'func.func @f() {{\n{before}  "toy.end"() : () -> ()\n}}\n'
    with pytest.raises(pdl.PdlError, match=r"<input>:\d:3: .*no terminator \(in rule Drop\)"):
        pdl.rewrite(text, pdl.parse_rules("Pattern Drop => erase op<toy.end>;"))


@pytest.mark.parametrize(
    "op",
    [
        "scf.if %c -> (i32) {\n} else {\n  scf.yield %x : i32\n}",
        "scf.for %i = %x to %x step %x iter_args(%y = %x) -> (i32) : i32 {\n}",
    ],
)
def test_a_yield_that_is_left_out_cannot_stand_for_results(op):
    text = f'%c, %x = "toy.source"() : () -> (i1, i32)\n%0 = {op}\n'
    with pytest.raises(pdl.PdlError, match=r"<input>:3:1: error: 'scf.yield' gives \(\), but"):
        pdl.rewrite(text)
