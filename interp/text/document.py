"""One input, read by ourselves if we can and else through the user's MLIR, and its way back."""

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from interp.ir.core import Module
from interp.support.diagnostics import Diagnostic, PdlError, Place, Source, error, note, read_bytes
from interp.support.spliced import Spliced
from interp.tables.registry import Dialects
from interp.text.parser import UnknownSyntaxError
from interp.text.printer import print_lazily, print_module
from interp.text.reader import read_module

if TYPE_CHECKING:
    from interp.text.outside import Tool
else:
    Tool = object  # for the field of `Document`; quoting it there would slow start-up

BINARY_MAGIC = b"ML\xefR"

_MAPPED_ABOVE = 1 << 20


class Binary(NamedTuple):
    """A file in MLIR's binary format."""

    name: str
    data: bytes


def decode_input(name: str, data: bytes) -> Source | Binary:
    return Binary(name, data) if data.startswith(BINARY_MAGIC) else Source.decode(name, data)


def read_input(path: str) -> Source | Binary:
    # A large text is decoded straight from the file, as getting memory for a copy takes time.
    with suppress(OSError, ValueError):
        if os.path.getsize(path) > _MAPPED_ABOVE:
            import mmap

            with (
                open(path, "rb") as file,
                mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
            ):
                return Source(path, str(data, "utf-8"))  # which binary input is not
    return decode_input(path, read_bytes(path))


class Document(NamedTuple):
    """`tool` is the outside tool that read it, if it took one, and `tools` are all at hand."""

    module: Module
    given: Source | Binary
    tool: Tool | None = None
    tools: tuple[Tool, ...] = ()

    @staticmethod
    def read(
        given: Source | Binary,
        dialects: Dialects,
        opt_tool: str | None = None,
        timeout: float | None = None,
    ) -> "Document":
        def through_tool(unreadable: Diagnostic) -> "Document":
            from interp.text.outside import binary_to_generic, find_tools, to_generic

            tools = find_tools(opt_tool, timeout)
            convert = binary_to_generic if isinstance(given, Binary) else to_generic
            tool, generic = convert(_for_tool(given), _flags(given), tools, unreadable)
            source = Source.decode(f"{given.name} (as {tool.name} prints it)", generic)
            return Document(read_module(source, dialects), given, tool, tuple(tools))

        if isinstance(given, Binary):
            message = "this file is in MLIR's binary format, which only MLIR can read"
            return through_tool(Diagnostic(message, Place(given.name, 1, 1)))
        try:
            return Document(read_module(given, dialects), given)
        except UnknownSyntaxError as problem:
            unreadable = problem.diagnostics[0]
        except PdlError as problem:
            # The user's MLIR may know better: it may be of another version, and it can tell that
            # two spellings of a dialect's type are one type.
            first = problem.diagnostics[0]
            if opt_tool not in (None, "none") or re.search(r"[!#][\w.]++<", first.message):
                with suppress(PdlError):
                    return through_tool(first)
            from interp.text.newer_syntax import newer_op_note

            if opt_tool in (None, "none") and (hint := newer_op_note(first, given, dialects)):
                raise PdlError(first._replace(notes=(*first.notes, hint))) from None
            raise
        return through_tool(unreadable)

    def notes(self) -> tuple[Diagnostic, ...]:
        if self.tool is None:
            return ()
        lost = "value names and comments are lost"
        return (note(f"{self.given.name} was read through {self.tool.name}; {lost}"),)

    def print(self, style: str, changed: bool) -> str | Spliced:
        if self.tool is None or style == "generic":
            return print_lazily(self.module, style)
        if style == "keep" and not changed and isinstance(self.given, Source):
            return self.given.text
        return self._converted(*_flags(self.given)).decode(errors="replace")

    def binary(self) -> bytes:
        """The module of a binary input, in a form that the input's producer can read."""
        from interp.text.outside import ToolError, to_binary

        assert isinstance(self.given, Binary)
        try:
            return to_binary(print_module(self.module).encode(), self.given.data, self.tools)
        except ToolError as problem:
            hint = note("-o with another file's name gives the rewritten IR as text")
            message = f"cannot write the file back in MLIR's binary format: {problem}"
            raise error(message, Place(self.given.name, 1, 1), None, [hint]) from None

    def _converted(self, *flags: str) -> bytes:
        from interp.text.outside import ToolError

        assert self.tool is not None
        try:
            return self.tool.convert(print_module(self.module).encode(), *flags)
        except ToolError as problem:
            hint = note("--print=generic gives the rewritten IR without the tool")
            place = Place(self.given.name, 1, 1)
            raise error(f"cannot print the rewritten IR: {problem}", place, None, [hint]) from None


def _for_tool(given: Source | Binary) -> bytes:
    if isinstance(given, Binary):
        return given.data
    padding = "\n" * (given.first_line - 1)  # so that the tool counts the file's lines
    return (padding + given.text.removeprefix("\ufeff")).encode()


def _flags(given: Source | Binary) -> list[str]:
    """Locations are kept where the input may have had any."""
    may_have_locations = isinstance(given, Binary) or " loc(" in given.text
    return ["--mlir-print-debuginfo"] if may_have_locations else []
