"""The pyparsing elements that PDLL's grammar adds to the stock ones, for speed and for errors.

Speed: pyparsing pays for every element tried, and more for every one that fails. So a terminal is
a whole phrase, and choices and options look ahead instead of trying each way.

Errors: once a construct has begun, what it lacks is a syntax error. That is recorded in the `Text`
and the parser jumps to the end, where every open construct closes with what it has. The result is
a tree of all that came before the error, in which earlier mistakes can still be found.

Every element starts at a token, and consumes the space after its last one. None has a parse action
or a results name, so they call one another's `parseImpl` directly. pyparsing does not promise to
keep that method as it is, so `pyproject.toml` bounds its version.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias, cast

import pyparsing as pp

from interp.support.diagnostics import Source, Span, note, suggestion
from interp.support.limits import MAX_NESTING, ORDINARY_NESTING, headroom
from pdl.frontends.pdll import tokens
from pdl.frontends.pdll.problems import Mistake
from pdl.frontends.pdll.syntax import Missing

Parsed: TypeAlias = tuple[int, Sequence[object]]
"""Where the next token starts, and the results."""

_skip_space = cast("Callable[[str, int], re.Match[str]]", re.compile(tokens.SPACE).match)


class Text(str):
    """A source without its comments, and the state of one parse, so that grammars hold none.

    `end` is where the last token ended. After a syntax error it lies beyond the text, which marks
    the span of every construct that was still open.
    """

    source: Source
    end: int
    depth: int
    mistake: Mistake | None

    @staticmethod
    def of(source: Source) -> Text:
        text = Text(tokens.blank_comments(source.text))
        text.source = source
        text.end = text.depth = 0
        text.mistake = None
        return text

    def advance(self, end: int) -> int:
        """Consume up to `end`, and return where the next token starts."""
        self.end = end
        return _skip_space(self, end).end()

    def fail(self, offset: int, message: str) -> int:
        """Record a syntax error, unless it follows from one, and return where to go on."""
        if self.mistake is None:
            self.mistake = Mistake(message, Span(self.source, offset, offset))
        self.end = len(self) + 1
        return len(self)

    def expected(self, offset: int, need: Need) -> int:
        if self.mistake is not None:
            return len(self)
        if reason := tokens.malformed(self, offset):
            return self.fail(*reason)
        found, previous = tokens.token_at(self, offset), self.end
        message = f"expected {need.what}, but found {tokens.describe(found)}"
        message += need.hints.get(found) or suggestion(found, need.words)
        self.fail(previous - 1 if need.blames_previous else offset, message)
        if need.pattern == ";" and self.find("\n", previous, offset) >= 0:
            missing = note("a ';' may be missing here", Span(self.source, previous, previous))
            self.mistake = Mistake(message, Span(self.source, offset, offset), missing)
        return len(self)


class Need(NamedTuple):
    """A part of a phrase that must come, and how to ask for it."""

    pattern: str
    what: str
    words: Sequence[str] = ()  # those that a misspelling may have meant
    hints: Mapping[str, str] = {}  # advice, by the token found instead
    blames_previous: bool = False  # mlir-pdll places the error at the token before


class Phrase(pp.Token):
    """Tokens in a row, matched by one regular expression.

    The leading strings tell whether the phrase is here at all, and the `Need`s must then follow.
    `build` makes a node of the span and the groups; without it, the groups are the result.
    """

    def __init__(self, *parts: str | Need, build: Callable[..., object] | None = None) -> None:
        super().__init__()
        self.lead = [part for part in parts if isinstance(part, str)]
        self.needs = [part for part in parts if isinstance(part, Need)]
        self.build = build
        self.skipWhitespace = self.mayIndexError = False

    @cached_property
    def _whole(self) -> re.Pattern[str]:
        return _in_a_row(*self.lead, *(need.pattern for need in self.needs))

    @cached_property
    def _lead(self) -> re.Pattern[str]:
        return _in_a_row(*self.lead)

    def parseImpl(self, instring: Text, loc: int, do_actions: bool = True) -> Parsed:
        groups: Sequence[str]
        if found := self._whole.match(instring, loc):
            instring.end = found.end(1)
            after = found.end()
            groups = found.groups()[1:]
        elif self.needs and (found := self._lead.match(instring, loc)):
            after = self._refuse(instring, found)
            groups = [""] * (self._whole.groups - 1)
        else:
            raise pp.ParseException(instring, loc, self.errmsg, self)
        if self.build is None:
            return after, list(groups)
        return after, [self.build(Span(instring.source, loc, instring.end), *groups)]

    def _refuse(self, text: Text, lead: re.Match[str]) -> int:
        """Go through the parts one by one, to find the first that is missing."""
        loc = text.advance(lead.end(1)) if self.lead else lead.end()
        for need in self.needs:
            found = _in_a_row(need.pattern).match(text, loc)
            if found is None:
                break
            loc = text.advance(found.end(1))
        return text.expected(loc, need)


def _in_a_row(*patterns: str) -> re.Pattern[str]:
    """Matches the patterns with space between and after them. Group 1 ends at the last token."""
    row = tokens.SPACE.join(f"(?>{pattern})" for pattern in patterns)
    return re.compile(f"({row}){tokens.SPACE}", re.ASCII)


def refusal(
    what: str,
    build: Callable[[Span], object] = Missing,
    words: Sequence[str] = (),
    hints: Mapping[str, str] | None = None,
) -> Phrase:
    """The last of several alternatives: a syntax error, with `build` making the stand-in."""
    return Phrase(Need("(?!)", what, words, hints or {}), build=build)


class Node(pp.ParseElementEnhance):
    """Gives `build(span, *results)` for what `expr` matches."""

    def __init__(self, build: Callable[..., object], expr: pp.ParserElement) -> None:
        super().__init__(expr)
        self.build = build
        self.parts = _in_order(expr)

    def parseImpl(self, instring: Text, loc: int, do_actions: bool = True) -> Parsed:
        after, results = _parse_in_order(self.parts, instring, loc)
        return after, [self.build(Span(instring.source, loc, instring.end), *results)]


def _in_order(expr: pp.ParserElement) -> list[pp.ParserElement]:
    """The parts of `a + b + c`. Running them without the `And` saves a third of the time."""
    if type(expr) is not pp.And:
        return [expr]
    return [part for each in expr.exprs for part in _in_order(each)]


def _parse_in_order(parts: list[pp.ParserElement], text: Text, loc: int) -> Parsed:
    results: list[object] = []
    for part in parts:
        loc, more = part.parseImpl(text, loc)
        results.extend(more)
    return loc, results


class Ahead(pp.MatchFirst):
    """Alternatives, each under a regular expression (without groups) for how it starts."""

    def __init__(self, ways: Mapping[str, pp.ParserElement], otherwise: pp.ParserElement) -> None:
        super().__init__([*ways.values(), otherwise])
        self.ways = [*ways.values(), otherwise]
        self.starts = "|".join(f"{start}()" for start in (*ways, ""))

    @cached_property
    def _chooser(self) -> re.Pattern[str]:
        return re.compile(self.starts, re.ASCII)

    def parseImpl(self, instring: Text, loc: int, do_actions: bool = True) -> Parsed:
        found = self._chooser.match(instring, loc)
        assert found and found.lastindex  # the last way always matches
        way = self.ways[found.lastindex - 1]
        return way.parseImpl(instring, loc, do_actions)


class IfNext(pp.ParseElementEnhance):
    """`expr` if the text goes on with one of `leads`, and else None."""

    def __init__(self, leads: str | tuple[str, ...], expr: pp.ParserElement) -> None:
        super().__init__(expr)
        self.leads = leads
        self.parts = _in_order(expr)

    def parseImpl(self, instring: Text, loc: int, do_actions: bool = True) -> Parsed:
        if instring.startswith(self.leads, loc):
            return _parse_in_order(self.parts, instring, loc)
        return loc, [None]


class Listed(pp.ParseElementEnhance):
    """A tuple of items with commas between, in `brackets`. `noun` names one item in errors."""

    def __init__(
        self, brackets: str, item: pp.ParserElement, noun: str, *, may_be_empty: bool = True
    ) -> None:
        super().__init__(item)
        self.opener, self.closer = brackets[0], brackets[1]
        self.may_be_empty = may_be_empty
        self.opening = Need(self.opener, f"'{self.opener}' before the {noun}s")
        self.closing = Need(self.closer, f"',' or '{self.closer}' after the {noun}")

    def parseImpl(self, instring: Text, loc: int, do_actions: bool = True) -> Parsed:
        if not instring.startswith(self.opener, loc):
            return instring.expected(loc, self.opening), [()]
        loc = instring.advance(loc + 1)
        items: list[object] = []
        more = not (self.may_be_empty and instring.startswith(self.closer, loc))
        while more:
            loc, results = self.expr.parseImpl(instring, loc, do_actions)
            items.append(results[0])
            if more := instring.startswith(",", loc):
                loc = instring.advance(loc + 1)
        if instring.startswith(self.closer, loc):
            return instring.advance(loc + 1), [tuple(items)]
        return instring.expected(loc, self.closing), [tuple(items)]


class Nested(pp.Forward):
    """One level of nesting. Every cycle in the grammar passes through one of these."""

    def __init__(self, name: str, expr: pp.ParserElement | None = None) -> None:
        super().__init__(expr)
        self.set_name(name)

    def parseImpl(self, instring: Text, loc: int, do_actions: bool = True) -> Parsed:
        if instring.depth > ORDINARY_NESTING:
            headroom.deepen()
        if instring.depth > MAX_NESTING:
            loc = instring.fail(loc, f"the rule is nested more than {MAX_NESTING} levels deep")
        instring.depth += 1
        parsed = self.expr.parseImpl(instring, loc, do_actions)
        instring.depth -= 1
        return parsed
