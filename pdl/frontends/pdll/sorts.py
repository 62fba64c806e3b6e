"""PDLL's sort rules: what may stand for what, and which members and groups an op has."""

from __future__ import annotations

from collections.abc import Sequence

from interp.ir.opinfo import SINGLE, VARIADIC, GroupInfo
from interp.support.diagnostics import Span, counted, suggestion
from pdl.frontends.pdll import terms
from pdl.frontends.pdll.problems import Mistake
from pdl.frontends.pdll.terms import NOTHING, OP, TUPLE, TYPE, TYPES, VALUE, VALUES, Sort, Term

MAX_TUPLE = 1000
"""Elements of one tuple. Each use of a tuple costs its length, however briefly it is written."""

_RANGE_OF = {VALUE.kind: VALUES, VALUES.kind: VALUES, TYPE.kind: TYPES, TYPES.kind: TYPES}
_MAX_RESULT_NUMBER = 2**31 - 1


def bounded_number(digits: str, limit: int) -> int | None:
    """The number, if that is what `digits` spell and it is at most `limit`."""
    digits = digits.lstrip("0") or digits[:1]
    fits = digits.isdigit() and len(digits) <= len(str(limit)) and int(digits) <= limit
    return int(digits) if fits else None


def tuple_sort(span: Span, items: Sequence[Sort], labels: Sequence[str | None]) -> Sort:
    if len(items) > MAX_TUPLE:
        raise Mistake(f"a tuple may have at most {MAX_TUPLE} elements", span)
    return Sort(TUPLE, items=tuple(items), labels=tuple(labels))


def refine(first: Sort, second: Sort) -> Sort | None:
    """The sort that is both, if any: the two are equal, or one is `Op` and the other names it."""
    if first == second or (first.kind == OP.kind and second == OP):
        return first
    return second if first == OP and second.kind == OP.kind else None


def convert(term: Term, wanted: Sort, role: str, in_rewrite: bool) -> Term:
    """The term as one of the `wanted` sort. `role` is its place, as in "as operand 1"."""
    sort = term.sort
    if sort is wanted:
        return term
    reason = _obstacle(sort, wanted, in_rewrite)
    if reason is not None:
        raise Mistake(f"expected {wanted} {role}, but found {sort}{reason}", term.span)
    if sort.kind == OP.kind and wanted.kind != OP.kind:
        return terms.Results(term.span, wanted, term, 0 if wanted == VALUE else None)
    if sort.kind == TUPLE and sort != wanted:
        return terms.Converted(term.span, wanted, term)
    return term


def _obstacle(sort: Sort, wanted: Sort, in_rewrite: bool) -> str | None:
    """None if the conversion is allowed; else the end of the message, which may be empty."""
    if sort.kind in _RANGE_OF:
        # As in MLIR, one and many stand for each other unchecked.
        return None if _RANGE_OF[sort.kind] is _RANGE_OF.get(wanted.kind) else ""
    if sort == wanted:
        return None
    if sort.kind == OP.kind:
        if wanted == VALUE and sort.info is not None:
            required = sum(group.arity == SINGLE for group in sort.info.results)
            if required > 1:
                return f", which has at least {required} results; pick one, as in '.0'"
            return None if sort.info.results else ", which has no results"
        return None if wanted in (OP, VALUE, VALUES) else ""
    if sort.kind == TUPLE and wanted.kind == TUPLE and len(sort.items) == len(wanted.items):
        for number, (item, target) in enumerate(zip(sort.items, wanted.items, strict=True)):
            if _obstacle(item, target, in_rewrite) is not None:
                return f", whose element {number} is no {target}"
        return None
    if sort.kind == TUPLE and wanted in (VALUES, TYPES):
        if not in_rewrite:
            return "; a tuple can stand for a range only in a rewrite"
        return None if all(_RANGE_OF.get(item.kind) == wanted for item in sort.items) else ""
    if sort.kind == TUPLE and len(sort.items) == 1:
        return "; parentheses always make a tuple"
    return ""


def fit_list(
    span: Span, op: Sort, items: Sequence[Term], single: Sort, in_rewrite: bool
) -> tuple[Term, ...]:
    """An op's operands (if `single` is `Value`) or result types, checked against its groups."""
    many = _RANGE_OF[single.kind]
    noun, role = ("operand", "as an operand") if single is VALUE else ("result", "as a result type")
    if len(items) == 1 or op.info is None:
        return tuple([_one_or_many(item, single, role, in_rewrite) for item in items])
    groups = op.info.operands if single is VALUE else op.info.results
    if not items and all(group.arity != SINGLE for group in groups):
        # A new op with several groups needs an entry for each, to work out their sizes.
        empty = terms.Converted(span, many, terms.Tuple(span, NOTHING, ()))
        return (empty,) * len(groups) if in_rewrite and len(groups) > 1 else ()
    may_omit = "OmittableLastGroup" in op.info.traits and groups[-1].arity == VARIADIC
    if may_omit and len(items) == len(groups) - 1:
        groups = groups[:-1]
    if len(items) != len(groups):
        names = ", ".join(group.name or "unnamed" for group in groups)
        has = counted(len(groups), f"{noun} group") + (f" ({names})" if groups else "")
        raise Mistake(f"'{op.op}' has {has}, but the rule lists {len(items)}", span)
    return tuple(
        convert(item, many if group.arity == VARIADIC else single, role, in_rewrite)
        for item, group in zip(items, groups, strict=True)
    )


def _one_or_many(term: Term, single: Sort, role: str, in_rewrite: bool) -> Term:
    many = _RANGE_OF[single.kind]
    if _RANGE_OF.get(term.sort.kind) is many:
        return term
    if term.sort.kind != TUPLE and _obstacle(term.sort, many, in_rewrite) is not None:
        raise Mistake(f"expected {single} or {many} {role}, but found {term.sort}", term.span)
    return convert(term, many, role, in_rewrite)


def member(span: Span, term: Term, name: str) -> Term:
    """`term.name`: an element of a tuple, or a result of an op."""
    sort = term.sort
    if sort.kind == TUPLE:
        number = _position(span, sort, name, "element", sort.labels)
        return terms.Item(span, sort.items[number], term, number)
    if sort.kind != OP.kind:
        raise Mistake(f"{sort} has no member '{name}'; only ops and tuples have members", span)
    if sort.info is not None:
        groups: Sequence[GroupInfo] = sort.info.results
        number = _position(span, sort, name, "result", [group.name for group in groups])
        result = VALUES if groups[number].arity == VARIADIC else VALUE
        return terms.Results(span, result, term, number, is_group=True)
    if not name[:1].isdigit():
        advice = "include the op's .td file, or use a number, as in '.0'"
        raise Mistake(f"the results of {sort} have no known names; {advice}", span)
    index = bounded_number(name, _MAX_RESULT_NUMBER)
    if index is None:
        raise Mistake(f"a result's number must be at most {_MAX_RESULT_NUMBER}", span)
    return terms.Results(span, VALUE, term, index)


def _position(span: Span, sort: Sort, name: str, noun: str, names: Sequence[str | None]) -> int:
    number = bounded_number(name, len(names) - 1)
    if number is not None:
        return number
    if name in names:
        return names.index(name)
    hint = suggestion(name, filter(None, names)) or f"; it has {counted(len(names), noun)}"
    raise Mistake(f"{sort} has no {noun} '{name}'{hint}", span)
