"""The families of opcodes, which mypy checks, agree with the table of their forms."""

from typing import get_args

from interp.bytecode.program import OPCODES, SWITCHES, Opcode


def test_every_opcode_has_a_form():
    assert set(get_args(Opcode)) == set(OPCODES)


def test_only_switches_have_cases():
    assert {opcode for opcode, form in OPCODES.items() if form.targets < 0} == SWITCHES
    listed = {opcode for opcode, form in OPCODES.items() if str(form.data).endswith("...")}
    assert listed == SWITCHES
