"""MLIR's floating-point formats: Python floats to bit patterns and back."""

import math
from typing import NamedTuple


class FloatFormat(NamedTuple):
    """`specials` says which patterns are not numbers.

    ieee: the top exponent holds infinities and NaNs. top: only all ones is NaN. zero: the pattern
    of -0.0 is NaN. none: every pattern is a number. scale: like top, with no sign and no zero.
    unsigned: like top, with no sign.
    """

    exponent_bits: int
    fraction_bits: int
    bias: int
    specials: str = "ieee"
    explicit_one: bool = False  # x87 stores the significand's leading bit

    @property
    def has_sign(self) -> bool:
        return self.specials not in ("scale", "unsigned")

    @property
    def width(self) -> int:
        return self.has_sign + self.exponent_bits + self.explicit_one + self.fraction_bits

    def decode(self, bits: int) -> float:
        """Exact, except in formats wider than a Python float."""
        fraction = bits & (1 << self.fraction_bits) - 1
        top = (1 << self.exponent_bits) - 1
        exponent = bits >> self.fraction_bits + self.explicit_one & top
        if self.specials == "scale":
            return math.nan if exponent == top else math.ldexp(1, exponent - self.bias)
        sign = -1.0 if bits >> self.width - 1 and self.specials != "unsigned" else 1.0
        if self.specials == "ieee" and exponent == top:
            return math.copysign(math.nan if fraction else math.inf, sign)
        if bits == self._nan(sign < 0):
            return math.nan
        significand = fraction | bool(exponent) << self.fraction_bits
        try:
            return sign * math.ldexp(significand, max(exponent, 1) - self.bias - self.fraction_bits)
        except OverflowError:
            return sign * math.inf

    def encode(self, number: float) -> int:
        """Round to nearest, ties to even. Overflow gives infinity, else NaN, else the largest."""
        negative = math.copysign(1, number) < 0
        if self.specials == "scale":
            return self._encode_scale(number)
        if self.specials == "unsigned" and negative:
            return 0 if number == 0 else self._first_special()
        sign = negative << self.width - 1
        if math.isnan(number):
            return self._nan(negative) or 0
        first_special = self._first_special()
        magnitude = first_special if math.isinf(number) else self._round(abs(number))
        if magnitude >= first_special:
            if self.specials == "none":
                return sign | first_special - 1
            if self.specials != "ieee":
                return self._nan(negative) or 0
            magnitude = first_special
        if magnitude == 0 and self.specials == "zero":
            return 0
        return sign | self._stored(magnitude)

    def _round(self, number: float) -> int:
        if number == 0:
            return 0
        exponent = max(math.frexp(number)[1] - 1, 1 - self.bias)
        significand = round(math.ldexp(number, self.fraction_bits - exponent))
        # The significand's leading bit adds one to the exponent field, as does a rounding carry.
        return (exponent + self.bias - 1 << self.fraction_bits) + significand

    def _encode_scale(self, number: float) -> int:
        top = (1 << self.exponent_bits) - 1
        if number < 0 or not math.isfinite(number):
            return top
        if number == 0:
            return 0
        fraction, exponent = math.frexp(number)
        return min(top, max(0, exponent - (fraction < 0.75) + self.bias))

    def _first_special(self) -> int:
        patterns = 1 << self.exponent_bits + self.fraction_bits
        counts = {"ieee": 1 << self.fraction_bits, "top": 1, "unsigned": 1}
        return patterns - counts.get(self.specials, 0)

    def _stored(self, magnitude: int) -> int:
        if not self.explicit_one:
            return magnitude
        exponent, fraction = divmod(magnitude, 1 << self.fraction_bits)
        return (exponent << 1 | bool(exponent)) << self.fraction_bits | fraction

    def _nan(self, negative: bool) -> int | None:
        sign = negative << self.width - 1
        if self.specials == "ieee":
            return sign | self._stored(self._first_special() | 1 << self.fraction_bits - 1)
        if self.specials in ("top", "unsigned"):
            return sign | self._first_special()
        return 1 << self.width - 1 if self.specials == "zero" else None

    def spell(self, bits: int) -> str:
        """As MLIR prints it: six digits if they read back, else all that count, else in hex."""
        number = self.decode(bits)
        if math.isfinite(number):
            sign = "-" * (math.copysign(1, number) < 0)
            digits, power = _leading_digits(abs(number), 6)
            text = f"{sign}{digits[0]}.{digits[1:]:0<6}e{power:+03}"
            if self.encode(float(text)) == bits:
                return text
            text = sign + _in_full(abs(number), 2 + (self.fraction_bits + 1) * 59 // 196)
            if "." in text and self.encode(float(text)) == bits:
                return text
        return f"0x{bits:X}"


def _leading_digits(number: float, count: int) -> tuple[str, int]:
    """At most `count` digits without final zeros, and the power of ten of the first.

    LLVM cuts the exact decimal by an estimate (59/196 is log 2) before it rounds, which at times
    leaves no digit to round by. So 0.9 as an f32 has the six digits 899999.
    """
    if number == 0:
        return "0", 0
    numerator, denominator = number.as_integer_ratio()
    places = denominator.bit_length() - 1
    exact = numerator * 5**places
    cut = max(0, exact.bit_length() - (count * 196 + 58) // 59) * 59 // 196
    digits = str(exact // 10**cut)
    if (spare := len(digits) - count) > 0:
        digits = str(int(digits[:count]) + (digits[count] >= "5")) + "0" * spare
    return digits.rstrip("0"), len(digits) - 1 + cut - places


def _in_full(number: float, count: int) -> str:
    """With `count` digits, and an exponent only in place of more than three zeros."""
    digits, power = _leading_digits(number, count)
    if not -3 <= power < min(count, len(digits) + 3):
        return f"{digits[0]}.{digits[1:] or 0}E{power:+}"
    if power < 0:
        return f"0.{'0' * (-power - 1)}{digits}"
    return f"{digits[: power + 1]:0<{power + 1}}.{digits[power + 1 :]}".rstrip(".")


FORMATS = {
    "f4E2M1FN": FloatFormat(2, 1, 1, "none"),
    "f6E2M3FN": FloatFormat(2, 3, 1, "none"),
    "f6E3M2FN": FloatFormat(3, 2, 3, "none"),
    "f8E3M4": FloatFormat(3, 4, 3),
    "f8E4M3": FloatFormat(4, 3, 7),
    "f8E4M3FN": FloatFormat(4, 3, 7, "top"),
    "f8E4M3FNUZ": FloatFormat(4, 3, 8, "zero"),
    "f8E4M3B11FNUZ": FloatFormat(4, 3, 11, "zero"),
    "f8E5M2": FloatFormat(5, 2, 15),
    "f8E5M2FNUZ": FloatFormat(5, 2, 16, "zero"),
    "f8E5M3FNU": FloatFormat(5, 3, 15, "unsigned"),
    "f8E8M0FNU": FloatFormat(8, 0, 127, "scale"),
    "bf16": FloatFormat(8, 7, 127),
    "f16": FloatFormat(5, 10, 15),
    "tf32": FloatFormat(8, 10, 127),
    "f32": FloatFormat(8, 23, 127),
    "f64": FloatFormat(11, 52, 1023),
    "f80": FloatFormat(15, 63, 16383, explicit_one=True),
    "f128": FloatFormat(15, 112, 16383),
}
