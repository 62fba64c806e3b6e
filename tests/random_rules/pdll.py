"""A random rule as PDLL, to try the front end's syntax, and slips of one token in it.

The text has the rule's structure but not quite its meaning: names vary, and parts are passed
through helpers or get further constraints. Most of it is valid.
"""

import re
from collections import Counter

from interp.bytecode.program import ATTRIBUTE, OP, TYPE, TYPES, VALUE, VALUES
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
    TypeNode,
    TypesNode,
)
from tests.random_rules.rules import random_rules

PRELUDE = """\
Constraint IsBig(v: Value);
Constraint IsWide(t: Type) [{ return success(); }];
Constraint Same(a: Attr, b: Attr);
Constraint Width(v: Value) -> Attr;
Constraint Split(o: Op) -> (first: Value, types: TypeRange);
Constraint Big(v: IsBig) -> IsBig => v;
Constraint Neg(v: Value) -> Value => op<toy.neg>(v);
Constraint Pair(o: Op, t: Type) -> (v: Value, t: Type) => (v = o.0, t = t);
Constraint Both(o: Op, p: Op) -> (one: Value, all: ValueRange) => (o, p);
Rewrite Make(v: ValueRange, t: IsWide) -> Op;
Rewrite Two(v: Value) -> (a: Attr, t: Type);
Rewrite Wrap(v: Value, t: Type) => op<toy.wrap>(v) -> (t);
Rewrite Drop(o: Op) { erase o; }
"""
INCLUDES = (
    '#include "mlir/Dialect/Arith/IR/ArithOps.td"\n#include "mlir/Dialect/SCF/IR/SCFOps.td"\n'
)
SORTS = {
    VALUE: "Value",
    VALUES: "ValueRange",
    TYPE: "Type",
    TYPES: "TypeRange",
    ATTRIBUTE: "Attr",
    OP: "Op",
}
# What may stand for each of the rule's names. An op's table changes how PDLL reads its groups.
OP_NAMES = {
    "toy.a": ["toy.a", "toy.a", "arith.addi"],
    "toy.b": ["toy.b", "toy.b.with", "scf.if"],
    "toy.new": ["toy.new", "toy.new", "arith.addi"],
    None: [""],
}
KEYS = {"j": ["j", '"a b"'], "k": ["k", "type"]}
_SIGNS = '( ) { } [ ] < > , ; : . = => -> _ 0 7 "s" % #include'
_KEYWORDS = "op attr type not with let erase replace rewrite return Pattern Constraint Rewrite"
_NAMES = "IsBig Make Neg v1 benefit"
SLIPS = [*SORTS.values(), *_SIGNS.split(), *_KEYWORDS.split(), *_NAMES.split()]


def random_pdll(rng, with_tables=False):
    """A file with one pattern. With `with_tables`, it includes the tables of some of its ops."""
    (rule,) = random_rules(rng, 1, departures=True, small=rng.random() < 0.25).rules
    speller = _Speller(rng, rule, with_tables)
    pattern = speller.pattern()
    return "".join([INCLUDES * with_tables, PRELUDE, *speller.declarations, pattern])


def _is_variable(node):
    """Whether the match binds it, so that it can be declared where it is first used."""
    may_be = isinstance(node, (OperandNode, TypeNode, AttributeNode))
    return isinstance(node, TypesNode) or (may_be and getattr(node, "constant", None) is None)


