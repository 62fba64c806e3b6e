"""Ops that differ only in their sizes print as they do when each is written by its form."""

import pytest

from interp.support.diagnostics import Source
from interp.text import printer
from interp.text.reader import read_module

BODY = """\
%aN = stablehlo.constant dense<1.5> : tensor<Nx2xf32>
%bN = stablehlo.constant dense<1.5> : tensor<2xNxf32>
%cN = stablehlo.dot_general %aN, %bN, contracting_dims = [1] x [0] \
: (tensor<Nx2xf32>, tensor<2xNxf32>) -> tensor<NxNxf32>
%dN = stablehlo.transpose %aN, dims = [1, 0] : (tensor<Nx2xf32>) -> tensor<2xNxf32>
%eN = stablehlo.negate %aN {note = tensor<3x2xf32>} : tensor<Nx2xf32>
%fN = stablehlo.convert %aN : (tensor<Nx2xf32>) -> tensor<?x2xf16>
%gN = stablehlo.tuple %aN : tuple<tensor<Nx2xf32>>
"""


def printed(head, sizes):
    text = head + "".join(BODY.replace("N", str(size)) for size in sizes)
    return printer.print_module(read_module(Source("in", text)), "custom")


@pytest.mark.parametrize("head", ["", "#ones = dense<1.5> : tensor<4x2xf32>\n"])
@pytest.mark.parametrize("sizes", [(3, 4, 2, 1, 500), (2, 500, 3, 4)])
def test_the_text_is_that_of_the_forms(head, sizes, monkeypatch):
    fast = printed(head, sizes)
    monkeypatch.setattr("interp.text.sizeless.sizeless", lambda op: None)
    assert fast == printed(head, sizes)


def test_only_the_first_is_written(monkeypatch):
    names = []
    plain = printer.Printer._written_line

    def written_line(self, op, form):
        names.append(op.name)
        return plain(self, op, form)

    monkeypatch.setattr(printer.Printer, "_written_line", written_line)
    printed("", (3, 4, 5))
    assert names.count("stablehlo.constant") == names.count("stablehlo.dot_general") == 1
