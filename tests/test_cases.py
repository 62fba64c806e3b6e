"""Each folder of tests/cases: rules and flags, an input, and the right IR or error."""

import pytest

from interp.support.diagnostics import Source
from interp.text.reader import read_module
from pdl.cli import main
from tests.support import CASES, mlir_opt

ALL = sorted(case.name for case in CASES.iterdir())
SUCCEEDING = [name for name in ALL if (CASES / name / "expected.mlir").exists()]


def rewrite(case, capsys):
    flags = [word for rules in sorted(case.glob("rules.*")) for word in ("-r", str(rules))]
    flags += [word for file in case.glob("args.txt") for word in file.read_text().split()]
    return main(["rewrite", *flags, str(case / "input.mlir")]), *capsys.readouterr()


def structure(text):
    """The IR without its names and spellings."""
    ops = read_module(Source("in", text)).ops()
    number = {op: index for index, op in enumerate(ops)}

    def block(one):
        return number.get(one.region.op), one.region.blocks.index(one)

    return [
        (
            op.signature,
            block(op.block),
            [(number.get(v.op), block(v.block), v.index, v.type) for v in op.operands],
            [block(successor) for successor in op.successors],
        )
        for op in ops
    ]


@pytest.mark.parametrize("name", ALL)
def test_case(name, capsys):
    case = CASES / name
    status, out, err = rewrite(case, capsys)
    if name in SUCCEEDING:
        assert (status, err) == (0, "")
        assert structure(out) == structure((case / "expected.mlir").read_text())
    else:
        assert (status, out) == (1, "")
        assert err.startswith(str(case))
        assert (case / "expected-error.txt").read_text().strip() in err


@pytest.mark.mlir
def test_mlir_reads_each_result_as_the_expected_ir(capsys):
    ours = [rewrite(CASES / name, capsys)[1] for name in SUCCEEDING]
    expected = [(CASES / name / "expected.mlir").read_text() for name in SUCCEEDING]
    printed = [mlir_opt("// -----\n".join(t), "--split-input-file") for t in (ours, expected)]
    assert printed[0] == printed[1]