class _Speller:
    """Each node gets a `let`, or else is spelled where it is first used."""

    def __init__(self, rng, rule, with_tables):
        self.rng = rng
        self.rule = rule
        self.with_tables = with_tables
        self.uses = Counter(used for node in (*rule.match, *rule.rewrite) for used in node.inputs)
        self.names = {}
        self.declarations = []
        self.in_rewrite = False

    def pick(self, *choices):
        """A choice that spells nodes is a function, so that it runs only if it is picked."""
        choice = self.rng.choice(choices)
        return choice() if callable(choice) else choice

    def name(self, node):
        self.names[node] = f"v{len(self.names)}"
        return self.names[node]

    def pattern(self):
        options = self.pick("", "", " with benefit(3)", " with recursion, benefit(010)")
        lines = self.statements(self.rule.match)
        ops = [node for node in self.names if node.kind == OP]
        root = self.names[self.rule.root or ops[-1]]
        lines += [self.check(root) for _ in range(self.pick(0, 0, 1, 2))]
        self.in_rewrite = True
        steps = self.statements(self.rule.rewrite)
        is_one_change = len(steps) == 1 and not steps[0].startswith("Drop")
        for _ in range(self.pick(0, 0, 1) if is_one_change else self.pick(1, 1, 2)):
            steps = [f"rewrite {root} with {{", *[f"  {step}" for step in steps], "};"]
        body = "".join(f"  {line}\n" for line in (*lines, *steps))
        return f"Pattern P{options} {{\n{body}}}\n"

    def statements(self, nodes):
        used_here = {used for node in nodes for used in node.inputs}
        lines = []
        for node in nodes:
            can_wait = node in used_here and (self.uses[node] == 1 or _is_variable(node))
            if not (can_wait and self.rng.random() < 0.7):
                lines.append(self.statement(node))
        return lines

    def statement(self, node):
        if isinstance(node, EraseNode):
            return self.pick("erase {};", "erase {};", "Drop({});").format(self.use(node.op))
        if isinstance(node, ReplaceNode):
            return f"replace {self.use(node.op)} with {self.replacement(node)};"
        if isinstance(node, CallNode) and not node.result_kinds:
            return f"{'not ' * node.negated}{self.call(node)};"
        if _is_variable(node):
            constraints = self.constraints(node)
            return f"let {self.name(node)}: {constraints};"
        value = self.expression(node)
        # Without its sort, a value that is spelled as its op would be that op.
        may_infer = node.kind not in (VALUE, VALUES) and self.rng.random() < 0.5
        sort = f": {SORTS[node.kind]}" if node.kind and not may_infer else ""
        return f"let {self.name(node)}{sort} = {value};"

    def replacement(self, node):
        if node.with_op:
            return self.use(node.with_op)
        return f"({self.listed(node.values) or self.use(node.op) + '.0'})"

    def check(self, op):
        """A constraint that the rule does not have, for the syntax that it takes."""
        values = [name for node, name in self.names.items() if node.kind == VALUE]
        value = self.rng.choice(values or [op])
        return self.pick(
            f"not IsBig({value});",
            f'Same(Width({value}), attr<"8">);',
            f"IsBig(Split({op}).first);",
            f"Constraint(w: Value) {{ Big(w); IsBig({value}); }}({op});",
            f"let big{self.rng.randrange(1000)}: IsBig = {op};",
        )

    def use(self, node):
        if node in self.names:
            return self.names[node]
        if not _is_variable(node):
            return self.expression(node)
        constraints = self.constraints(node)
        is_anonymous = self.uses[node] == 1 and self.rng.random() < 0.5
        return f"{'_' if is_anonymous else self.name(node)}: {constraints}"

    def listed(self, nodes):
        return ", ".join(map(self.use, nodes))

    def constraints(self, variable):
        sort = SORTS[variable.kind]
        if variable.inputs:
            return f"{sort}<{self.use(variable.type)}>"
        others = {
            VALUE: ["[Value, IsBig]", "Big", "[Constraint(w: Value) { IsBig(w); }, Value]"],
            TYPE: ["IsWide", "F32" if self.with_tables else "Type"],
        }
        return self.pick(sort, *others.get(variable.kind, []))

    def expression(self, node):
        match node:
            case TypeNode():
                literal = f'type<"{node.constant}">'
                return self.pick(literal, literal, f"(a = {literal}).a")
            case AttributeNode():
                return self.pick(f'attr<"{node.constant}">', 'attr<"\\"s\\"">')
            case OperationNode():
                return self.operation(node)
            case ResultNode() | ResultsNode():
                return self.result(node)
            case RangeNode():
                return f"({self.listed(node.items)})"
            case CallNode():
                return self.call(node)
            case CallResultNode():
                return self.use(node.call)
        raise AssertionError(node)

    def call(self, node):
        """Of a native with the signature that this call needs, declared in the file or in place."""
        args = self.listed(node.args)
        parameters = ", ".join(f"p{at}: {SORTS[arg.kind]}" for at, arg in enumerate(node.args))
        gives = "".join(f" -> {SORTS[kind]}" for kind in node.result_kinds)
        if not node.negated and self.rng.random() < 0.3:
            return f"Constraint({parameters}){gives} [{{ code }}];({args})"
        name = f"{node.name}{len(self.declarations)}"
        self.declarations.append(f"Constraint {name}({parameters}){gives};\n")
        return f"{name}({args})"

    def result(self, node):
        op = self.use(node.parent)
        member = f"{op}.{node.index or 0}"
        if self.rng.random() < 0.06:
            return self.pick(f"{op}.1", f"{op}.1", f"({member})")  # these are often mistakes
        value = self.pick(op, member)
        if self.in_rewrite:
            return self.pick(value, value, f'Wrap({value}, type<"i32">)')
        if node.kind == VALUES:
            return self.pick(op, f"Both({op}, _: Op).all")
        return self.pick(value, member, f"Neg({value})", f"Pair({op}, _: Type).v")

    def operation(self, node):
        name = self.pick(*OP_NAMES[node.name])
        is_leaf = not (self.in_rewrite or node.operands)
        if is_leaf and self.uses[node] == 1 and self.rng.random() < 0.2:
            return f"_: {self.pick('Op', f'Op<{name}>', f'[Op<>, Op<{name}>]')}"
        if self.in_rewrite and len(node.types) == 1 and self.rng.random() < 0.2:
            return f"Make(({self.listed(node.operands)}), {self.use(node.types[0])})"
        operands = f"({self.listed(node.operands)})" if node.operands else self.pick("", "()")
        entries = ", ".join(self.attribute(key, value) for key, value in node.attributes)
        attributes = f" {{{entries}}}" if entries else ""
        types = f" -> ({self.listed(node.types)})" if node.types else self.pick("", " -> ()")
        return f"op<{name}>{operands}{attributes}{types}"

    def attribute(self, key, node):
        key = self.pick(*KEYS[key])
        values = [name for known, name in self.names.items() if known.kind == VALUE]
        if self.in_rewrite and values and self.rng.random() < 0.3:
            return f"{key} = Two({self.rng.choice(values)}).{self.pick('a', '0')}"
        if isinstance(node, AttributeNode) and node.constant and self.rng.random() < 0.3:
            return key
        return f"{key} = {self.use(node)}"


def slip(rng, text):
    """The program with one token dropped, added or changed."""
    tokens = list(re.finditer(r'"(?:[^"\\]|\\.)*"|\[\{.*?\}\]|#?\w+|->|=>|\S', text))
    start, end = rng.choice(tokens[-rng.choice([60, 200, len(tokens)]) :]).span()
    new = rng.choice(SLIPS)
    return rng.choice(
        [
            text[:start] + text[end:],
            f"{text[:start]} {new} {text[start:]}",
            f"{text[:start]} {new} {text[end:]}",
        ]
    )
