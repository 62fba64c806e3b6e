"""PDLL's grammar, from text to the syntax tree, one top-level declaration at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache, partial

import pyparsing as pp

from interp.support.diagnostics import Source, Span
from pdl.frontends.pdll import syntax, tokens
from pdl.frontends.pdll.combinators import (
    Ahead,
    IfNext,
    Listed,
    Need,
    Nested,
    Node,
    Phrase,
    Text,
    refusal,
)
from pdl.frontends.pdll.problems import Mistake
from pdl.frontends.pdll.tokens import NAME, SPACE, STRING, VARIABLE, WORD, string_value

_HELPER = r"(?:Constraint|Rewrite)\b"
_NEXT_DECLARATION = r"(?m)^(?:Pattern|Constraint|Rewrite|#include)\b"


def parse(source: Source) -> Iterator[tuple[syntax.Declaration, Mistake | None]]:
    """Each declaration, and the syntax error that cut it short, if one did."""
    text = Text.of(source)
    loc = text.advance(0)
    while loc < len(text):
        text.mistake = None
        after, (declaration,) = _grammar().parseImpl(text, loc)
        yield declaration, text.mistake
        loc = after if text.mistake is None else _resume(text, max(loc + 1, text.mistake.span.end))


def _resume(text: Text, offset: int) -> int:
    """After a syntax error, reading goes on at the next line that starts a declaration."""
    found = re.compile(_NEXT_DECLARATION).search(text, offset)
    return text.advance(found.start() if found else len(text))


@cache
def _grammar() -> pp.ParserElement:
    expression: pp.Forward = Nested("expression")
    statement, inline_helper = pp.Forward(), pp.Forward()

    constraint = Nested("constraint", _constraint(expression, inline_helper))
    constraints = Ahead(
        {r"\[(?!\{)": Listed("[]", constraint, "constraint", may_be_empty=False)},
        Node(_all, constraint),
    )
    word = Phrase(r"(\w+)", build=syntax.Name)
    names = {
        rf"op{SPACE}<": _operation(expression),
        rf"attr{SPACE}<": _literal("attr", "attribute"),
        rf"type{SPACE}<": _literal("type", "type"),
        rf"{VARIABLE}{SPACE}:": Node(syntax.Variable, word + Phrase(":") + constraints),
        VARIABLE: word,
    }
    semicolon = Phrase(Need(";", "';' after the statement", hints=_SEMICOLON_HINTS))
    block = Node(
        _block,
        Phrase(r"\{")
        + pp.ZeroOrMore(Phrase(r"(?!\}|\Z)") + statement + semicolon)
        + Phrase(Need(r"\}", "a statement or '}'")),
    )
    arrow_body = Node(partial(_block, is_lambda=True), Phrase("=>") + statement)
    bodies = {r"\{": block, "=>": arrow_body + semicolon}

    expression <<= _expression(expression, names, constraints, inline_helper)
    statement <<= _statement(expression, Ahead(names, word), constraints, block)
    optional_name = pp.Opt(Phrase(f"({NAME})", build=syntax.Name), default=None)
    inline_helper <<= _helper(optional_name, constraint, bodies | {"=>": arrow_body}, True)
    helper_name = Phrase(Need(f"({NAME})", "a name"), build=syntax.Name)
    include = Phrase("#include") + Phrase(
        Need(f"({STRING})", "a file name in quotes after '#include'", blames_previous=True),
        build=lambda span, path: syntax.Include(span, string_value(path)),
    )
    return Ahead(
        {
            r"Pattern\b": _pattern(optional_name, bodies),
            _HELPER: _helper(helper_name, constraint, bodies, False),
            r"#include\b": include,
        },
        refusal(
            "'Pattern', 'Constraint', 'Rewrite' or '#include'",
            words=(*tokens.DECLARATION_KEYWORDS, "#include"),
        ),
    )


_SEMICOLON_HINTS = {".": "; to pick a result here, put the whole expression in parentheses"}


def _all(_: Span, *items: object) -> tuple[object, ...]:
    return items


def _block(span: Span, *statements: syntax.Statement, is_lambda: bool = False) -> syntax.Block:
    return syntax.Block(span, statements, is_lambda)


def _op_name(keyword: str) -> pp.ParserElement:
    """`op<dialect.name>` gives the name, and `op<>` None."""
    named = Phrase(
        keyword,
        "<",
        Need(f"({WORD})", "an op's name, such as arith.addi"),
        Need(r"\.", "'.' after the dialect's name"),
        Need(rf"({WORD}(?:{SPACE}\.(?:{SPACE}{WORD})?)*)", "the op's name after the dialect's"),
        Need(">", "'>' after the op's name"),
        build=lambda _, dialect, name: f"{dialect}.{''.join(name.split())}",
    )
    unnamed = Phrase(keyword, "<", ">", build=lambda _: None)
    return Ahead({f"{keyword}{SPACE}<{SPACE}>": unnamed}, named)


def _constraint(expression: pp.Forward, inline_helper: pp.Forward) -> pp.ParserElement:
    typed = Node(
        lambda span, keyword, type_: syntax.Core(span, keyword, type=type_),
        Phrase(r"(\w+)", "<") + expression + Phrase(Need(">", "'>' after the type")),
    )
    return Ahead(
        {
            f"(?:Attr|Value|ValueRange){SPACE}<": typed,
            f"Op{SPACE}<": Node(lambda span, name: syntax.Core(span, "Op", name), _op_name("Op")),
            rf"(?:{'|'.join(tokens.CORE_CONSTRAINTS)})\b": Phrase(r"(\w+)", build=syntax.Core),
            r"Constraint\b": inline_helper,
            NAME: Phrase(r"(\w+)", build=syntax.Name),
        },
        refusal("a constraint, such as Value, Type, Attr or Op"),
    )


def _operation(expression: pp.Forward) -> pp.ParserElement:
    key = Phrase(
        Need(f"({WORD}|{STRING})", "an attribute's name"),
        build=lambda _, name: string_value(name) if name.startswith(('"', "[")) else name,
    )
    entry = Node(syntax.Entry, key + IfNext("=", Phrase(_EQUALS) + expression))
    return Node(
        syntax.Operation,
        _op_name("op")
        + IfNext("(", Listed("()", expression, "operand"))
        + IfNext("{", Listed("{}", entry, "attribute", may_be_empty=False))
        + IfNext("->", Phrase("->") + Listed("()", expression, "result type")),
    )


_EQUALS = Need("=(?!>)", "'='")


def _literal(keyword: str, noun: str) -> Phrase:
    return Phrase(
        keyword,
        "<",
        Need(f"({STRING})", f"an MLIR {noun} in quotes"),
        Need(">", f"'>' after the {noun}"),
        build=lambda span, text: syntax.Literal(span, keyword, string_value(text)),
    )


def _chain(
    span: Span, base: syntax.Expression, suffixes: tuple[syntax.Arguments | syntax.Name] | None
) -> syntax.Expression:
    return syntax.Chain(span, base, suffixes) if suffixes else base


def _expression(
    expression: pp.Forward,
    names: dict[str, pp.ParserElement],
    constraints: pp.ParserElement,
    inline_helper: pp.Forward,
) -> pp.ParserElement:
    arguments = Listed("()", expression, "argument")
    callee = Phrase(Need(f"({NAME})", "a native constraint after 'not'"), build=syntax.Name)
    element = Node(syntax.Element, _label("=(?!>)") + expression)
    primary = Ahead(
        {
            **names,
            r"not\b": Node(syntax.Negation, Phrase("not") + callee + arguments),
            r"\(": Node(syntax.Tuple, Listed("()", element, "element")),
            _HELPER: inline_helper,
        },
        refusal("an expression", hints=_EXPRESSION_HINTS),
    )
    member = Phrase(
        r"\.",
        Need(rf"({WORD}|\d+)", "a name or a number after '.'", blames_previous=True),
        build=syntax.Name,
    )
    suffix = Ahead({r"\(": Node(syntax.Arguments, arguments)}, member)
    suffixes = IfNext((".", "("), Node(_all, pp.OneOrMore(suffix)))
    underscore = Phrase("_", Need(":", "':' and a constraint after '_'"), build=lambda _: None)
    wildcard = Node(syntax.Variable, underscore + constraints)
    return Ahead({r"_\b": wildcard}, Node(_chain, primary + suffixes))


def _label(sign: str) -> pp.ParserElement:
    """The name in `name =` or `name:`, and None if there is no such thing."""
    labelled = Phrase(r"(\w+)", build=syntax.Name) + Phrase(sign)
    return Ahead({f"{VARIABLE}{SPACE}{sign}": labelled}, Phrase("", build=lambda _: None))


_EXPRESSION_HINTS = {
    '"': '; write an attribute as attr<"..."> and a type as type<"...">',
    **{word: f"; to match any, write '_: {word}'" for word in tokens.CORE_CONSTRAINTS},
}


def _statement(
    expression: pp.Forward,
    bare_op: pp.ParserElement,
    constraints: pp.ParserElement,
    block: pp.ParserElement,
) -> pp.ParserElement:
    name = Phrase(
        Need(f"({VARIABLE})", "a variable's name after 'let'", hints=_LET_HINTS), build=syntax.Name
    )
    let = name + IfNext(":", Phrase(":") + constraints) + IfNext("=", Phrase(_EQUALS) + expression)
    root = expression + Phrase(Need(r"with\b", "'with' after the op", words=["with"]))
    # As in mlir-pdll, a replacement that starts with `op` or `(` takes no member or call.
    replacements = Ahead(
        {r"\(": Listed("()", expression, "replacement"), r"op\b": Node(_all, bare_op)},
        Node(_all, expression),
    )
    rewrite_body = Nested(
        "rewrite", Ahead({r"\{": block}, refusal("'{' to start the rewrite", _block))
    )
    forms = {
        "let": (syntax.Let, let),
        "erase": (syntax.Erase, expression),
        "replace": (syntax.Replace, root + replacements),
        "rewrite": (syntax.Rewrite, root + rewrite_body),
        "return": (syntax.Return, expression),
    }
    ways = {rf"{word}\b": Node(build, Phrase(word) + rest) for word, (build, rest) in forms.items()}
    return Ahead(ways, expression)


_LET_HINTS = {"_": "; '_' is only for inline variables, such as '_: Value'"}


def _helper(
    name: pp.ParserElement,
    constraint: pp.ParserElement,
    bodies: dict[str, pp.ParserElement],
    is_inline: bool,
) -> pp.ParserElement:
    one_constraint = Node(_all, constraint)
    parameter = Node(
        syntax.Variable,
        Phrase(Need(f"({VARIABLE})", "a parameter's name"), build=syntax.Name)
        + Phrase(Need(":", "':' and a constraint after the parameter's name"))
        + one_constraint,
    )
    result = Node(syntax.Variable, _label(":") + one_constraint)
    results = Ahead({r"\(": Listed("()", result, "result", may_be_empty=False)}, Node(_all, result))
    with_code = Phrase(
        Need(f"({STRING})", "the native code"),
        Need(";", "';' after the native code"),
        build=lambda span, code: syntax.Native(span, string_value(code)),
    )
    # An inline declaration needs code. Saying so is left to the resolver, which knows its name.
    without_code = Phrase(
        Need("" if is_inline else ";", "';', '{' or '=>' after the signature"),
        build=lambda span: syntax.Native(span, None),
    )
    return Node(
        syntax.Helper,
        Phrase("(Constraint|Rewrite)")
        + name
        + Listed("()", parameter, "parameter")
        + IfNext("->", Phrase("->") + results)
        + Ahead({**bodies, r'(?:"|\[\{)': with_code}, without_code),
    )


def _pattern(
    optional_name: pp.ParserElement, bodies: dict[str, pp.ParserElement]
) -> pp.ParserElement:
    benefit = Node(
        syntax.Option,
        Phrase("(benefit)", Need(r"\(", "'(' after 'benefit'"))
        + Phrase(Need(r"(\d+)", "a number as the benefit"), build=syntax.Name)
        + Phrase(Need(r"\)", "')' after the benefit")),
    )
    option = Ahead(
        {r"benefit\b": benefit, r"recursion\b": Phrase(r"(\w+)", build=syntax.Option)},
        refusal(
            "'benefit' or 'recursion'", partial(syntax.Option, name=""), ["benefit", "recursion"]
        ),
    )
    options = Node(_all, Phrase(r"with\b") + pp.DelimitedList(option, Phrase(",")))
    return Node(
        syntax.Pattern,
        Phrase("Pattern")
        + optional_name
        + pp.Opt(options, default=None)
        + Ahead(bodies, refusal("'{' or '=>' to start the pattern's body", _block)),
    )
