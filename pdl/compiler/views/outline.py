"""The compiler's plan as text: the predicates in their order, and the tree as an outline."""

from __future__ import annotations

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


def outline(plan: Plan) -> str:
    """Lines at one level must all hold. Each `-` starts an alternative, and all are tried."""
    wording = Wording()
    lines = []
    # What is still to write: its indentation, the mark of its first line, and a line or a subtree.
    pending: list[tuple[str, str, str | Branch | Switch | PredicateList]] = [("", "", plan.tree)]
    while pending:
        indent, mark, item = pending.pop()
        inner = indent + " " * len(mark)
        if isinstance(item, str):
            lines.append(indent + mark + item)
        elif isinstance(item, PredicateList):
            lines.append(f"{indent}{mark}=> {_success(item)}")
        elif isinstance(item, Branch):
            nodes = item.nodes
            pending += [(indent, "- " * (len(nodes) > 1), node) for node in reversed(nodes)]
        else:
            predicate, is_switch = item.demand.predicate, len(item.cases) > 1
            if is_switch:
                lines.append(f"{indent}{mark}switch on the {wording.question(predicate)}")
                indent, mark, inner = inner, "- ", inner + "  "
            for answer, branch in reversed(item.cases.items()):
                line = wording.condition(predicate, answer) + ("" if is_switch else _variable(item))
                pending += [(inner, "", branch), (indent, mark, line)]
    return "\n".join([*(lines or ["no rule can match"]), ""])


def _success(matched: PredicateList) -> str:
    return f"{rule_name(matched)}, benefit {matched.rule.benefit}"


def _variable(node: Switch) -> str:
    label = node.demand.node.label
    return (
        printable(f"  // {label} in {rule_name(node.asker)}") if label and label != "root" else ""
    )
