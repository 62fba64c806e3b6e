"""Random rules over so few names and shapes that they share predicates, and tie."""

from interp.bytecode.program import ATTRIBUTE, TYPE, TYPES, VALUE, VALUES
from interp.ir.attributes import IntegerAttr
from interp.ir.types import I32, I64
from interp.support.diagnostics import Source, Span
from pdl.rules.model import (
    AttributeNode,
    CallNode,
    CallResultNode,
    EraseNode,
    OperandNode,
    OperationNode,
    RangeNode,
    ReplaceNode,
    ResultNode,
    ResultsNode,
    Rule,
    RuleFile,
    TypeNode,
    TypesNode,
)
from pdl.rules.roots import candidates

SPAN = Span(Source("random.pdll", "random"), 0, 6)
NAMES = ["toy.a", "toy.b"]
KEYS = ["j", "k"]
# In lists of these shapes, no group has the number and arity of a group in another shape.
SHAPES_AS_IN_MLIR = [(), (0,), (0,), (0,), (0, 0), (0, 0), (1,), (1,), (0, 1), (1, 0)]
OTHER_SHAPES = [(1, 1), (0, 1, 0)]
NATIVES = {
    "Holds": lambda *_: (),
    "Fails": lambda *_: None,
    "IsRange": lambda first, *_: () if isinstance(first, tuple) else None,
    f"Give_{ATTRIBUTE}": lambda *_: (IntegerAttr(0, I32),),
    f"Give_{TYPE}": lambda *_: (I32,),
}


def random_rules(rng, count, departures=False, small=False):
    """With `departures`, they also do what our matcher deliberately treats unlike MLIR's.

    With `small`, each replaces one or two levels of ops by others like them, so that the rules
    often hide and feed each other.
    """
    make = _Maker.small_rule if small else _Maker.rule
    return RuleFile(tuple(make(_Maker(rng, departures), f"R{index}") for index in range(count)))


