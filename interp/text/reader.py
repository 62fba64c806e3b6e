"""Reading a file of IR. Each reader adds one fast path to the one before it:

FileParser       the full parser, and the plain counterpart of all the others
PhraseParser     the usual spellings of phrases, such as a list of arguments
LineReader       lines that differ from an earlier one only in their values
SizeReader       ... and in the sizes of their tensors
AttributeReader  ... or in attributes that vary from op to op
RegionReader     generic ops with a small region that differ only in their values
FunctionReader   functions whose header differs from an earlier one only in the name
"""

from collections.abc import Mapping

from interp.ir.core import Module, Registry
from interp.ir.interning import before_reading
from interp.support.diagnostics import Source
from interp.support.limits import headroom
from interp.tables.registry import Dialects
from interp.text.file_parser import FileParser
from interp.text.forms import Form

SMALL = 1 << 14
"""Characters. On a shorter text, no fast path saves as much as it takes to load."""

LARGE = 1 << 15
"""Characters. On a shorter text, the last four readers save less than it takes to load them."""


def read_module(
    source: Source,
    dialects: Registry | None = None,
    forms: Mapping[str, Form] | None = None,
    fast: bool = True,
) -> Module:
    """Read and check a file. `forms` adds custom forms; `fast` changes nothing but the time."""
    before_reading(len(source.text))
    parser = FileParser
    if fast and len(source.text) > LARGE:
        from interp.text.functions import FunctionReader

        parser = FunctionReader
    elif fast and len(source.text) > SMALL:
        from interp.text.lines import LineReader

        parser = LineReader
    with headroom:
        return parser(source, dialects or Dialects(), forms).module()
