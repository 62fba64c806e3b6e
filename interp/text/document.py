"""One input, read by ourselves if we can and else through the user's MLIR, and its way back."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from interp.diagnostics import Diagnostic, Place, Source, error, note, read_bytes
from interp.dialects.registry import Dialects
from interp.ir.core import Module
from interp.text.parser import UnknownSyntaxError
from interp.text.printer import print_module
from interp.text.reader import read_module

if TYPE_CHECKING:
    from interp.text.outside import Tool

BINARY_MAGIC = b"ML\xefR"


class Binary(NamedTuple):
    """A file in MLIR's binary format."""

    name: str
    data: bytes


def decode_input(name: str, data: bytes) -> Source | Binary:
    return Binary(name, data) if data.startswith(BINARY_MAGIC) else Source.decode(name, data)


def read_input(path: str) -> Source | Binary:
    return decode_input(path, read_bytes(path))


class Document(NamedTuple):
    """`tool` is the outside tool that read it, if it took one."""

    module: Module
    given: Source | Binary
    tool: Tool | None = None

    @staticmethod
    def read(
        given: Source | Binary,
        dialects: Dialects,
        opt_tool: str | None = None,
        timeout: float | None = None,
    ) -> Document:
        if isinstance(given, Binary):
            message = "this file is in MLIR's binary format, which only MLIR can read"
            data, unreadable = given.data, Diagnostic(message, Place(given.name, 1, 1))
        else:
            try:
                return Document(read_module(given, dialects), given)
            except UnknownSyntaxError as problem:
                padding = "\n" * (given.first_line - 1)  # so that the tool counts the file's lines
                data = (padding + given.text.removeprefix("\ufeff")).encode()
                unreadable = problem.diagnostics[0]
        from interp.text.outside import find_tools, to_generic

        tool, generic = to_generic(data, _flags(given), find_tools(opt_tool, timeout), unreadable)
        source = Source.decode(f"{given.name} (as {tool.name} prints it)", generic)
        return Document(read_module(source, dialects), given, tool)

    def notes(self) -> tuple[Diagnostic, ...]:
        if self.tool is None:
            return ()
        lost = "value names and comments are lost"
        return (note(f"{self.given.name} was read through {self.tool.name}; {lost}"),)

    def print(self, style: str, changed: bool) -> str:
        if self.tool is None or style == "generic":
            return print_module(self.module, style)
        if style == "keep" and not changed and isinstance(self.given, Source):
            return self.given.text
        return self._converted(*_flags(self.given)).decode(errors="replace")

    def binary(self) -> bytes:
        """The module in MLIR's binary format; only for one that a tool read."""
        return self._converted("--emit-bytecode")

    def _converted(self, *flags: str) -> bytes:
        from interp.text.outside import ToolError

        assert self.tool is not None
        try:
            return self.tool.convert(print_module(self.module).encode(), *flags)
        except ToolError as problem:
            hint = note("--print=generic gives the rewritten IR without the tool")
            place = Place(self.given.name, 1, 1)
            raise error(f"cannot print the rewritten IR: {problem}", place, None, [hint]) from None


def _flags(given: Source | Binary) -> list[str]:
    """Locations are kept where the input may have had any."""
    return ["--mlir-print-debuginfo"] * (isinstance(given, Binary) or " loc(" in given.text)
