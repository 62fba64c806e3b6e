"""Small programs written as Python expressions, and spelled for any element type.

    add(x, c(0))    ->    func.func @main(%x: tensor<144xi8>) ...

An operand written `c(...)` takes its type from the operands beside it.
"""

import math
import struct
from functools import cache
from typing import Any, NamedTuple

import pdl

EDGE_COUNT = 12
PAIRS = EDGE_COUNT**2
COMPLEX = "complex<f32>"
_FLOAT_LIMITS = {  # the least subnormal number and the greatest number
    "f16": (2.0**-24, 65504.0),
    "bf16": (2.0**-133, 255 * 2.0**120),
    "f32": (2.0**-149, (2**24 - 1) * 2.0**104),
    "f64": (2.0**-1074, (2**53 - 1) * 2.0**971),
}


class Unspellable(Exception):
    """The program makes no sense for this element type."""


def is_float(element):
    return element in _FLOAT_LIMITS


def width(element):
    return 64 if element == "index" else int(element.lstrip("bfiu"))


def edges(element):
    """Twelve numbers at which rules go wrong."""
    if element == COMPLEX:
        parts = edges("f32")
        return [complex(real, parts[(at * 5 + 1) % EDGE_COUNT]) for at, real in enumerate(parts)]
    if is_float(element):
        least, most = _FLOAT_LIMITS[element]
        return [0.0, -0.0, 1.0, -1.0, 0.1, 3.0, -7.5, least, most, math.inf, -math.inf, math.nan]
    half = 1 << width(element) - 1
    return [0, 1, -1, 2, -2, 3, 7, -8, 100, half - 1, half, half + 1]


def bits(number, element):
    if not is_float(element):
        if number != number or abs(number) == math.inf or number != int(number):
            raise Unspellable
        return int(number) % (1 << width(element))
    if element == "bf16":
        return bits(number, "f32") >> 16
    code = {"f16": ">e", "f32": ">f", "f64": ">d"}[element]
    return int.from_bytes(struct.pack(code, number))


def literal(number, element):
    if element == COMPLEX:
        return f"({literal(number.real, 'f32')}, {literal(number.imag, 'f32')})"
    if element == "i1":
        return "true" if bits(number, element) else "false"
    if element == "index":
        return str((bits(number, element) + 2**63) % 2**64 - 2**63)
    return f"0x{bits(number, element):X}"


class Type(NamedTuple):
    shape: tuple[int, ...] | None  # None for a scalar
    element: str

    def text(self, container):
        if self.shape is None:
            return self.element
        return f"{container}<{''.join(f'{size}x' for size in self.shape)}{self.element}>"

    def dense(self, numbers, container):
        """The attribute that holds these numbers, or the one number everywhere."""
        items = [literal(number, self.element) for number in numbers]
        if self.shape is None:
            return items[0] if self.element == "i1" else f"{items[0]} : {self.element}"
        if 0 in self.shape:
            items = [""]
        for size in reversed(self.shape if len(items) > 1 else ()):
            items = [f"[{', '.join(items[at : at + size])}]" for at in range(0, len(items), size)]
        return f"dense<{items[0]}> : {self.text(container)}"


class Leaf(NamedTuple):
    """An argument, or with `numbers` (a function of the element type) a constant."""

    name: str
    shape: tuple[int, ...] | None = None
    element: str | None = None
    numbers: Any = None

    def of(self, element):
        return self._replace(element=element)

    def shaped(self, *shape):
        return self._replace(shape=shape)


class Call(NamedTuple):
    """An op. `result` gives its type, and `body` its region, from the operands' types."""

    name: str
    operands: tuple
    properties: str = ""
    result: Any = lambda *types: types[-1]
    refuses: tuple[str, ...] = ()  # element types
    body: Any = None


def c(number):
    return Leaf("", numbers=number if callable(number) else lambda _: [number])


def listed(numbers):
    return Leaf("", (PAIRS,), numbers=lambda e: [numbers[at % len(numbers)] for at in range(PAIRS)])


