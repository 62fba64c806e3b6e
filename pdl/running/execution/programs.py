"""A module as something to run: where a run can start, and what it then needs."""

from __future__ import annotations

import re
from functools import cached_property

from interp.ir.attributes import IntegerAttr, StringAttr
from interp.ir.core import Module, Op, Registry
from interp.ir.dense import DenseAttr
from interp.ir.strings import quote
from interp.ir.symbols import has_body, is_function, symbol_name
from interp.ir.types import ComplexType, FloatType, FunctionType, MemRefType, Type, element_type
from interp.rewrite.rewriter import Rewriter
from interp.support.diagnostics import Source
from interp.text.printer import Printer, print_module
from interp.text.reader import read_module
from pdl.running.execution.arrays import count_scalars

_SYMBOL = re.compile(r'@([\w$.-]+)|@"((?:[^"\\]|\\.)*)"')
_MODULE_OPENING = re.compile(r'^"builtin\.module"\(\).*\(\{\n', re.MULTILINE)


class Program:
    """The text of a module. `functions` are those at its top level that have a body."""

    def __init__(self, source: Source, dialects: Registry) -> None:
        self.text = source.text
        self._source = source
        self._dialects = dialects
        self.module = read_module(source, dialects)
        self._symbols = {name: op for op in _top_level(self.module) if (name := symbol_name(op))}
        self.functions = {
            name: Function(self, name, op)
            for name, op in self._symbols.items()
            if is_function(op) and has_body(op)
        }

    @cached_property
    def _texts(self) -> dict[Op, str]:
        printer = Printer(self.module, custom=False)
        return {op: printer.op(op) for op in _top_level(self.module)}

    def _referred_to(self, op: Op) -> list[Op]:
        names = [plain or quoted for plain, quoted in _SYMBOL.findall(self._texts[op])]
        return [self._symbols[name] for name in names if name in self._symbols]

    def entries(self) -> list[Function]:
        """The public functions, and the private ones that those do not lead to."""
        public = [it for it in self.functions.values() if not it.is_private]
        reached = {op for function in public for op in function.needs}
        return public + [it for it in self.functions.values() if it.op not in reached]

    def reached_from(self, start: Op) -> list[Op]:
        """This op of the top level, and the symbols that it leads to."""
        reached, seen = [start], {start}
        for op in reached:
            new = [other for other in dict.fromkeys(self._referred_to(op)) if other not in seen]
            reached += new
            seen.update(new)
        return reached

    def spelled(self, ops: list[Op]) -> list[str]:
        """Ops of the top level, in a form to compare with those of another program."""
        return [_without_value_names(self._texts[op]) for op in ops]

    def outside_functions(self) -> list[Op]:
        """The ops of the top level that compute something, and that no run can reach."""
        return [
            op
            for op in _top_level(self.module)
            if not is_function(op) and (op.regions or not symbol_name(op))
        ]

    def only(self, kept: list[Op], added: str) -> str:
        """The module in generic form, with just these ops of its top level and some more text."""
        copy, wanted = read_module(self._source, self._dialects), set(kept)
        rewriter = Rewriter(copy)
        for op, twin in zip(_top_level(self.module), _top_level(copy), strict=True):
            if op not in wanted and symbol_name(op):
                rewriter.erase(twin)
        text = print_module(copy, "generic")
        opening = _MODULE_OPENING.search(text)
        at = opening.end() if opening else 0
        return f"{text[:at]}{added}\n{text[at:]}"


def _top_level(module: Module) -> list[Op]:
    return [op for block in module.root.regions[0].blocks for op in block]


def _without_value_names(text: str) -> str:
    numbers: dict[str, int] = {}

    def number(found: re.Match[str]) -> str:
        is_string = found[0].startswith('"')
        return found[0] if is_string else f"%{numbers.setdefault(found[0], len(numbers))}"

    return re.sub(r'"(?:[^"\\]++|\\.)*+"|%[\w$.-]+', number, text)


class Function:
    """One function of a program, with all that it calls."""

    def __init__(self, program: Program, name: str, op: Op) -> None:
        self.program = program
        self.name = name
        self.op = op

    @property
    def is_private(self) -> bool:
        visibility = self.op.attributes.get("sym_visibility")
        return isinstance(visibility, StringAttr) and visibility.value == "private"

    @property
    def reference(self) -> str:
        return f"@{quote(self.name)}"

    @property
    def type(self) -> FunctionType:
        held = getattr(self.op.attributes.get("function_type"), "value", None)
        assert isinstance(held, FunctionType)
        return held

    @property
    def outputs(self) -> list[Type]:
        """The types of its results, and then of the arguments that it can write to."""
        return [*self.type.results, *[it for it in self.type.inputs if isinstance(it, MemRefType)]]

    @cached_property
    def needs(self) -> list[Op]:
        return self.program.reached_from(self.op)

    @cached_property
    def ops(self) -> list[Op]:
        return [op for symbol in self.needs for op in symbol.walk()[1:]]

    def count_inputs(self) -> int:
        """The scalars in its arguments."""
        return sum(map(count_scalars, self.type.inputs))

    def is_same_as(self, other: Function) -> bool:
        return self.program.spelled(self.needs) == other.program.spelled(other.needs)

    def floats(self) -> set[FloatType]:
        """The types of float that it computes with."""
        types = {*self.type.inputs, *[value.type for op in self.ops for value in op.results]}
        elements = map(element_type, types)
        scalars = [it.element if isinstance(it, ComplexType) else it for it in elements]
        return {scalar for scalar in scalars if isinstance(scalar, FloatType)}

    def integers(self) -> list[int]:
        """Those that its constants hold throughout."""
        found = set()
        for op in self.ops:
            held = op.attributes.get("value") if op.has_trait("ConstantLike") else None
            if isinstance(held, DenseAttr) and held.is_known_splat:
                held = held.splat()
            if isinstance(held, IntegerAttr):
                found.add(held.value)
        return sorted(found)
