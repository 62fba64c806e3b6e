"""One input, read by ourselves if we can and else through the user's MLIR, and its way back."""

import os
import re
from collections.abc import Callable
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
    was_vhlo: bool = False  # and the module is its StableHLO
    warnings: tuple[Diagnostic, ...] = ()

    @staticmethod
    def read(
        given: Source | Binary,
        dialects: Dialects,
        opt_tool: str | None = None,
        timeout: float | None = None,
        is_wanted: Callable[[str], bool] = lambda dialect: False,
    ) -> "Document":
        """VHLO is read as StableHLO, or else warned of, unless that dialect `is_wanted`."""
        may_be_vhlo = (
            b"vhlo\0" in given.data if isinstance(given, Binary) else "vhlo." in given.text
        )
        if not may_be_vhlo or is_wanted("vhlo"):
            return Document._read_as_it_is(given, dialects, opt_tool, timeout)
        from interp.text.artifacts import artifact_version, to_stablehlo, vhlo_warning
        from interp.text.outside import find_jaxlib

        is_artifact = isinstance(given, Binary) and artifact_version(given.data) is not None
        if not (is_artifact and opt_tool in (None, "jaxlib")):
            document = Document._read_as_it_is(given, dialects, opt_tool, timeout)
            warning = vhlo_warning(document.module)
            if warning is None:
                return document
            if opt_tool != "jaxlib":
                return document._replace(warnings=(warning,))
        place = Place(given.name, 1, 1)
        tool, generic = to_stablehlo(_for_tool(given), _flags(given), find_jaxlib(timeout), place)
        module = _read_print(given, tool, generic, dialects)
        return Document(module, given, tool, (tool,), was_vhlo=True)

    @staticmethod
    def _read_as_it_is(
        given: Source | Binary, dialects: Dialects, opt_tool: str | None, timeout: float | None
    ) -> "Document":
        def through_tool(unreadable: Diagnostic) -> "Document":
            from interp.text.outside import binary_to_generic, find_tools, to_generic

            tools = find_tools(opt_tool, timeout)
            convert = binary_to_generic if isinstance(given, Binary) else to_generic
            tool, generic = convert(_for_tool(given), _flags(given), tools, unreadable)
            return Document(_read_print(given, tool, generic, dialects), given, tool, tuple(tools))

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
            from interp.text.newer_syntax import has_changing_syntax, newer_op_note

            first = problem.diagnostics[0]
            is_about_spelling = re.search(r"[!#][\w.]++<", first.message)
            if opt_tool not in (None, "none") or is_about_spelling or has_changing_syntax(given):
                with suppress(PdlError):
                    return through_tool(first)
            if opt_tool in (None, "none") and (hint := newer_op_note(first, given, dialects)):
                raise PdlError(first._replace(notes=(*first.notes, hint))) from None
            raise
        return through_tool(unreadable)

    def notes(self) -> tuple[Diagnostic, ...]:
        if self.tool is None:
            return self.warnings
        how = f"{'as StableHLO ' if self.was_vhlo else ''}through {self.tool.name}"
        lost = "value names and comments are lost"
        return (note(f"{self.given.name} was read {how}; {lost}"), *self.warnings)

    def print(self, style: str, changed: bool) -> str | Spliced:
        if self.tool is None or style == "generic":
            return print_lazily(self.module, style)
        if style == "keep" and not changed and isinstance(self.given, Source):
            return self.given.text
        return self._converted(*_flags(self.given)).decode(errors="replace")

    def binary(self, changed: bool, opt_tool: str | None, timeout: float | None) -> bytes:
        """The module in MLIR's binary format; if it came so, in a form that its producer reads."""
        from interp.text.artifacts import artifact_version, to_artifact
        from interp.text.outside import ToolError, find_tools, text_to_binary, to_binary

        given = self.given
        if isinstance(given, Binary) and not changed:
            return given.data
        text = print_module(self.module, "keep" if self.tool else "generic").encode()
        what = "in MLIR's binary format"
        try:
            if isinstance(given, Source):
                tools = [self.tool] if self.tool else find_tools(opt_tool, timeout)
                return text_to_binary(text, tools)
            if self.was_vhlo and (version := artifact_version(given.data)):
                what = f"as a portable artifact of StableHLO {version}"
                return to_artifact(text, given.data, self.tools[0])
            return to_binary(text, given.data, self.tools)
        except ToolError as problem:
            hint = note("without --in-place and --emit-bytecode, you get the rewritten IR as text")
            back = "back " if isinstance(given, Binary) else ""
            message = f"cannot write the file {back}{what}: {problem}"
            raise error(message, Place(given.name, 1, 1), None, [hint]) from None

    def _converted(self, *flags: str) -> bytes:
        from interp.text.outside import ToolError

        assert self.tool is not None
        try:
            return self.tool.convert(print_module(self.module).encode(), *flags)
        except ToolError as problem:
            hint = note("--print=generic gives the rewritten IR without the tool")
            place = Place(self.given.name, 1, 1)
            raise error(f"cannot print the rewritten IR: {problem}", place, None, [hint]) from None


def _read_print(given: Source | Binary, tool: Tool, generic: bytes, dialects: Dialects) -> Module:
    return read_module(Source.decode(f"{given.name} (as {tool.name} prints it)", generic), dialects)


def _for_tool(given: Source | Binary) -> bytes:
    if isinstance(given, Binary):
        return given.data
    padding = "\n" * (given.first_line - 1)  # so that the tool counts the file's lines
    return (padding + given.text.removeprefix("\ufeff")).encode()


def _flags(given: Source | Binary) -> list[str]:
    """Locations are kept where the input may have had any."""
    may_have_locations = isinstance(given, Binary) or " loc(" in given.text
    return ["--mlir-print-debuginfo"] if may_have_locations else []
