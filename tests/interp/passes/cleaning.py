"""Running a clean-up on text, with the checks that hold for all of them."""

from interp.support.diagnostics import Source
from interp.support.limits import with_headroom
from interp.text.printer import print_module
from interp.text.reader import read_module


def read(text):
    return read_module(Source("input.mlir", text))


@with_headroom
def clean(cleanup, text, **options):
    """The new text and the counts. The result must read back, and leave nothing more to do."""
    module = read(text)
    counts = cleanup(module, **options)
    result = print_module(module)
    assert (counts["changes"] > 0) == (result != text)
    assert cleanup(module, **options)["changes"] == 0
    assert cleanup(read(result), **options)["changes"] == 0
    return result, counts


def check(cleanup, marked, **options):
    """Lines that start with `-` must go, those with `+` must come, and all others must stay."""

    def side(sign, other):
        lines = [line for line in marked.splitlines(keepends=True) if not line.startswith(other)]
        return "".join(" " + line[1:] if line.startswith(sign) else line for line in lines)

    result, counts = clean(cleanup, side("-", "+"), **options)
    assert result == side("+", "-")
    return counts
