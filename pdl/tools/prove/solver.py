"""Asking Bitwuzla whether some conditions can all hold.

Each query gets a new solver, and its limit is a count of steps, so an answer depends neither on the
machine nor on earlier queries. Bitwuzla has no bf16: we hold one in an f32, and round it ourselves.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

from interp.ir.types import F32, FloatType
from interp.support.diagnostics import error
from interp.symbolic.terms import FALSE, Sort, Term, subterms

Model = Mapping[Term, int]
_Smt = Any  # Bitwuzla has no annotations

_BF16 = FloatType("bf16")
_ON_BOOLEANS = {"not": "NOT", "and": "AND", "or": "OR", "xor": "XOR"}
_TESTS = {
    "eq": "EQUAL", "ult": "BV_ULT", "slt": "BV_SLT", "feq": "FP_EQUAL", "flt": "FP_LT",
    "is_nan": "FP_IS_NAN", "umul_overflows": "BV_UMUL_OVERFLOW",
    "smul_overflows": "BV_SMUL_OVERFLOW",
}  # fmt: skip
_PLAIN = {
    "not": "BV_NOT", "and": "BV_AND", "or": "BV_OR", "xor": "BV_XOR", "add": "BV_ADD",
    "sub": "BV_SUB", "mul": "BV_MUL", "udiv": "BV_UDIV", "urem": "BV_UREM", "sdiv": "BV_SDIV",
    "srem": "BV_SREM", "shl": "BV_SHL", "lshr": "BV_SHR", "ashr": "BV_ASHR", "fneg": "FP_NEG",
    "fabs": "FP_ABS",
}  # fmt: skip
_ARITHMETIC = {"fadd": "FP_ADD", "fmul": "FP_MUL", "fdiv": "FP_DIV", "sqrt": "FP_SQRT"}
_CONVERSIONS = {
    "convert": "FP_TO_FP_FROM_FP",
    "from_signed": "FP_TO_FP_FROM_SBV",
    "from_unsigned": "FP_TO_FP_FROM_UBV",
}
_ROUNDINGS = {"even": "RNE", "away": "RNA", "up": "RTP", "down": "RTN", "zero": "RTZ"}


class Answer(NamedTuple):
    status: Literal["sat", "unsat", "unknown"]
    model: Model = MappingProxyType({})


class Solver:
    """Remembers its answers to queries that differ only in the names of their variables."""

    def __init__(self) -> None:
        try:
            import bitwuzla
        except ImportError:
            raise error("proving needs the Bitwuzla solver: pip install bitwuzla") from None
        self._bitwuzla = bitwuzla
        self._answers: dict[object, tuple[Answer, list[int]]] = {}

    def check(self, conditions: Sequence[Term], steps: int) -> Answer:
        if any(condition is FALSE for condition in conditions):
            return Answer("unsat")
        conditions = [condition for condition in conditions if not condition.is_constant]
        if not conditions:
            return Answer("sat")
        order = subterms(conditions)
        variables = [term for term in order if term.op == "variable"]
        key = steps, _shape(order, conditions)
        if key not in self._answers:
            answer = self._solve(order, conditions, steps)
            self._answers[key] = Answer(answer.status), list(answer.model.values())
        answer, values = self._answers[key]
        return answer._replace(model=dict(zip(variables, values, strict=False)))

    def _solve(self, order: Sequence[Term], conditions: Sequence[Term], steps: int) -> Answer:
        bitwuzla = self._bitwuzla
        translation = _Translation(bitwuzla)
        for term in order:
            translation.add(term)
        options = bitwuzla.Options()
        options.set(bitwuzla.Option.PRODUCE_MODELS, True)
        solver = bitwuzla.Bitwuzla(translation.manager, options)
        interrupts: list[BaseException] = []
        terminator = _terminator(steps, interrupts)
        next(terminator)
        solver.configure_terminator(terminator.__next__)
        solver.assert_formula(*map(translation.boolean, conditions), *translation.definitions)
        result = solver.check_sat()
        if interrupts:
            raise interrupts[0]
        if result != bitwuzla.Result.SAT:
            return Answer("unsat" if result == bitwuzla.Result.UNSAT else "unknown")
        model = {
            term: int(solver.get_value(translation.value(term)).value(2), 2)
            for term in order
            if term.op == "variable"
        }
        return Answer("sat", model)


def _terminator(steps: int, interrupts: list[BaseException]) -> Iterator[bool]:
    """Says at each step whether to stop.

    Bitwuzla would swallow Ctrl-C. Once started, a generator is always inside its `try`.
    """
    try:
        for _ in range(steps + 1):
            yield False
    except (KeyboardInterrupt, SystemExit) as interrupt:
        interrupts.append(interrupt)
    yield from itertools.repeat(True)


def _shape(order: Sequence[Term], conditions: Sequence[Term]) -> object:
    """All of a query but the names of its variables."""
    places = {term: place for place, term in enumerate(order)}
    nodes = [
        term.sort
        if term.op == "variable"
        else (term.op, term.sort, term.number, term.word, *map(places.__getitem__, term.args))
        for term in order
    ]
    return tuple(nodes), tuple(map(places.__getitem__, conditions))


class _Translation:
    """Our terms as Bitwuzla's. One of a single bit may be a boolean there."""

    def __init__(self, bitwuzla: Any) -> None:
        self._bitwuzla = bitwuzla
        self.manager = bitwuzla.TermManager()
        self.definitions: list[_Smt] = []  # of the variables that stand for the bits of floats
        self._values: dict[Term, _Smt] = {}
        self._booleans: dict[Term, _Smt] = {}
        self._functions: dict[object, _Smt] = {}
        self._bits: dict[_Smt, _Smt] = {}

    def boolean(self, term: Term) -> _Smt:
        if term in self._booleans:
            return self._booleans[term]
        return self._make("EQUAL", self._values[term], self._number(1, 1))

    def value(self, term: Term) -> _Smt:
        if term in self._values:
            return self._values[term]
        return self._make("ITE", self._booleans[term], self._number(1, 1), self._number(0, 1))

    def add(self, term: Term) -> None:
        """Its arguments must have been added."""
        if term.sort == 1 and term.op in _ON_BOOLEANS:
            self._booleans[term] = self._make(_ON_BOOLEANS[term.op], *map(self.boolean, term.args))
        elif term.op in _TESTS:
            self._booleans[term] = self._make(_TESTS[term.op], *map(self.value, term.args))
        elif term.op == "ite":
            condition, *branches = term.args
            self._values[term] = self._make(
                "ITE", self.boolean(condition), *map(self.value, branches)
            )
        else:
            self._values[term] = self._operation(term, list(map(self.value, term.args)))

    def _operation(self, term: Term, args: Sequence[_Smt]) -> _Smt:
        if term.op in _PLAIN:
            return self._make(_PLAIN[term.op], *args)
        match term.op:
            case "variable":
                return self.manager.mk_const(self._sort(term.sort))
            case "constant":
                return self._from_bits(self._number(term.number, term.width), term.sort)
            case "from_bits":
                return self._from_bits(args[0], term.sort)
            case "bits":
                bits = self._bits_of(args[0])
                return self._extract(bits, 16, 16) if term.args[0].sort is _BF16 else bits
            case "extract":
                return self._extract(args[0], term.number, term.width)
            case "zext" | "sext":
                kind = "BV_ZERO_EXTEND" if term.op == "zext" else "BV_SIGN_EXTEND"
                return self._make(kind, args[0], indices=[term.width - term.args[0].width])
            case "to_integer":
                return self._make("FP_TO_SBV", self._mode("zero"), args[0], indices=[term.width])
            case "integral":
                return self._make("FP_RTI", self._mode(term.word), args[0])
            case "apply" | "fmod":  # the solver's remainder is another one, and very slow
                return self._applied(term, args)
        return self._rounded(term, args)

    def _applied(self, term: Term, args: Sequence[_Smt]) -> _Smt:
        key = term.op, term.word, term.sort, *[arg.sort for arg in term.args]
        if key not in self._functions:
            result = self.manager.mk_bv_sort(term.width)
            sort = self.manager.mk_fun_sort([arg.sort() for arg in args], result)
            self._functions[key] = self.manager.mk_const(sort)
        return self._from_bits(self._make("APPLY", self._functions[key], *args), term.sort)

    def _rounded(self, term: Term, args: Sequence[_Smt]) -> _Smt:
        def rounded(mode: str) -> _Smt:
            if term.op in _CONVERSIONS:
                indices = self._format(term.sort)
                return self._make(_CONVERSIONS[term.op], self._mode(mode), *args, indices=indices)
            kind = "FP_FMA" if term.op == "fma" else _ARITHMETIC[term.op]
            return self._make(kind, self._mode(mode), *args)

        mode = term.word or "even"
        if term.sort is not _BF16:
            return rounded(mode)
        # For these four, an f32 has so many more bits that rounding twice does no harm.
        if term.op in _ARITHMETIC:
            return self._narrowed(rounded(mode), None, mode)
        is_exact = self._make("FP_EQUAL", rounded("up"), rounded("down"))
        return self._narrowed(rounded("zero"), is_exact, mode)

    def _narrowed(self, single: _Smt, is_exact: _Smt | None, mode: str) -> _Smt:
        """An f32 rounded to bf16. Unless `is_exact`, the true number is just further from zero."""
        bits = self._bits_of(single)
        if is_exact is not None:
            odd = self._make("BV_OR", bits, self._number(1, 32))
            bits = self._make("ITE", is_exact, bits, odd)
        none, most = self._number(0, 32), self._number(0xFFFF, 32)
        is_negative = self._make("BV_SLT", bits, none)
        last_bit = self._make("BV_ZERO_EXTEND", self._extract(bits, 16, 1), indices=[31])
        carries = {
            "even": self._make("BV_ADD", self._number(0x7FFF, 32), last_bit),
            "away": self._number(0x8000, 32),
            "up": self._make("ITE", is_negative, none, most),
            "down": self._make("ITE", is_negative, most, none),
            "zero": none,
        }
        narrow = self._extract(self._make("BV_ADD", bits, carries[mode]), 16, 16)
        is_nan = self._make("FP_IS_NAN", single)
        return self._make("ITE", is_nan, single, self._from_bits(narrow, _BF16))

    def _bits_of(self, number: _Smt) -> _Smt:
        if number not in self._bits:
            indices = [number.sort().fp_exp_size(), number.sort().fp_sig_size()]
            bits = self._bits[number] = self.manager.mk_const(self._sort(sum(indices)))
            read = self._make("FP_TO_FP_FROM_BV", bits, indices=indices)
            self.definitions.append(self._make("EQUAL", read, number))
        return self._bits[number]

    def _from_bits(self, bits: _Smt, sort: Sort) -> _Smt:
        if isinstance(sort, int):
            return bits
        if sort is _BF16:
            bits = self._make("BV_CONCAT", bits, self._number(0, 16))
        return self._make("FP_TO_FP_FROM_BV", bits, indices=self._format(sort))

    def _extract(self, bits: _Smt, low: int, width: int) -> _Smt:
        return self._make("BV_EXTRACT", bits, indices=[low + width - 1, low])

    def _number(self, bits: int, width: int) -> _Smt:
        return self.manager.mk_bv_value(self._sort(width), format(bits, "b"), 2)

    def _format(self, sort: Sort) -> list[int]:
        assert isinstance(sort, FloatType)
        form = (F32 if sort is _BF16 else sort).format
        return [form.exponent_bits, form.fraction_bits + 1]

    def _sort(self, width: Sort) -> _Smt:
        return self.manager.mk_bv_sort(width)

    def _mode(self, mode: str) -> _Smt:
        return self.manager.mk_rm_value(getattr(self._bitwuzla.RoundingMode, _ROUNDINGS[mode]))

    def _make(self, kind: str, *args: _Smt, indices: Sequence[int] = ()) -> _Smt:
        return self.manager.mk_term(getattr(self._bitwuzla.Kind, kind), list(args), list(indices))
