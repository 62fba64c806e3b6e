"""Short ways to get rules, IR and matches."""

import pytest

from interp.rewrite.rewriter import Rewriter
from interp.support.diagnostics import PdlError, Source
from interp.text.reader import read_module
from interp.vm.machine import Machine
from pdl.frontends.mlir import read_dialect
from pdl.frontends.pdll import read_pdll


def pdll(text):
    return read_pdll(Source("rules.pdll", text))


def dialect(text):
    return read_dialect(Source("rules.mlir", text))


def ir(text):
    return read_module(Source("input.mlir", text))


def refusal(function, *args):
    """The first error's line and column, its message, and its rule."""
    with pytest.raises(PdlError) as caught:
        function(*args)
    first = caught.value.diagnostics[0]
    return f"{first.place.line}:{first.place.column}", first.message, first.rule


class _PlainNatives:
    """Serves the VM from the mapping that the reference matcher takes."""

    def __init__(self, natives):
        self.natives = natives

    def reads(self, name):
        return None

    def for_instruction(self, _, instruction):
        return self.natives[instruction.data.name]


def recorded(program, module, natives=None):
    """For each op, the matches that the VM records."""
    machine = Machine(program, Rewriter(module), _PlainNatives(natives))
    return [machine.matches(op) or [] for op in module.ops()]
