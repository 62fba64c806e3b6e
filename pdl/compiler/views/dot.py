"""The matcher tree for Graphviz.

A box holds a run of conditions that must all hold, a hexagon is a switch, and a green box is a
rule that has matched. A dashed edge leads to what is tried next, whatever the outcome.
"""

from __future__ import annotations

from itertools import pairwise

from pdl.compiler.predicates import PredicateList
from pdl.compiler.tree import Branch, Switch
from pdl.compiler.views.wording import Wording, constant, rule_name

_LONGEST_RUN = 24  # Graphviz refuses very long labels
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
_HEADER = [
    "digraph matcher {",
    '  node [shape=box, fontname="Helvetica", fontsize=11];',
    '  edge [fontname="Helvetica", fontsize=10];',
]


def digraph(tree: Branch) -> str:
    wording = Wording()
    lines: list[str] = []
    pending: list[tuple[str, PredicateList | Switch]] = []

    def enter(branch: Branch) -> str:
        """Name a branch's nodes, chain them, and return the first."""
        names = [f"n{len(pending) + offset}" for offset in range(len(branch.nodes))]
        pending.extend(zip(names, branch.nodes, strict=True))
        lines.extend(f"{first} -> {second} [style=dashed]" for first, second in pairwise(names))
        return names[0]

    if tree.nodes:
        enter(tree)
    for name, node in pending:
        if isinstance(node, PredicateList):
            style = 'style="rounded,filled", fillcolor="#d5f0d5"'
            lines.append(f'{name} [label="{_escape(rule_name(node))}", {style}]')
        elif len(node.cases) > 1:
            question = _escape(wording.question(node.demand.predicate))
            lines.append(f'{name} [label="{question}", shape=hexagon]')
            for answer, branch in node.cases.items():
                lines.append(f'{name} -> {enter(branch)} [label=" {_escape(constant(answer))}"]')
        else:
            conditions, rest = _run(node, wording)
            label = "".join([_escape(condition) + "\\l" for condition in conditions])
            lines.append(f'{name} [label="{label}"]')
            lines.append(f"{name} -> {enter(rest)}")
    return "\n".join([*_HEADER, *(f"  {line};" for line in lines), "}", ""])


def _run(node: Switch, wording: Wording) -> tuple[list[str], Branch]:
    """The conditions that follow one another from a node on, and the branch after them."""
    conditions = []
    while True:
        ((answer, branch),) = node.cases.items()
        conditions.append(wording.condition(node.demand.predicate, answer))
        only, *others = branch.nodes
        if others or isinstance(only, PredicateList):
            return conditions, branch
        if len(only.cases) > 1 or len(conditions) == _LONGEST_RUN:
            return conditions, branch
        node = only


def _escape(text: str) -> str:
    return text.translate(_ESCAPES)