class _Maker:
    def __init__(self, rng, departures):
        self.rng = rng
        self.departures = departures
        self.shapes = SHAPES_AS_IN_MLIR + OTHER_SHAPES * departures
        self.nodes = []

    def chance(self, probability):
        return self.rng.random() < probability

    def add(self, cls, *args):
        self.nodes.append(cls(*args, span=SPAN))
        return self.nodes[-1]

    def earlier(self, *classes, kind=None):
        return [n for n in self.nodes if isinstance(n, classes) and kind in (None, n.kind)]

    def reuse(self, kind, *classes, only_as_departure=()):
        nodes = self.earlier(*classes, *only_as_departure * self.departures, kind=kind)
        return self.rng.choice(nodes) if nodes and self.chance(0.25) else None

    def returned(self, kind, args):
        call = self.add(CallNode, f"Give_{kind}", args, (kind,))
        return self.add(CallResultNode, call, 0)

    def computed(self, kind):
        """Sometimes, what a constraint returns."""
        nodes = self.earlier(OperandNode, AttributeNode, CallResultNode)
        if nodes and self.chance(0.04):
            return self.returned(kind, (self.rng.choice(nodes),))
        return self.reuse(kind, only_as_departure=(CallResultNode,))

    def type(self, is_range=False):
        if is_range:
            constant = (I32,) if self.chance(0.15) else None
            return self.reuse(TYPES, only_as_departure=(TypesNode,)) or self.add(
                TypesNode, constant
            )
        constant = self.rng.choice([I32, I64]) if self.chance(0.2) else None
        return self.reuse(TYPE, TypeNode) or self.computed(TYPE) or self.add(TypeNode, constant)

    def attribute(self):
        if node := self.reuse(ATTRIBUTE, AttributeNode) or self.computed(ATTRIBUTE):
            return node
        if self.chance(0.5):
            return self.add(AttributeNode, IntegerAttr(self.rng.randrange(2), I32))
        return self.add(AttributeNode, None, self.type() if self.chance(0.4) else None)

    def result(self, op, is_range):
        shape = [entry.kind == TYPES for entry in op.types]
        groups = [i for i in range(len(shape)) if any(shape[: i + 1]) and shape[i] == is_range]
        if groups and len(shape) > 1:
            return self.add(ResultsNode, op, self.rng.choice(groups), is_range)
        if is_range:
            return self.add(ResultsNode, op)
        return self.add(ResultNode, op, self.rng.randrange(len(shape) or 1))

    def operand(self, is_range, depth):
        kind = VALUES if is_range else VALUE
        if node := self.reuse(kind, OperandNode, only_as_departure=(ResultNode, ResultsNode)):
            return node
        if depth and self.chance(0.4):
            return self.result(self.reuse(None, OperationNode) or self.op(depth - 1), is_range)
        return self.add(OperandNode, self.type(is_range) if self.chance(0.2) else None, is_range)

    def op(self, depth, link=None):
        """`link` is a value that must be among its operands."""
        rng = self.rng
        shapes = [s for s in self.shapes if link is None or (link.kind == VALUES) in s]
        shape = rng.choice(shapes)
        linked = shape.index(link.kind == VALUES) if link else None
        operands = tuple(
            link if index == linked else self.operand(bool(is_range), depth)
            for index, is_range in enumerate(shape)
        )
        keys = rng.sample(KEYS, rng.choice([0, 0, 1, 2]))
        keys += keys[:1] * (self.departures and self.chance(0.1))
        attributes = tuple((key, self.attribute()) for key in keys)
        types = tuple(self.type(bool(is_range)) for is_range in rng.choice(self.shapes[1:]))
        name = rng.choice(NAMES) if self.chance(0.8) else None
        return self.add(OperationNode, name, operands, attributes, types)

    def other_root(self):
        link = self.rng.choice(self.earlier(OperandNode, OperationNode))
        for _ in range(self.rng.choice([1, 1, 2])):
            if isinstance(link, OperationNode):
                link = self.result(link, self.chance(0.2))
            link = self.op(1, link)

    def constraint(self):
        rng = self.rng
        if self.chance(0.2):
            self.add(AttributeNode, IntegerAttr(7, I32))
        nodes = [node for node in self.nodes if node.kind]
        args = tuple(rng.choices(nodes, k=rng.choice([1, 1, 2])))
        if self.chance(0.3):
            self.returned(rng.choice([ATTRIBUTE, TYPE]), args)
        else:
            name = rng.choice(["Holds", "Holds", "Fails", "IsRange"])
            self.add(CallNode, name, args, (), (name != "Holds") ^ self.chance(0.1))

    def rewrite(self, root, others):
        rng, match = self.rng, list(self.nodes)

        def some(*kinds):
            nodes = [node for node in self.nodes if node.kind in kinds]
            return tuple(rng.choices(nodes, k=rng.randrange(3))) if nodes else ()

        for _ in range(rng.randrange(3)):
            attributes = tuple(zip(KEYS, some(ATTRIBUTE), strict=False))
            built = self.add(OperationNode, "toy.new", some(VALUE, VALUES), attributes, some(TYPE))
            if self.chance(0.4):
                self.add(ReplaceNode, root, built)
            elif self.chance(0.5):
                self.add(ResultNode, built, 0)
        if self.chance(0.2):
            self.add(RangeNode, some(VALUE, VALUES), VALUES)
        if self.chance(0.4):
            self.add(ReplaceNode, root, None, some(VALUE, VALUES))
        for op in (root, *others):
            self.add(EraseNode, op)
        return tuple(match), tuple(self.nodes[len(match) :])

    def rule(self, name):
        rng = self.rng
        root = self.op(2)
        for _ in range(rng.choice([0, 0, 0, 0, 1, 1, 2, 4])):
            self.other_root()
        for _ in range(rng.choice([0, 0, 0, 1, 2])):
            self.constraint()
        others = candidates(Rule(name, 0, tuple(self.nodes), None, (), SPAN))
        match, rewrite = self.rewrite(root, [op for op in others if op is not root])
        forced = root if self.chance(0.6) else None
        return Rule(name, rng.randrange(2), match, forced, rewrite, SPAN)

    def small_op(self, leaf, type_, depth):
        """`leaf()` gives an operand that no op of the rule defines."""
        rng = self.rng
        operands = []
        for _ in range(rng.choice([1, 1, 2])):
            if depth and self.chance(0.3):
                operands.append(self.result(self.small_op(leaf, type_, depth - 1), False))
            else:
                operands.append(leaf())
        attributes = ()
        if self.chance(0.4):
            attributes = (("k", self.add(AttributeNode, IntegerAttr(rng.randrange(2), I32))),)
        return self.add(OperationNode, rng.choice(NAMES), tuple(operands), attributes, (type_,))

    def small_rule(self, name):
        type_ = self.add(TypeNode)
        root = self.small_op(
            lambda: self.reuse(VALUE, OperandNode) or self.add(OperandNode), type_, 1
        )
        match = tuple(self.nodes)
        built = self.small_op(lambda: self.rng.choice(self.earlier(OperandNode)), type_, 1)
        self.add(ReplaceNode, root, built)
        rewrite = tuple(self.nodes[len(match) :])
        return Rule(name, self.rng.randrange(2), match, root, rewrite, SPAN)
