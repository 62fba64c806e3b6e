"""Examples of the StableHLO rules on regions, tuples and several results, as text.

Each is the body of a function that gives `%r`, a number, from `PRELUDE`'s values. `I` stands for
the type of a number, `V` for that of three, `E` for that of none, and `B` for that of a boolean.
"""

import re
from typing import NamedTuple

_TYPES = {"I": "tensor<i32>", "V": "tensor<3xi32>", "B": "tensor<i1>", "E": "tensor<0xi32>"}
_ARGUMENTS = "%x: I, %y: I, %v: V, %w: V, %p: B"
PRELUDE = """
%zero = stablehlo.constant dense<0> : I
%one = stablehlo.constant dense<1> : I
%minus = stablehlo.constant dense<-1> : I
%nine = stablehlo.constant dense<9> : I
%true = stablehlo.constant dense<true> : B
%false = stablehlo.constant dense<false> : B
"""
_CALLEES = """
func.func private @same2(%t: tuple<I, I>) -> tuple<I, I> { return %t : tuple<I, I> }
func.func private @same3(%t: tuple<I, I, I>) -> tuple<I, I, I> { return %t : tuple<I, I, I> }
"""
_CALLER = """
func.func @main() -> I {
  %x = stablehlo.constant dense<5> : I
  %y = stablehlo.constant dense<7> : I
  %v = stablehlo.constant dense<[3, 20, 100]> : V
  %w = stablehlo.constant dense<[-4, 6, 2]> : V
  %p = stablehlo.constant dense<true> : B
  %r = call @program(%x, %y, %v, %w, %p) : (I, I, V, V, B) -> I
  return %r : I
}
"""


def spelled(text):
    return re.sub(r"\b[IVBE]\b", lambda name: _TYPES[name[0]], text)


def function(body):
    program = f"func.func @program({_ARGUMENTS}) -> I {{{PRELUDE}{body}\nreturn %r : I\n}}"
    return spelled(program + _CALLEES)


def with_caller(text):
    return text + spelled(_CALLER)


def effect(name):
    return f"stablehlo.custom_call @{name}() {{has_side_effect = true}} : () -> ()\n"


def _branch(work, before):
    return f"{{\n{before}%b = stablehlo.{work} %x, %y : I\nstablehlo.return %b : I\n}}"


def branches(name, selector, count=2, before=("", "", ""), attributes=""):
    regions = ", ".join(map(_branch, ("add", "subtract", "multiply")[:count], before))
    takes = "B" if name == "if" else "I"
    return f'%r = "stablehlo.{name}"({selector}) ({regions}) {attributes} : ({takes}) -> I'


def loop(start, test, before=("", "")):
    """Counts `%i` up from `start` while `test` gives a true `%more`, and adds to `%sum`."""
    return f"""
%end:2 = stablehlo.while(%i = {start}, %sum = %x) : I, I cond {{
  {before[0]}%more = {test}
  stablehlo.return %more : B
}} do {{
  {before[1]}%next = stablehlo.add %i, %one : I
  %greater = stablehlo.add %sum, %y : I
  stablehlo.return %next, %greater : I, I
}}
%r = stablehlo.subtract %end#1, %end#0 : I"""


def below(limit):
    return f"stablehlo.compare LT, %i, {limit} : (I, I) -> B"


def reduce(first, second, initial="%zero, %one", dims="0", before=""):
    """Of `%v`, by `%a` and `%c`, and of `%w`, by `%b` and `%d`, into `%s`."""
    results = "I, I" if dims else "V, V"
    return f"""
%s:2 = "stablehlo.reduce"(%v, %w, {initial}) ({{
^bb0(%a: I, %b: I, %c: I, %d: I):
  {before}%first = stablehlo.{first} : I
  %second = stablehlo.{second} : I
  stablehlo.return %first, %second : I, I
}}) {{dimensions = array<i64{": " * bool(dims)}{dims}>}} : (V, V, I, I) -> ({results})
"""


def uses(*results):
    return f"%r = stablehlo.subtract {results[0]}, {results[-1] if results[1:] else '%y'} : I"


