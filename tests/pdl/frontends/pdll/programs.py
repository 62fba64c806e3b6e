"""Random PDLL programs, mostly valid, and slips of one token in them."""

import re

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
SORTS = ("Value", "ValueRange", "Type", "TypeRange", "Attr", "Op")
_SIGNS = '( ) { } [ ] < > , ; : . = => -> _ 0 7 "s" % #include'
_KEYWORDS = "op attr type not with let erase replace rewrite return Pattern Constraint Rewrite"
SLIPS = [*SORTS, *_SIGNS.split(), *_KEYWORDS.split(), "IsBig", "Make", "Neg", "v1", "benefit"]


class Writer:
    """Writes one program. No op is built where mlir-pdll would build it twice."""

    def __init__(self, random, with_tables):
        self.random = random
        self.with_tables = with_tables
        self.variables = []
        self.count = 0

    def program(self):
        options = self.pick("", "", " with benefit(3)", " with recursion, benefit(010)")
        match = [self.statement(False) for _ in range(self.pick(0, 0, 0, 1, 2))]
        root = self.operation(False, 3)
        match.append(f"let root = {root};")
        self.variables.append(("root", "Op"))
        match += [self.check() for _ in range(self.random.randrange(3))]
        body = "\n  ".join([*match, self.change(2)])
        return f"{INCLUDES * self.with_tables}{PRELUDE}Pattern P{options} {{\n  {body}\n}}\n"

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def several(self, write, most=3):
        return ", ".join(write() for _ in range(self.random.randint(1, most)))

    def fresh(self, sort):
        self.count += 1
        self.variables.append((f"v{self.count}", sort))
        return f"v{self.count}"

    def known(self, sort):
        names = [name for name, its_sort in self.variables if its_sort == sort]
        return self.random.choice(names) if names else None

    def constraints(self, sort, depth):
        return {
            "Value": lambda: self.pick(
                "Value",
                "[Value, IsBig]",
                "Big",
                "[Constraint(w: Value) { IsBig(w); }, Value]",
                lambda: f"Value<{self.expression('Type', False, depth - 1)}>",
            ),
            "ValueRange": lambda: self.pick("ValueRange", "ValueRange<_: TypeRange>"),
            "Type": lambda: self.pick("Type", "IsWide", "F32" if self.with_tables else "Type"),
            "TypeRange": lambda: "TypeRange",
            "Attr": lambda: self.pick("Attr", "Attr<_: Type>"),
            "Op": lambda: self.pick("Op", "Op<toy.x>", "[Op<>, Op<arith.addi>]"),
        }[sort]()

    def expression(self, sort, in_rewrite, depth):
        def inner(of):
            return self.expression(of, in_rewrite, depth - 1)

        def inline():
            constraints = self.constraints(sort, depth)
            return f"{self.pick('_', lambda: self.fresh(sort))}: {constraints}"

        def op():
            return self.operation(in_rewrite, depth - 1)

        def named_op():
            return self.known("Op") or op()

        choices = {"Type": ['type<"i32">'], "Attr": ['attr<"1 : i8">', 'attr<"\\"s\\"">']}.get(
            sort, []
        )
        choices += [self.known(sort)] * 3 if self.known(sort) else []
        if not in_rewrite:
            choices += [inline] * 2
        if depth > 0 and in_rewrite:
            choices += {
                "Value": [
                    op,
                    lambda: f"{named_op()}.0",
                    lambda: f"Wrap({inner('Value')}, {inner('Type')})",
                ],
                "ValueRange": [op, "()", lambda: f"({self.known('Value') or 'root.0'})"],
                "Type": [lambda: f"Two({inner('Value')}).t"],
                "TypeRange": ["()"],
                "Attr": [lambda: f"Two({inner('Value')}).0"],
                "Op": [op, lambda: f"Make({inner('ValueRange')}, {inner('Type')})"],
            }[sort]
        elif depth > 0:
            choices += {
                "Value": [
                    op,
                    lambda: f"{named_op()}.{self.pick(0, 1)}",
                    lambda: f"Neg({inner('Value')})",
                ],
                "ValueRange": [op, lambda: f"Both({inner('Op')}, {inner('Op')}).all"],
                "Type": [lambda: f"(a = {inner('Type')}).a"],
                "TypeRange": [],
                "Attr": [],
                "Op": [op],
            }[sort]
        return self.pick(*choices or [{"Op": "root", "TypeRange": "()"}.get(sort, "root.0")])

    def operation(self, in_rewrite, depth):
        def one_of(*sorts):
            return lambda: self.expression(self.pick(*sorts), in_rewrite, depth)

        def attribute():
            key = self.pick("k", "type", '"a b"')
            return self.pick(key, lambda: f"{key} = {one_of('Attr')()}")

        name = self.pick("toy.a", "toy.b.with", "arith.addi", "scf.if", "toy.c" * in_rewrite)
        operands = self.pick(
            "", "()", *[lambda: f"({self.several(one_of('Value', 'ValueRange'), 2)})"] * 4
        )
        attributes = self.pick("", "", lambda: f" {{{self.several(attribute, 2)}}}")
        types = self.pick(
            "", " -> ()", *[lambda: f" -> ({self.several(one_of('Type', 'TypeRange'), 2)})"] * 2
        )
        return f"op<{name}>{operands}{attributes}{types}"

    def statement(self, in_rewrite):
        sort = self.pick(*SORTS)
        if not in_rewrite and self.random.random() < 0.5:
            constraints = self.constraints(sort, 1)
            return f"let {self.fresh(sort)}: {constraints};"
        value = self.expression(sort, in_rewrite, 2)
        return f"let {self.fresh(sort)}: {sort} = {value};"

    def check(self):
        value = self.known("Value") or "root"
        return self.pick(
            f"IsBig({value});",
            f"not IsBig({value});",
            f'Same(Width({value}), attr<"8">);',
            "IsBig(Split(root).first);",
            f"Constraint(w: Value) [{{ code }}];({value});",
            f"Constraint(w: Value) {{ Big(w); IsBig({value}); }}(root);",
            lambda: f"let {self.fresh('Attr')} = Width({value});",
            lambda: f"let {self.fresh('Value')}: IsBig = root;",
        )

    def change(self, depth):
        def replacement():
            return self.expression(self.pick("Op", "Value"), True, 2)

        def block():
            outer = list(self.variables)
            lets = [self.statement(True) for _ in range(self.random.randrange(3))]
            last = self.pick("Drop(root);", lambda: self.change(depth - 1))
            self.variables = outer
            return "rewrite root with {\n    " + "\n    ".join([*lets, last]) + "\n  };"

        return self.pick(
            "erase root;",
            lambda: f"replace root with {self.operation(True, 2)};",
            lambda: f"replace root with ({self.several(replacement)});",
            *[block] * depth,
        )


def program(random, with_tables=False):
    return Writer(random, with_tables).program()


def slip(random, text):
    """The program with one token dropped, added or changed."""
    tokens = list(re.finditer(r'"(?:[^"\\]|\\.)*"|\[\{.*?\}\]|#?\w+|->|=>|\S', text))
    start, end = random.choice(tokens[-random.choice([40, 120, len(tokens)]) :]).span()
    new = random.choice(SLIPS)
    return random.choice(
        [
            text[:start] + text[end:],
            f"{text[:start]} {new} {text[start:]}",
            f"{text[:start]} {new} {text[end:]}",
        ]
    )