def _extreme(highest):
    def numbers(element):
        if is_float(element) or element == COMPLEX:
            return [math.inf if highest else -math.inf]
        is_unsigned = element == "i1" or element.startswith("u")
        return [(0 if is_unsigned else 1 << width(element) - 1) - highest]

    return c(numbers)


x, y, p = Leaf("x"), Leaf("y"), Leaf("p", element="i1")
LOWEST, HIGHEST = _extreme(False), _extreme(True)
# Side by side, these two hold each pair of edge values.
A = Leaf("", (PAIRS,), numbers=lambda e: [number for number in edges(e) for _ in range(EDGE_COUNT)])
B = Leaf("", (PAIRS,), numbers=lambda e: edges(e) * EDGE_COUNT)
DIVISORS = listed([1, 3, -3, 7, 127, -127, 5])
SHIFTS = listed([0, 1, 2, 5, 7])


class Program:
    """`text` is the function, `arguments` their types by name, and `calls` its number of ops.

    Call number `marked` carries the extra attribute `marker`.
    """

    def __init__(self, root, dialect, element, marked=None):
        self._dialect, self._marked = dialect, marked
        self.container = "tensor" if dialect == "stablehlo" else "vector"
        self._usual = Type((PAIRS,) if dialect == "stablehlo" else None, element)
        self._lines, self._known = [], {}
        self.arguments, self.calls = {}, 0
        name, self.result = self._spell(root, self._usual)
        listing = ", ".join(f"%{it}: {self.spelled(of)}" for it, of in self.arguments.items())
        result = self.spelled(self.result)
        lines = [f"func.func @main({listing}) -> {result} {{", *self._lines]
        self.text = "\n  ".join([*lines, f"return {name} : {result}"]) + "\n}\n"

    def spelled(self, type_):
        return type_.text(self.container)

    def _spell(self, node, beside):
        if isinstance(node, Call):
            if id(node) not in self._known:
                self._known[id(node)] = self._call(node)
            return self._known[id(node)]
        like = beside if node.numbers else self._usual
        type_ = Type(like.shape if node.shape is None else node.shape, node.element or like.element)
        if not node.numbers:
            assert self.arguments.setdefault(node.name, type_) == type_
            return f"%{node.name}", type_
        value = type_.dense(node.numbers(type_.element), self.container)
        return self._add(f'"{self._dialect}.constant"() <{{value = {value}}}>', [], type_)

    def _call(self, call):
        spelled, beside = {}, self._usual
        waits = [isinstance(it, Leaf) and it.numbers and it.shape is None for it in call.operands]
        for at in sorted(range(len(waits)), key=lambda at: bool(waits[at])):
            spelled[at] = self._spell(call.operands[at], beside)
            if not waits[at] and (at or not call.name.endswith(".select")):
                beside = spelled[at][1]
        names = [spelled[at][0] for at in range(len(waits))]
        types = [spelled[at][1] for at in range(len(waits))]
        if (types or [self._usual])[-1].element in call.refuses:
            raise Unspellable
        head = f'"{call.name}"({", ".join(names)})'
        head += f" <{{{call.properties}}}>" if call.properties else ""
        head += f" ({call.body(*types)})" if call.body else ""
        head += " {test.marker}" * (self.calls == self._marked)
        self.calls += 1
        return self._add(head, types, call.result(*types or [self._usual]))

    def _add(self, head, types, result):
        name, inputs = f"%{len(self._lines)}", ", ".join(map(self.spelled, types))
        self._lines.append(f"{name} = {head} : ({inputs}) -> {self.spelled(result)}")
        return name, result


class Example(NamedTuple):
    """`rule` fires on `root` for just the element types `on`; with none, it is a near miss."""

    rule: str
    root: Call
    on: tuple[str, ...] = ()


@cache
def library(*names):
    return pdl.load_rules(*names)


def rewritten(text, *names):
    return pdl.rewrite(text, library(*names), dce=True, cse=True)


def spellings(root, dialect, elements):
    """The program for each element type for which it makes sense."""
    for element in elements:
        try:
            yield element, Program(root, dialect, element)
        except Unspellable:
            continue
