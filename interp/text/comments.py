"""Dropping the comments of MLIR text."""

from __future__ import annotations

import re

from interp.syntax.scanner import COMMENT, STRING, SUFFIX_ID

# Between the brackets of a dialect's attribute or type, `//` may be part of the value.
_OUTSIDE = re.compile(rf"{STRING}|(?P<body>[#!]{SUFFIX_ID}<)|(?P<comment>{COMMENT})")
_INSIDE = re.compile(rf"{STRING}|->|[<>]")
_LINE_END = re.compile(r"\r?\n|")


def without_comments(text: str) -> str:
    """A line that holds only a comment goes with it."""
    pieces = []
    copied = at = 0
    while found := _OUTSIDE.search(text, at):
        at = found.end()
        if found["body"]:
            at = _end_of_body(text, at)
        elif found["comment"]:
            before = text[copied : found.start()].rstrip(" \t")
            is_alone = before in ("", "\ufeff") or before.endswith("\n")
            if is_alone and (line_end := _LINE_END.match(text, at)):
                at = line_end.end()
            pieces.append(before)
            copied = at
    return "".join([*pieces, text[copied:]])


def _end_of_body(text: str, start: int) -> int:
    depth = 1
    for token in _INSIDE.finditer(text, start):
        depth += (token[0] == "<") - (token[0] == ">")
        if not depth:
            return token.end()
    return len(text)
