"""The compiler on one page.

    rules ─► predicate lists ─► one order ─► matcher tree ─► blocks ─► bytecode
    verify      extract           order          tree        lower     assemble

Each stage is a function of those before it, in the file of its name.
"""

from __future__ import annotations

from attrs import frozen

from interp.bytecode.program import Program
from interp.support.limits import headroom
from pdl.compiler.assemble import assemble
from pdl.compiler.extract import extract
from pdl.compiler.lower import lower
from pdl.compiler.order import Priority, Ranked, order, rank
from pdl.compiler.predicates import PredicateList
from pdl.compiler.tree import Branch, build_tree
from pdl.rules.model import RuleFile
from pdl.rules.verify import verify


@frozen(eq=False)
class Plan:
    """The stages before there is any code."""

    lists: list[PredicateList]
    ordered: list[Ranked]
    tree: Branch


def plan(rule_file: RuleFile, priority: Priority | None = None) -> Plan:
    """Decide which questions the matcher asks, and when. `priority` comes from a profile."""
    with headroom:
        verify(rule_file.rules)
        lists = extract(rule_file.rules)
        ordered = order(rank(lists), priority)
        return Plan(lists, ordered, build_tree(lists, ordered))


def compile_rules(rule_file: RuleFile, priority: Priority | None = None) -> Program:
    """Rule number i of the program is `rule_file.rules[i]`."""
    with headroom:
        planned = plan(rule_file, priority)
        return assemble(lower(planned.tree, planned.lists, rule_file.tables))
