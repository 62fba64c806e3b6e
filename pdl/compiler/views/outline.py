"""The compiler's plan as text: the predicates in their order, and the tree as an outline."""

from __future__ import annotations

from typing import NamedTuple, assert_never

from interp.support.diagnostics import printable
from pdl.compiler.pipeline import Plan
from pdl.compiler.predicates import PredicateList
from pdl.compiler.tree import Branch, Switch, conflict
from pdl.compiler.views.wording import Wording, rule_name

_COLUMNS = ("#", "references", "weight", "depth", "position", "question", "insertion", "predicate")


def predicate_table(plan: Plan) -> str:
    """Each predicate with its sort key, then each rule's demands in that order."""
    wording = Wording()
    rows: list[tuple[str, ...]] = [_COLUMNS]
    for place, (predicate, references, weight, insertion) in enumerate(plan.ordered):
        position = predicate.position
        kinds = (position.kind.name.lower(), predicate.question.kind.name.lower())
        cells = (place, references, weight, position.depth, *kinds, insertion)
        rows.append((*map(str, cells), wording.question(predicate)))
    widths = [max(len(row[column]) for row in rows) for column in range(len(_COLUMNS) - 1)]
    lines = ["  ".join([*map(str.ljust, row, widths), row[-1]]) for row in rows]

    places = {ranked.predicate: place for place, ranked in enumerate(plan.ordered)}
    for each in plan.lists:
        lines += ["", f"rule {_success(each)}{': never matches' if conflict(each) else ''}"]
        demands = dict.fromkeys((demand.predicate, demand.answer) for demand in each.demands)
        for predicate, answer in sorted(demands, key=lambda demand: places[demand[0]]):
            lines.append(
                f"  {places[predicate]:<{widths[0]}}  {wording.condition(predicate, answer)}"
            )
    return "\n".join([*lines, ""])


class _Pending(NamedTuple):
    """A line or a subtree that is still to write. `mark` goes before its first line."""

    indent: str
    mark: str
    item: str | Branch | Switch | PredicateList


def outline(plan: Plan) -> str:
    """Lines at one level must all hold. Each `-` starts an alternative, and all are tried."""
    wording = Wording()
    lines = []
    pending = [_Pending("", "", plan.tree)]
    while pending:
        indent, mark, item = pending.pop()
        inner = indent + " " * len(mark)
        match item:
            case str():
                lines.append(indent + mark + item)
            case PredicateList():
                lines.append(f"{indent}{mark}=> {_success(item)}")
            case Branch():
                mark = "- " if len(item.nodes) > 1 else ""
                pending += [_Pending(indent, mark, node) for node in reversed(item.nodes)]
            case Switch():
                predicate = item.demand.predicate
                if len(item.cases) == 1:
                    comment = _variable(item)
                else:
                    lines.append(f"{indent}{mark}switch on the {wording.question(predicate)}")
                    comment, mark = "", "- "
                    indent = inner
                    inner += "  "
                for answer, branch in reversed(item.cases.items()):
                    line = wording.condition(predicate, answer) + comment
                    pending += [_Pending(inner, "", branch), _Pending(indent, mark, line)]
            case _:
                assert_never(item)
    return "\n".join([*(lines or ["no rule can match"]), ""])


def _success(matched: PredicateList) -> str:
    return f"{rule_name(matched)}, benefit {matched.rule.benefit}"


def _variable(node: Switch) -> str:
    label = node.demand.node.label
    if not label or label == "root":
        return ""
    return printable(f"  // {label} in {rule_name(node.asker)}")
