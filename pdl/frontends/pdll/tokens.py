"""PDLL's tokens as regular expressions, and words for what stands at a place in the text."""

from __future__ import annotations

import re

from interp.ir.strings import unquote
from interp.support.diagnostics import Span, shorten

CORE_CONSTRAINTS = ("Attr", "Op", "Type", "TypeRange", "Value", "ValueRange")
STATEMENT_KEYWORDS = ("erase", "let", "replace", "return", "rewrite")
DECLARATION_KEYWORDS = ("Pattern", "Constraint", "Rewrite")
RESERVED = (*CORE_CONSTRAINTS, *STATEMENT_KEYWORDS, *DECLARATION_KEYWORDS, "OpName", "not", "with")

SPACE = r"[ \t\r\n]*+"
WORD = r"(?!_\b)[A-Za-z_]\w*+"
"""Dialects, ops, attributes and members may be called anything, keywords included."""
VARIABLE = rf"(?!(?:{'|'.join(RESERVED)})\b){WORD}"
"""`attr`, `op` and `type` are keywords only before `<`, so variables may have these names."""
NAME = rf"(?!(?:attr|op|type)\b){VARIABLE}"

_ESCAPE = r'\\(?:["\\nt]|[0-9a-fA-F]{2})'
_OPEN_STRING = rf'"(?:[^"\\\n\v\f]++|{_ESCAPE})*+'
_OPEN_BLOCK = rf"\[\{{(?:[^\\}}]++|\}}(?!\])|{_ESCAPE})*+"
STRING = rf'(?:{_OPEN_STRING}"|{_OPEN_BLOCK}\}}\])'

_PUNCTUATION = frozenset(":,.=;[]<>{}()#") | {"->", "=>"}
_STRINGS = {'"': (_OPEN_STRING, '"'), "[{": (_OPEN_BLOCK, "}]")}
_HINTS = {
    "/": "; comments start with '//'",
    "'": "; strings take double quotes",
    "%": "; variables are written without '%'",
    "!": "; write a type as type<\"...\">, and negate a constraint with 'not'",
}


def blank_comments(text: str) -> str:
    """Put spaces for comments and a byte order mark, so that offsets stay as they are."""
    if text.startswith("\ufeff"):
        text = " " + text[1:]
    if "//" not in text and "\0" not in text:
        return text
    return re.sub(
        r'(?s)"(?:[^"\\\n]++|\\[^\n])*+"?|\[\{.*?(?:\}\]|\Z)|(//[^\r\n]*+|\0)',
        lambda found: " " * len(found[1]) if found[1] else found[0],
        text,
    )


def string_value(literal: str) -> str:
    """The value of `"..."` or `[{...}]`."""
    return unquote(literal[1:-1].replace("\r\n", "\n") if literal.startswith("[") else literal)


def token_at(text: str, offset: int) -> str:
    """A string counts as its opening quote, and the end of the text as empty."""
    found = re.compile(r"(?as)#?\w+|->|=>|\[\{|.").match(text, offset)
    return found[0] if found else ""


def token_after(span: Span) -> Span:
    """The start of the token that follows, past space and comments."""
    gap = re.compile(r"(?:[ \t\r\n\0]++|//[^\r\n]*+)*+").match(span.source.text, span.end)
    start = max(span.end, gap.end() if gap else 0)
    return Span(span.source, start, start)


def malformed(text: str, offset: int) -> tuple[int, str] | None:
    """The place and the reason, if what starts at `offset` is no token at all."""
    token = token_at(text, offset)
    if token in _STRINGS:
        opening, closer = _STRINGS[token]
        well_formed = re.compile(opening).match(text, offset)
        end = well_formed.end() if well_formed else offset
        if text.startswith(closer, end):
            return None
        if text.startswith("\\", end):
            return end, "unknown escape in a string; write '\\\\' for a backslash"
        return end - (end == len(text)), f"the string is not closed; expected '{closer}'"
    if not token or token in _PUNCTUATION or re.match(r"#?\w", token, re.ASCII):
        return None
    shown = f"'{token}'" if token.isprintable() else f"U+{ord(token):04X}"
    return offset, f"unexpected character {shown}{_HINTS.get(token, '')}"


def describe(token: str) -> str:
    if not token:
        return "the end of the file"
    if token in _STRINGS:
        return "a string"
    return f"the keyword '{token}'" if token in RESERVED else f"'{shorten(token, 40)}'"
