"""For each arith rule, programs on which it fires, and near misses."""

from tests.patterns.programs import (
    DIVISORS,
    HIGHEST,
    LOWEST,
    SHIFTS,
    A,
    B,
    Call,
    Example,
    c,
    listed,
    p,
    x,
    y,
)

WIDE, FLOATS = ("i8", "i32", "index"), ("f16", "f32", "f64")
INTEGERS = ("i1", *WIDE)
ALL = INTEGERS + FLOATS
WRAPS = "overflowFlags = #arith.overflow<nsw, nuw>"


def _ops(names, takes, dialect="arith"):
    def make(name):
        refuses = tuple(set(ALL) - set(takes))
        return lambda *operands, flags="": Call(
            f"{dialect}.{name}", operands, flags, refuses=refuses
        )

    return map(make, names.split())


addi, subi, muli, andi, ori, xori = _ops("addi subi muli andi ori xori", INTEGERS)
maxsi, minsi, maxui, minui = _ops("maxsi minsi maxui minui", INTEGERS)
# In i1, the signed 1 is -1, which overflows and traps; and a shift by it is too far.
divui, remui, ceildivui = _ops("divui remui ceildivui", INTEGERS)
divsi, remsi, ceildivsi, floordivsi = _ops("divsi remsi ceildivsi floordivsi", WIDE)
shli, shrsi, shrui = _ops("shli shrsi shrui", WIDE)
addf, subf, mulf, divf, negf = _ops("addf subf mulf divf negf", FLOATS)
maximumf, minimumf = _ops("maximumf minimumf", FLOATS)
log, exp = _ops("log exp", ("f32", "f64"), "math")
(select,) = _ops("select", ALL)


def cast(name, operand, element, takes=ALL, flags=""):
    refuses = tuple(set(ALL) - set(takes))
    return Call(
        f"arith.{name}", (operand,), flags, lambda of: of._replace(element=element), refuses
    )


def _compare(name, takes):
    def make(predicate, lhs, rhs):
        call = cast(name, lhs, "i1", takes, f"predicate = {predicate} : i64")
        return call._replace(operands=(lhs, rhs), result=lambda of, _: of._replace(element="i1"))

    return make


cmpi, cmpf = _compare("cmpi", INTEGERS), _compare("cmpf", FLOATS)
_NARROW = ("i1", "i8")


def _widened(name, operand=x, element="i16"):
    return cast(name, operand, element, _NARROW)


_shared = addi(x, c(3))