_DOT = "%r = stablehlo.dot_general %s#0, %s#1, contracting_dims = [0] x [0] : (V, V) -> I"
_MARKED = "}) {test.marker, "
SUM, PRODUCT = "add %a, %c", "multiply %d, %b"


def _rebuilt(first, second, size=2):
    """Tuples come out of a call and go into one, so that no other rule sees through them."""
    source, pair = f"tuple<{', '.join('I' * size)}>", "tuple<I, I>"
    items = ", ".join(["%x", "%y", "%nine"][:size])
    others = ", ".join(["%y", "%one", "%nine"][:size])
    return f"""
%made = stablehlo.tuple {items} : {source}
%other = stablehlo.tuple {others} : {source}
%t = func.call @same{size}(%made) : ({source}) -> {source}
%u = func.call @same{size}(%other) : ({source}) -> {source}
%a = stablehlo.get_tuple_element {first} : ({source}) -> I
%b = stablehlo.get_tuple_element {second} : ({source}) -> I
%again = stablehlo.tuple %a, %b : {pair}
%out = func.call @same2(%again) : ({pair}) -> {pair}
%r = stablehlo.get_tuple_element %out[1] : ({pair}) -> I"""


class Example(NamedTuple):
    rule: str
    body: str
    fires: bool = True


EXAMPLES = [
    Example("HloIfConstant", branches("if", "%true")),
    Example("HloIfConstant", branches("if", "%false")),
    Example("HloIfConstant", branches("if", "%p"), False),
    Example("HloIfConstant", branches("if", "%true", attributes="{test.marker}"), False),
    *[
        Example("HloCaseConstant", branches("case", index, 3))
        for index in ("%zero", "%one", "%minus", "%nine")
    ],
    Example("HloCaseConstant", branches("case", "%x", 3), False),
    Example("HloCaseOfOne", branches("case", "%x", 1)),
    Example("HloCaseOfOne", branches("case", "%x", 2), False),
    Example("HloWhileFalse", loop("%y", "stablehlo.constant dense<false> : B")),
    Example("HloWhileFalse", loop("%y", "stablehlo.and %p, %false : B")),
    Example("HloWhileFalse", loop("%nine", below("%nine"))),
    Example("HloWhileFalse", loop("%zero", below("%nine")), False),
    Example("HloWhileFalse", loop("%y", below("%nine")), False),
    Example("HloWhileFalse", loop("%zero", below("%y")), False),
    Example("HloReduceUnusedResults", reduce(SUM, PRODUCT) + uses("%s#0")),
    Example("HloReduceUnusedResults", reduce(SUM, PRODUCT) + uses("%s#1")),
    Example("HloReduceUnusedResults", reduce(SUM, "add %first, %d") + uses("%s#0")),
    Example("HloReduceUnusedResults", reduce(SUM, "add %first, %d") + uses("%s#1"), False),
    Example("HloReduceUnusedResults", reduce("add %a, %b", PRODUCT) + uses("%s#0"), False),
    Example("HloReduceUnusedResults", reduce(SUM, PRODUCT) + uses("%s#0", "%s#1"), False),
    Example(
        "HloReduceUnusedResults",
        reduce(SUM, PRODUCT).replace("}) {", _MARKED) + uses("%s#0"),
        False,
    ),
    Example("HloReduceNoDims", reduce(SUM, PRODUCT, dims="") + _DOT),
    Example("HloReduceNoDims", reduce(SUM, PRODUCT, "%zero, %nine", "") + _DOT, False),
    Example("HloReduceNoDims", reduce(SUM, "multiply %b, %c", dims="") + _DOT, False),
    Example("HloTupleOfElements", _rebuilt("%t[0]", "%t[1]")),
    Example("HloTupleOfElements", _rebuilt("%t[1]", "%t[0]"), False),
    Example("HloTupleOfElements", _rebuilt("%t[0]", "%u[1]"), False),
    Example("HloTupleOfElements", _rebuilt("%t[0]", "%t[1]", 3), False),
]
