"""Running a rule on one case: types, shapes and attributes are known, and elements are terms.

The ops are real ones that stand in no block, so that natives and the verifier can read them. What
is not known of an op, its constant and its flags, is kept beside it. Given a model, every variable
has a value, so the same code evaluates a counterexample, with the natives themselves.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple, assert_never, cast

from interp.bytecode.program import TYPES, VALUES
from interp.ir.attributes import EMPTY, Attribute, DictAttr
from interp.ir.core import Op, Value
from interp.ir.types import Type
from interp.natives.std.numbers import with_element
from interp.natives.std_meanings import is_splat
from interp.symbolic import terms
from interp.symbolic.ops import Elements, Evaluation, OpMeaning
from interp.symbolic.terms import FALSE, TRUE, Term
from interp.symbolic.values import (
    AnyAttribute,
    Constant,
    Element,
    Flags,
    FlagSet,
    InvalidOpError,
    UnsupportedError,
    count_of,
    sort_of,
    width_of,
)
from interp.tables.hooks import hooks_of
from interp.tables.infer import infer_result_types
from pdl.compiler.rewriters import can_infer, replaced_ops
from pdl.rules.model import (
    AnyOfNode,
    ArgumentNode,
    AttributeNode,
    CallNode,
    CallResultNode,
    EraseNode,
    Node,
    OperandNode,
    OperationNode,
    OrElseNode,
    RangeNode,
    ReplaceNode,
    ResultNode,
    ResultsNode,
    ThroughNode,
    TypeNode,
    TypesNode,
    YieldsNode,
)
from pdl.tools.prove.calls import NativeCall
from pdl.tools.prove.configurations import Chosen, Configuration, no_flags
from pdl.tools.prove.meanings import Meanings, NoMatchError
from pdl.tools.prove.plan import Plan, Site, split
from pdl.tools.prove.solver import Model

_Attributes = Mapping[str, AnyAttribute]


class Built(NamedTuple):
    meaning: OpMeaning
    attributes: _Attributes


def _plain(entity: object) -> object:
    """A constant or flags as an attribute, if all is known of it."""
    known = entity.attribute() if isinstance(entity, Constant | Flags) else None
    return entity if known is None else known


@cache
def _zeros(type_: Type) -> Attribute:
    return cast("Attribute", Constant(type_, [terms.constant(0, sort_of(type_))]).attribute())


def _stand_in(attribute: AnyAttribute) -> Attribute:
    if isinstance(attribute, Flags):
        return no_flags(attribute.kind)
    return _zeros(attribute.type) if isinstance(attribute, Constant) else attribute


class Case:
    """`match` and then `rewrite` fill in the rest."""

    def __init__(
        self,
        plan: Plan,
        meanings: Meanings,
        elements: Mapping[int, Type],
        configuration: Configuration,
        model: Model | None = None,
    ) -> None:
        self.plan = plan
        self.meanings = meanings
        self.element_types = elements
        self.configuration = configuration
        self._model = model
        self.values: dict[int, Value] = {}  # by slot
        self.names: dict[Value, str] = {}
        self.matched: list[Op] = []
        self.created: list[Op] = []
        self.ops: dict[Op, Built] = {}
        self.evaluations: dict[Op, Evaluation] = {}
        self.premises: list[Term] = []  # the rule matches if they all hold
        self.flags_and_poison: list[Term] = []  # a counterexample sets as few as it can
        self.assumed: list[str] = []  # constraints without a meaning
        self.trusted: list[str] = []  # natives whose meanings leave out some of what they do
        self.replacement: Sequence[Value] = ()
        self._bindings: dict[Node, object] = {}
        self._elements: dict[Value, Elements] = {}
        self._unknowns = 0

    def given(self, model: Model) -> Case:
        return Case(self.plan, self.meanings, self.element_types, self.configuration, model)

    # Variables

    def _variable(self, name: str, place: int = 0, width: int = 1) -> Term:
        variable = terms.variable(name, place, width)
        if self._model is None:
            return variable
        return terms.constant(self._model.get(variable, 0), width)

    def _numbers(self, name: str, type_: Type) -> list[Term]:
        sort, width = sort_of(type_), width_of(type_)
        places = range(count_of(type_))
        return [terms.from_bits(self._variable(name, place, width), sort) for place in places]

    def _oddity(self, name: str, place: int = 0) -> Term:
        self.flags_and_poison.append(self._variable(name, place))
        return self.flags_and_poison[-1]

    def unknown(self) -> Term:
        self._unknowns += 1
        return self._variable(f"unknown {self._unknowns}")

    def is_constant(self, value: Value) -> Term:
        op = value.op
        if op is None:
            return self._variable(f"{self.names[value]} is constant")
        if op.name not in hooks_of(op.name).broadcasts:
            return terms.truth(self.ops[op].meaning.is_constant)
        source = self.numbers(op.operands[0])
        return self.is_constant(op.operands[0]) & (is_splat(source) if source.numbers else FALSE)

    def is_used(self, value: Value) -> Term:
        if any(user in self.matched for user in value.uses):
            return TRUE
        return ~self._oddity(f"{self.names[value]} is unused")

    def numbers(self, value: Value) -> Constant:
        return Constant(value.type, [element.number for element in self.elements(value)])

    def elements(self, value: Value) -> Elements:
        if value not in self._elements:
            if value.op is None:
                self._elements[value] = self._input(value)
            else:
                self.evaluate(value.op)
        return self._elements[value]

    def _input(self, value: Value) -> Elements:
        name = self.names[value]
        numbers = self._numbers(name, value.type)
        if not any(meaning.has_poison for meaning in self.plan.meanings):
            return list(map(Element, numbers))
        is_computed = ~self.is_constant(value)
        poisons = [self._oddity(f"{name} is poison", place) for place in range(len(numbers))]
        return [
            Element(it, poison & is_computed) for it, poison in zip(numbers, poisons, strict=True)
        ]

    def evaluate(self, op: Op) -> Evaluation:
        if op not in self.evaluations:
            meaning, attributes = self.ops[op]
            types = [operand.type for operand in op.operands]
            evaluation = Evaluation(types, op.signature.result_types, attributes)
            operands = list(map(self.elements, op.operands))
            try:
                results = meaning.compute(evaluation, operands)
            except InvalidOpError as complaint:
                if op in self.matched:
                    raise NoMatchError from None
                raise InvalidOpError(f"'{op.name}' {complaint}") from None
            self._elements.update(zip(op.results, results, strict=True))
            self.evaluations[op] = evaluation
        return self.evaluations[op]

    def _build(
        self,
        meaning: OpMeaning,
        operands: Sequence[Value],
        attributes: _Attributes,
        results: tuple[Type, ...],
    ) -> Op:
        plain = tuple([(name, _stand_in(it)) for name, it in attributes.items()])
        types = tuple([operand.type for operand in operands])
        signature = self.meanings.signature(meaning, types, plain, results)
        if isinstance(signature, str):
            raise InvalidOpError(signature)
        op = Op.build(signature, operands)
        self.ops[op] = Built(meaning, attributes)
        return op

    # The match

    def match(self) -> None:
        """Raises `NoMatchError` if it is plain that the rule does not match."""
        try:
            for site, chosen in zip(self.plan.sites, self.configuration.attributes, strict=True):
                self._match_op(site, chosen)
        except InvalidOpError:
            raise NoMatchError from None
        for node in self.plan.rule.match:
            if isinstance(node, CallNode):
                self._constrain(node)
        for op in self.matched:
            self.evaluate(op)

    def _type(self, slot: int) -> Type:
        element = self.element_types[self.plan.element_classes[slot]]
        return with_element(self.configuration.shapes[slot], element)

    def _name(self, slot: int, value: Value) -> None:
        self.values[slot] = value
        self.names[value] = self.plan.names[slot]

    def _match_op(self, site: Site, chosen: Chosen) -> None:
        node, name = site.node, self.plan.names[site.results[0]]
        for slot in site.operands:
            if slot not in self.values:
                self._name(slot, Value.build(self._type(slot), None, 0))
        results = tuple(map(self._type, site.results))
        named = dict(node.attributes)
        attributes: dict[str, AnyAttribute] = {}
        for key, choice in chosen:
            attributes[key] = self._flags(name, choice, named.get(key))
        if site.meaning.is_constant:
            attributes["value"] = self._constant(name, results[0], named.get("value"))
        operands = [self.values[slot] for slot in site.operands]
        op = self._build(site.meaning, operands, attributes, results)
        self.matched.append(op)
        self._bindings[node] = op
        for slot, result in zip(site.results, op.results, strict=True):
            self._name(slot, result)
        for key, entry in node.attributes:
            self._bind(entry, attributes[key])
        for entry, slots in zip(node.operands, site.entries, strict=True):
            self._bind_group(entry, [self.values[slot] for slot in slots])
        self._bind_types(node, results)

    def _flags(self, name: str, choice: Attribute | FlagSet, node: Node | None) -> AnyAttribute:
        if not isinstance(choice, FlagSet):
            return choice
        if node in self._bindings:
            return cast("AnyAttribute", self.read(node))
        flags = Flags(choice, {flag: self._oddity(f"{name} has {flag}") for flag in choice.names})
        return flags.attribute() or flags

    def _constant(self, name: str, type_: Type, node: Node | None) -> AnyAttribute:
        if node in self._bindings or (isinstance(node, AttributeNode) and node.constant):
            return cast("AnyAttribute", self.read(node))
        held = Constant(type_, self._numbers(name, type_))
        return held.attribute() or held

    def _bind_types(self, node: OperationNode, types: Sequence[Type]) -> None:
        for entry, group in zip(node.types, split(node.types, len(types)) or (), strict=False):
            self._bind_group(entry, types[group.start : group.stop])

    def _bind_group(self, node: Node, group: Sequence[object]) -> None:
        self._bind(node, tuple(group) if node.kind in (VALUES, TYPES) else group[0])

    def _bind(self, node: Node, entity: object) -> None:
        literal = getattr(node, "constant", None)
        earlier = self._bindings.setdefault(node, entity if literal is None else literal)
        if earlier is not entity:
            self._premise(_are_same(earlier, entity))
        typed = getattr(node, "type", None)
        if typed is not None:
            values = cast("Sequence[Value]", entity if isinstance(entity, tuple) else [entity])
            self._bind_group(typed, [value.type for value in values])

    def _premise(self, condition: Term) -> None:
        if condition is FALSE:
            raise NoMatchError
        self.premises += terms.conjuncts(condition)

    def read(self, node: Node | None) -> object:
        if node in self._bindings:
            return self._bindings[node]
        if isinstance(node, AttributeNode | TypeNode | TypesNode) and node.constant is not None:
            return node.constant
        if isinstance(node, RangeNode):
            return tuple(self._flat(node.items))
        if isinstance(node, ResultNode | ResultsNode):
            results = cast("Op", self.read(node.parent)).results
            if node.index is None:
                return results
            if node.index < len(results):
                result = results[node.index]
                return (result,) if node.kind == VALUES else result
        raise UnsupportedError("a variable that nothing binds has no meaning")

    def _flat(self, nodes: Sequence[Node]) -> list[object]:
        groups = [self.read(node) for node in nodes]
        return [it for group in groups for it in (group if isinstance(group, tuple) else [group])]

    # Natives

    def _constrain(self, node: CallNode) -> None:
        call = NativeCall(self, node, [self.read(arg) for arg in node.args], is_rewrite=False)
        if not call.has_meaning and not node.result_kinds:
            self.assumed.append(node.name)
            return
        results = call.results()
        holds = FALSE if results is None else terms.all_of(call.required)
        self._premise(~holds if node.negated else holds)
        if results is not None and not node.negated:
            self._bind_results(node, results, self.plan.rule.match)

    def _bind_results(
        self, call: CallNode, results: Sequence[object], nodes: Sequence[Node]
    ) -> None:
        for node in nodes if results else ():
            if isinstance(node, CallResultNode) and node.call is call:
                self._bind(node, _plain(results[node.index]))

    # The rewrite

    def rewrite(self) -> None:
        """Raises `InvalidOpError` if the rewrite would leave the IR broken."""
        root, is_replaced = self.matched[-1], False
        erased: list[Op] = []
        for node in self.plan.rule.rewrite:
            match node:
                case OperationNode():
                    self._create(node)
                case CallNode():
                    self._call_rewrite(node)
                case ReplaceNode():
                    if is_replaced or self.read(node.op) is not root:
                        raise UnsupportedError("replacing an op other than the root has no meaning")
                    is_replaced = True
                    self._replace(root, node)
                case EraseNode():
                    erased.append(cast("Op", self.read(node.op)))
                case TypeNode() | TypesNode() | AttributeNode() | RangeNode():
                    pass  # `read` gives these where they are used
                case ResultNode() | ResultsNode() | CallResultNode():
                    pass
                case (
                    OperandNode() | AnyOfNode() | ThroughNode() | OrElseNode()
                    | ArgumentNode() | YieldsNode()
                ):  # fmt: skip
                    raise AssertionError("only a match has this node")
                case _:
                    assert_never(node)
        if any(op not in self.matched[:-1] for op in erased):
            raise UnsupportedError("erasing the root or a new op has no meaning")
        if not is_replaced:
            raise UnsupportedError("a rewrite that does not replace its root has no meaning")
        for value in [*self.replacement, *[it for op in self.created for it in op.operands]]:
            if value.op is not None and value.op in erased:
                raise InvalidOpError(f"'{value.op.name}' is erased, but its result is still used")
        for op in self.created:
            self.evaluate(op)

    def _call_rewrite(self, node: CallNode) -> None:
        call = NativeCall(self, node, [self.read(arg) for arg in node.args], is_rewrite=True)
        results = call.results()
        if results is None or call.required:
            raise UnsupportedError(f"the meaning of the rewrite '{node.name}' may fail")
        self._bind_results(node, results, self.plan.rule.rewrite)

    def _create(self, node: OperationNode) -> None:
        meaning = self.meanings.op(node.name)
        attributes = {name: cast("AnyAttribute", self.read(it)) for name, it in node.attributes}
        operands = cast("list[Value]", self._flat(node.operands))
        types = self._result_types(node, meaning, operands, attributes)
        op = self._build(meaning, operands, attributes, types)
        self.created.append(op)
        self._bindings[node] = op
        self._bind_types(node, types)

    def _result_types(
        self,
        node: OperationNode,
        meaning: OpMeaning,
        operands: list[Value],
        attributes: _Attributes,
    ) -> tuple[Type, ...]:
        """Those written, else the replaced op's, else inferred."""
        is_open = [
            isinstance(it, TypeNode | TypesNode)
            and it.constant is None
            and it not in self._bindings
            for it in node.types
        ]
        if is_open and not any(is_open):
            return tuple(cast("list[Type]", self._flat(node.types)))
        replaced = replaced_ops(self.plan.rule).get(node)
        if replaced is not None:
            return cast("Op", self.read(replaced)).signature.result_types
        dialects = self.meanings.dialects
        info, types = dialects.op(meaning.name), None
        if info is not None and can_infer(dialects, meaning.name):
            own = DictAttr({name: _stand_in(it) for name, it in attributes.items()})
            complete = dialects.signature(meaning.name, EMPTY, own).attributes
            types = infer_result_types(info, [operand.type for operand in operands], complete)
        if types is None:
            raise InvalidOpError(f"the result types of '{meaning.name}' cannot be inferred")
        return types

    def _replace(self, root: Op, node: ReplaceNode) -> None:
        if node.with_op is not None:
            self.replacement = cast("Op", self.read(node.with_op)).results
        else:
            self.replacement = cast("list[Value]", self._flat(node.values))
        if len(self.replacement) != len(root.results):
            raise InvalidOpError(f"'{root.name}' is replaced with another number of values")
        for old, new in zip(root.results, self.replacement, strict=True):
            if old.type is not new.type and not _is_unused(self, old):
                raise InvalidOpError(f"a value of {old.type} is replaced with one of {new.type}")


def _is_unused(case: Case, value: Value) -> bool:
    unused = ~case.is_used(value)
    return unused is TRUE or any(premise is unused for premise in case.premises)


def _are_same(first: object, second: object) -> Term:
    if isinstance(first, Flags) or isinstance(second, Flags):
        raise UnsupportedError("comparing flags with what a native gives has no meaning")
    if not isinstance(first, Constant) and not isinstance(second, Constant):
        return terms.truth(first == second)
    left, right = (Constant.of(cast("AnyAttribute", it)) for it in (first, second))
    if left is None or right is None or left.type is not right.type:
        return FALSE
    pairs = zip(left.numbers, right.numbers, strict=True)
    return terms.all_of([a.bits().eq(b.bits()) for a, b in pairs])