INTEGER = [
    Example("AddiZero", addi(c(0), x, flags=WRAPS), INTEGERS),
    Example("AddiDifference", addi(y, subi(x, y)), INTEGERS),
    Example("AddiDifference", addi(x, subi(x, y))),
    Example("AddiConstantTwice", addi(addi(x, c(101)), c(101)), INTEGERS),
    Example("AddiConstantTwice", muli(addi(_shared, c(5)), _shared)),
    Example("AddiNegated", addi(subi(c(0), y), x), INTEGERS),
    Example("SubiZero", subi(x, c(0)), INTEGERS),
    Example("SubiZero", subi(c(0), x)),
    Example("SubiSelf", subi(x, x), INTEGERS),
    Example("SubiAddend", subi(addi(y, x), y), INTEGERS),
    Example("SubiDifference", subi(y, subi(y, x)), INTEGERS),
    Example("SubiNegated", subi(x, subi(c(0), y)), INTEGERS),
    Example("MuliOne", muli(x, c(1)), INTEGERS),
    Example("MuliZero", muli(c(0), x), INTEGERS),
    Example("MuliConstantTwice", muli(c(77), muli(x, c(3))), WIDE),
    Example("DivsiOne", divsi(x, c(1)), WIDE),
    Example("DivsiOne", divsi(x, c(4))),
    Example("DivuiOne", divui(x, c(1)), INTEGERS),
    Example("CeildivsiOne", ceildivsi(x, c(1)), WIDE),
    Example("CeildivuiOne", ceildivui(x, c(1)), INTEGERS),
    Example("FloordivsiOne", floordivsi(x, c(1)), WIDE),
    Example("RemsiOne", remsi(x, c(1)), WIDE),
    Example("RemuiOne", remui(x, c(1)), INTEGERS),
    Example("MaxsiSelf", maxsi(x, x), INTEGERS),
    Example("MinsiSelf", minsi(x, x), INTEGERS),
    Example("MaxuiSelf", maxui(x, x), INTEGERS),
    Example("MinuiSelf", minui(x, x), INTEGERS),
    Example("MaxuiZero", maxui(x, c(0)), INTEGERS),
    Example("MinuiZero", minui(x, c(0)), INTEGERS),
    Example("MuliPowerOfTwo", muli(c(64), x), WIDE),
    Example("MuliPowerOfTwo", muli(x, c(128)), ("i32", "index")),
    Example("MuliPowerOfTwo", muli(x, c(6))),
    Example("MuliMinusOne", muli(x, c(-1)), WIDE),
    Example("DivuiPowerOfTwo", divui(x.of("i8"), c(128)), ALL),
    Example("DivuiPowerOfTwo", divui(x, c(7))),
    Example("RemuiPowerOfTwo", remui(x.of("i8"), c(128)), ALL),
    Example("RemuiPowerOfTwo", remui(x, c(7))),
    Example("AndiSelf", andi(x, x), INTEGERS),
    Example("AndiZero", andi(x, c(0)), INTEGERS),
    Example("AndiAllOnes", andi(x, c(-1)), INTEGERS),
    Example("AndiAllOnes", andi(x, c(1)), ("i1",)),
    Example("AndiConstantTwice", andi(andi(x, c(60)), c(15)), WIDE),
    Example("OriSelf", ori(x, x), INTEGERS),
    Example("OriZero", ori(x, c(0)), INTEGERS),
    Example("OriAllOnes", ori(x, c(-1)), INTEGERS),
    Example("OriConstantTwice", ori(ori(x, c(60)), c(15)), WIDE),
    Example("XoriSelf", xori(x, x), INTEGERS),
    Example("XoriZero", xori(x, c(0)), INTEGERS),
    Example("XoriTwice", xori(y, xori(y, x)), INTEGERS),
    Example("XoriConstantTwice", xori(xori(x, c(61)), c(15)), INTEGERS),
    Example("ShliZero", shli(x, c(0)), WIDE),
    Example("ShrsiZero", shrsi(x, c(0)), WIDE),
    Example("ShruiZero", shrui(x, c(0)), WIDE),
]

FLOAT = [
    Example("AddfMinusZero", addf(c(-0.0), x), FLOATS),
    Example("AddfMinusZero", addf(x, c(0))),
    Example("AddfNegated", addf(negf(y), x), FLOATS),
    Example("SubfZero", subf(x, c(0)), FLOATS),
    Example("SubfZero", subf(x, c(-0.0))),
    Example("SubfNegated", subf(x, negf(y)), FLOATS),
    Example("SubfFromMinusZero", subf(c(-0.0), x), FLOATS),
    Example("SubfFromMinusZero", subf(c(0), x)),
    Example("MulfOne", mulf(x, c(1)), FLOATS),
    Example("MulfMinusOne", mulf(c(-1), x), FLOATS),
    Example("MulfNegations", mulf(negf(x), negf(y)), FLOATS),
    Example("DivfOne", divf(x, c(1)), FLOATS),
    Example("DivfNegations", divf(negf(x), negf(y)), FLOATS),
    Example("DivfPowerOfTwo", divf(x, c(0.25)), FLOATS),
    Example("DivfPowerOfTwo", divf(x, c(2.0**-20)), ("f32", "f64")),
    Example("DivfPowerOfTwo", divf(x, c(10))),
    Example("NegfTwice", negf(negf(x)), FLOATS),
    Example("MaximumfSelf", maximumf(x, x), FLOATS),
    Example("MinimumfSelf", minimumf(x, x), FLOATS),
    Example("MaximumfLowest", maximumf(x, LOWEST), FLOATS),
    Example("MinimumfHighest", minimumf(x, HIGHEST), FLOATS),
]

