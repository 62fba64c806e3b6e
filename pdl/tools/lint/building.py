"""Slips in the ops that a rule builds: a missing body, and attributes that a rebuilt op loses."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from interp.ir.attributes import StringAttr
from interp.ir.core import Op
from interp.ir.opinfo import SINGLE, OpInfo
from interp.support.diagnostics import counted
from interp.tables.hooks import hooks_of
from interp.tables.registry import Dialects
from pdl.rules.model import (
    AttributeNode,
    CallNode,
    CallResultNode,
    Node,
    OperationNode,
    RangeNode,
    ReplaceNode,
    ResultNode,
    ResultsNode,
    Rule,
)
from pdl.tools.lint.findings import Findings
from pdl.tools.quoting import listing
from pdl.tools.written import Written

_ENDINGS = ("Yield", "EndBody")
_GIVE_NO_BODY = ("AddBody", *_ENDINGS, "CopyExtraAttrs", "CloneWith", "InlineRegion", "Outline")
_GIVE_NO_ATTRIBUTE = (*_GIVE_NO_BODY, "TakeBody")
_NEED_REGIONS = ("AddBody", "CloneWith", "TakeBody", "InlineRegion", "AddFunction", "Outline")


def check(written: Written, dialects: Dialects, findings: Findings, for_mlir: bool) -> None:
    rule = written.variants[0]
    beyond = [n for n in rule.rewrite if isinstance(n, CallNode) and n.name in _NEED_REGIONS]
    if for_mlir and beyond:
        message = "MLIR cannot run this rule: its PDL cannot build regions"
        findings.add("mlir-structure", message, [written], beyond[0].span)
    for node in rule.rewrite:
        if not isinstance(node, OperationNode):
            continue
        calls = Counter(call.name for call in _calls_on(node, rule.rewrite))
        info = dialects.op(node.name or "")
        # Any other native may give the op what it lacks.
        if calls.keys() <= {*_GIVE_NO_BODY} and (fault := _body_fault(node, calls, dialects)):
            findings.add("missing-region", fault, [written], node.span)
        if info is not None and calls.keys() <= {*_GIVE_NO_ATTRIBUTE}:
            for fault in _attribute_faults(node, info, rule):
                findings.add("dropped-attribute", fault, [written], node.span, certain=False)


def _calls_on(op: Node, nodes: tuple[Node, ...]) -> list[CallNode]:
    return [node for node in nodes if isinstance(node, CallNode) and op in node.args]


def _body_fault(node: OperationNode, calls: Counter[str], dialects: Dialects) -> str | None:
    name, given = node.name or "", calls["AddBody"]
    if given > sum(calls[ending] for ending in _ENDINGS):
        return f"a body of '{name}' is never ended; call Yield or EndBody"
    info, hooks = dialects.op(name), hooks_of(name)
    if info is None or hooks.implies_body(Op.build(dialects.signature(name))):
        return None
    needed = sum(group.arity == SINGLE for group in info.regions)
    needed -= name in hooks.last_region_optional
    if given >= needed:
        return None
    return (
        f"'{name}' needs {counted(needed, 'region')}, but gets {given or 'none'}; "
        'use AddBody, TakeBody or CloneWith from "build.pdll"'
    )


def _attribute_faults(new: OperationNode, info: OpInfo, rule: Rule) -> Iterator[str]:
    permissions = hooks_of(info.name).permissions
    optional = [entry.name for entry in info.attributes if not entry.required]
    unset = [name for name in optional if name not in {*dict(new.attributes), *permissions}]
    for old in _rebuilt_by(new, rule):
        lost = [f"'{name}'" for name in unset if not _is_considered(old, name, rule)]
        if lost and not _computes_attributes(old, new):
            them = "it" if len(lost) == 1 else "them"
            yield (
                f"the new '{info.name}' may drop {listing(lost)} of the one that it replaces; "
                f'CloneWith from "build.pdll" keeps {them}'
            )


def _rebuilt_by(new: OperationNode, rule: Rule) -> Iterator[OperationNode]:
    """The matched ops of the same name whose replacement is the new op, or is computed from it."""
    derived: set[Node] = {new}
    for node in rule.rewrite:
        if isinstance(node, ReplaceNode):
            old, is_derived = node.op, not derived.isdisjoint(node.inputs[1:])
            if is_derived and isinstance(old, OperationNode) and old.name == new.name:
                yield old
        elif isinstance(node, OperationNode | ResultNode | ResultsNode | RangeNode) and (
            not derived.isdisjoint(node.inputs)
        ):
            derived.add(node)


def _is_considered(old: OperationNode, name: str, rule: Rule) -> bool:
    """Whether the match says what value the attribute has, or that the op lacks it."""
    held = dict(old.attributes).get(name)
    if isinstance(held, AttributeNode) and held.constant is not None:
        return True
    return any(
        call.name == "HasAttr" and call.negated and _names(call.args[-1], name)
        for call in _calls_on(old, rule.match)
    )


def _computes_attributes(old: OperationNode, new: OperationNode) -> bool:
    """Whether a native works out an attribute from the old op, and so may refuse the others."""
    held = [node for _, node in new.attributes]
    return any(isinstance(node, CallResultNode) and old in node.call.args for node in held)


def _names(node: Node, name: str) -> bool:
    return isinstance(node, AttributeNode) and node.constant == StringAttr(name)
