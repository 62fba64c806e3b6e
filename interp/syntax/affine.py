"""Reading affine maps and integer sets into one canonical text.

Dimensions and symbols are renamed, and expressions get those of MLIR's simplifications that
spelling alone decides: constants are folded, moved to the right, and dropped where neutral.
"""

from __future__ import annotations

from typing import NamedTuple

from interp.ir.attributes import TextAttr
from interp.support.limits import MAX_NESTING
from interp.syntax.scanner import Scanner

_DIVISIONS = ("floordiv", "ceildiv", "mod")


class _Binary(NamedTuple):
    operator: str
    left: _Expression
    right: _Expression
    depth: int
    symbolic: bool  # uses no dimension


_Expression = int | str | _Binary


def read_affine(scanner: Scanner) -> TextAttr:
    keyword = scanner.word()
    scanner.expect("<")
    reader = ExpressionReader(scanner)
    head = f"({reader.declare('()', 'd')})"
    if scanner.at("[") and (symbols := reader.declare("[]", "s")):
        head += f"[{symbols}]"
    if keyword == "affine_map":
        scanner.expect("->")
        body = f"{head} -> ({', '.join(scanner.delimited('()', reader.expression))})"
    else:
        scanner.expect(":")
        body = f"{head} : ({', '.join(scanner.delimited('()', reader.constraint)) or '0 == 0'})"
    scanner.expect(">")
    return TextAttr(keyword, body)


class ExpressionReader:
    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner
        self._names: dict[str, str] = {}

    def declare(self, brackets: str, prefix: str) -> str:
        start = self._scanner.pos
        names = self._scanner.delimited(brackets, self._scanner.word)
        for index, name in enumerate(names):
            if name in self._names:
                raise self._scanner.error(f"'{name}' is declared twice", start)
            self._names[name] = f"{prefix}{index}"
        return ", ".join([self._names[name] for name in names])

    def constraint(self) -> str:
        left = self.sum()
        relation = next(filter(self._scanner.accept, "><="), None)
        if relation is None:
            raise self._scanner.expected("'>=', '<=' or '=='")
        self._scanner.expect("=")
        right = self.sum()
        if relation == "<":
            left, right = right, left
        return f"{_spell(_add(left, _multiply(right, -1)))} {'==' if relation == '=' else '>='} 0"

    def sum(self) -> _Expression:
        total = self._product()
        while sign := next(filter(self._scanner.accept, "+-"), None):
            term = self._product()
            total = self._bounded(_add(total, term if sign == "+" else _multiply(term, -1)))
        return total

    def _product(self) -> _Expression:
        scanner = self._scanner
        left = self._operand()
        while scanner.at("*") or scanner.peek_word() in _DIVISIONS:
            start = scanner.pos
            operator = "*" if scanner.accept("*") else scanner.word()
            right = self._operand()
            if not (_symbolic(right) or (operator == "*" and _symbolic(left))):
                raise scanner.error(f"this '{operator}' is not affine", start)
            left = _multiply(left, right) if operator == "*" else _divide(operator, left, right)
            left = self._bounded(left)
        return left

    def _operand(self) -> _Expression:
        scanner = self._scanner
        scanner.descend()
        operand: _Expression
        if scanner.accept("-"):
            operand = _multiply(self._operand(), -1)
        elif scanner.accept("("):
            operand = self.sum()
            scanner.expect(")")
        elif scanner.at_integer():
            operand = self._bounded(scanner.integer())
        else:
            operand = self.variable()
        scanner.depth -= 1
        return operand

    def variable(self) -> str:
        """A dimension or a symbol, by its canonical name, such as `d0` or `s1`."""
        start, name = self._scanner.pos, self._scanner.word("an affine expression")
        if name not in self._names:
            raise self._scanner.error(f"'{name}' is not a dimension or a symbol", start)
        return self._names[name]

    def expression(self) -> str:
        return _spell(self.sum())

    def _bounded(self, expression: _Expression) -> _Expression:
        if _depth(expression) > MAX_NESTING:
            raise self._scanner.error(f"nested more than {MAX_NESTING} levels deep")
        if isinstance(expression, int) and not _fits(expression):
            raise self._scanner.error("this constant does not fit 64 bits", self._scanner.last - 1)
        return expression


def _fits(number: int) -> bool:
    return abs(number) < 1 << 63


def _depth(expression: _Expression) -> int:
    return expression.depth if isinstance(expression, _Binary) else 0


def _symbolic(expression: _Expression) -> bool:
    if isinstance(expression, _Binary):
        return expression.symbolic
    return isinstance(expression, int) or expression.startswith("s")


def _binary(operator: str, left: _Expression, right: _Expression) -> _Binary:
    depth = max(_depth(left), _depth(right)) + 1
    return _Binary(operator, left, right, depth, _symbolic(left) and _symbolic(right))


def _split(expression: _Expression, operator: str) -> tuple[_Expression, int] | None:
    """`rest` and `constant`, if the expression is `rest <operator> constant`."""
    if isinstance(expression, _Binary) and expression.operator == operator:
        return (expression.left, expression.right) if isinstance(expression.right, int) else None
    return None


def _commutative(operator: str, left: _Expression, right: _Expression) -> _Expression:
    neutral = int(operator == "*")
    if isinstance(left, int) and isinstance(right, int):
        folded = left * right if neutral else left + right
        return folded if _fits(folded) else _binary(operator, left, right)
    if isinstance(left, int) or (_symbolic(left) and not _symbolic(right)):
        left, right = right, left
    if right == neutral:
        return left
    if neutral and right == 0:
        return 0
    if inner := _split(left, operator):
        if not isinstance(right, int):
            return _commutative(operator, _commutative(operator, inner[0], right), inner[1])
        if isinstance(constant := _commutative(operator, inner[1], right), int):
            return _commutative(operator, inner[0], constant)
    if not neutral and isinstance(left, str) and isinstance(right, str) and left[0] == right[0]:
        left, right = sorted((left, right), key=lambda name: int(name[1:]))
    return _binary(operator, left, right)


def _add(left: _Expression, right: _Expression) -> _Expression:
    (first, a), (second, b) = (_split(side, "*") or (side, 1) for side in (left, right))
    if isinstance(first, str) and first == second and _fits(a + b):
        return _multiply(first, a + b)
    return _commutative("+", left, right)


def _multiply(left: _Expression, right: _Expression) -> _Expression:
    return _commutative("*", left, right)


def _divide(operator: str, left: _Expression, right: _Expression) -> _Expression:
    if isinstance(right, int) and right > 0:
        if isinstance(left, int):
            results = {"floordiv": left // right, "ceildiv": -(-left // right), "mod": left % right}
            return results[operator]
        if right == 1:
            return 0 if operator == "mod" else left
    return _binary(operator, left, right)


def _spell(expression: _Expression, tight: bool = False) -> str:
    if not isinstance(expression, _Binary):
        return str(expression)
    operator, left, right = expression[:3]
    if operator == "*" and right == -1:
        text = f"-{_spell(left, True)}"
    elif operator != "+":
        text = f"{_spell(left, True)} {operator} {_spell(right, True)}"
    elif isinstance(right, int) and right < 0:
        text = f"{_spell(left)} - {-right}"
    elif (scaled := _split(right, "*")) and scaled[1] < 0:
        text = f"{_spell(left)} - {_term(_multiply(scaled[0], -scaled[1]))}"
    else:
        text = f"{_spell(left)} + {_term(right)}"
    return f"({text})" if tight else text


def _term(expression: _Expression) -> str:
    return _spell(expression, isinstance(expression, _Binary) and expression.operator == "+")