_bytes, _singles = (x.of("i8"), y.of("i8")), (x.of("f32"), y.of("f32"))

COMPARES = [
    *[Example("CmpiSelf", cmpi(it, _bytes[0], _bytes[0]), ALL) for it in range(10)],
    Example("CmpiKeepsBoolean", cmpi(1, x, c(0)), ("i1",)),
    Example("CmpiKeepsBoolean", cmpi(2, x, c(0)), ("i1",)),
    Example("CmpiKeepsBoolean", cmpi(4, x, c(0))),
    *[
        Example(f"CmpiOf{name.title()}", cmpi(it, _widened(name), _widened(name, y)), _NARROW)
        for name in ("extsi", "extui")
        for it in range(10)
    ],
    Example("CmpiOfExtsi", cmpi(2, _widened("extsi"), _widened("extui", y))),
    *[Example("NotCmpi", xori(cmpi(it, *_bytes), c(1)), ALL) for it in range(10)],
    *[Example("NotCmpf", xori(cmpf(it, *_singles), c(1)), ALL) for it in range(16)],
    Example("ArithSelectSame", select(p, x, x), ALL),
    Example("ArithSelectTrue", select(c(1).of("i1"), x, y), ALL),
    Example("ArithSelectFalse", select(c(0).of("i1"), x, y), ALL),
    Example("ArithSelectTrueOrFalse", select(p, c(1), c(0)), ("i1",)),
    Example("ArithSelectNot", select(xori(p, c(1)), x, y), ALL),
]


def _chain(first, middle, second, last, source="i16"):
    return cast(second, cast(first, x.of(source), middle), last)


CASTS = [
    Example("ExtsiTwice", cast("extsi", _widened("extsi"), "i32"), _NARROW),
    Example("ExtsiOfExtui", cast("extsi", _widened("extui"), "i32"), _NARROW),
    Example("ExtuiTwice", cast("extui", _widened("extui"), "i32"), _NARROW),
    Example("ExtuiTwice", cast("extui", _widened("extsi"), "i32")),
    Example("TrunciUndoesExtsi", _chain("extsi", "i32", "trunci", "i8", "i8"), ALL),
    Example("TrunciUndoesExtui", _chain("extui", "i32", "trunci", "i8", "i8"), ALL),
    Example("TrunciUndoesExtui", _chain("trunci", "i8", "extui", "i16")),
    Example("TrunciTwice", _chain("trunci", "i8", "trunci", "i1"), ALL),
    Example("TrunciBelowExtsi", _chain("extsi", "i32", "trunci", "i8"), ALL),
    Example("TrunciBelowExtui", _chain("extui", "i32", "trunci", "i8"), ALL),
    Example("TrunciShortensExtsi", _chain("extsi", "i64", "trunci", "i32", "i8"), ALL),
    Example("TrunciShortensExtui", _chain("extui", "i64", "trunci", "i32", "i8"), ALL),
    Example("TruncfUndoesExtf", _chain("extf", "f64", "truncf", "f32", "f32"), ALL),
    Example("TruncfUndoesExtf", _chain("truncf", "f32", "extf", "f64", "f64")),
    Example("ArithBitcastToSame", cast("bitcast", x.of("f32"), "f32"), ALL),
    Example("ArithBitcastTwice", _chain("bitcast", "i32", "bitcast", "f32", "f32"), ALL),
]

_SIZED = ("i1", "i8", "i32")

FOLDING = [
    Example("FoldAddi", addi(A, B), INTEGERS),
    Example("FoldAddi", addi(c(101), c(101)), INTEGERS),
    Example("FoldSubi", subi(A, B), INTEGERS),
    Example("FoldMuli", muli(A, B), INTEGERS),
    Example("FoldDivsi", divsi(A, DIVISORS), WIDE),
    Example("FoldDivui", divui(A, DIVISORS), INTEGERS),
    Example("FoldRemsi", remsi(A, DIVISORS), WIDE),
    Example("FoldRemui", remui(A, DIVISORS), INTEGERS),
    Example("FoldMaxsi", maxsi(A, B), INTEGERS),
    Example("FoldMaxui", maxui(A, B), INTEGERS),
    Example("FoldMinsi", minsi(A, B), INTEGERS),
    Example("FoldMinui", minui(A, B), INTEGERS),
    Example("FoldAndi", andi(A, B), INTEGERS),
    Example("FoldOri", ori(A, B), INTEGERS),
    Example("FoldXori", xori(A, B), INTEGERS),
    Example("FoldShli", shli(A, SHIFTS), WIDE),
    Example("FoldShrsi", shrsi(A, SHIFTS), WIDE),
    Example("FoldShrui", shrui(A, SHIFTS), WIDE),
    *[Example("FoldCmpi", cmpi(it, A, B), INTEGERS) for it in range(10)],
    Example("FoldAddf", addf(A, B), FLOATS),
    Example("FoldSubf", subf(A, B), FLOATS),
    Example("FoldMulf", mulf(A, B), FLOATS),
    Example("FoldDivf", divf(A, B), FLOATS),
    Example("FoldMaximumf", maximumf(A, B), FLOATS),
    Example("FoldMinimumf", minimumf(A, B), FLOATS),
    *[Example("FoldCmpf", cmpf(it, A.of("f32"), B.of("f32")), ALL) for it in range(16)],
    Example("FoldNegf", negf(A), FLOATS),
    Example("FoldExtsi", cast("extsi", A, "i64", _SIZED), _SIZED),
    Example("FoldExtui", cast("extui", A, "i64", _SIZED), _SIZED),
    Example("FoldTrunci", cast("trunci", A, "i1", ("i8", "i32")), ("i8", "i32")),
    Example("FoldIndexCast", cast("index_cast", A, "index", _SIZED), _SIZED),
    Example("FoldIndexCast", cast("index_cast", A.of("index"), "i8"), ALL),
    Example("FoldExtf", cast("extf", A.of("f16"), "f64"), ALL),
    Example("FoldTruncf", cast("truncf", A.of("f64"), "f16"), ALL),
    Example("FoldSitofp", cast("sitofp", A, "f16", _SIZED), _SIZED),
    # By way of a double, this would round to a tie and then down.
    Example("FoldSitofp", cast("sitofp", c(2**60 + 2**36 + 1).of("i64"), "f32"), ALL),
    Example("FoldUitofp", cast("uitofp", A, "f32", _SIZED), _SIZED),
    Example("FoldFptosi", cast("fptosi", listed([-0.5, 2.75, -128.5]), "i8", FLOATS), FLOATS),
    Example("FoldArithBitcast", cast("bitcast", A.of("i32"), "f32"), ALL),
]

EXACT = INTEGER + FLOAT + COMPARES + CASTS + FOLDING

FAST = [
    Example("FastAddfZero", addf(x, c(0)), FLOATS),
    Example("FastSubfSelf", subf(x, x), FLOATS),
    Example("FastMulfZero", mulf(x, c(0)), FLOATS),
    Example("FastDivfSelf", divf(x, x), FLOATS),
    Example("FastDivfByConstant", divf(x, c(3)), FLOATS),
    Example("FastDivfByConstant", divf(x, c(60000)), ("f32", "f64")),
    Example("FastLogExp", log(exp(x)), ("f32", "f64")),
    Example("FastExpLog", exp(log(x)), ("f32", "f64")),
]
