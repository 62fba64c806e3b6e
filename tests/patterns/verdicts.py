"""What `pdl prove` says of each rule of the libraries. The catalogue is made from this.

`python -m tests.patterns.verdicts` proves the libraries, which takes minutes, and fails if a
verdict is not the one recorded here.
"""

import sys

import pdl

USUAL = {"stablehlo": "proved", "arith": "proved", "fastmath": "refuted"}
EXCEPTIONS = {
    "unsupported": """
        ElementOfTuple
        UnaryOfReshape UnaryOfTranspose UnaryOfBroadcast
        BinaryOfReshapes BinaryOfTransposes BinaryOfReshapeAndSplat
        DynamicSliceAtConstants ConcatenateSlices ConcatenateFlat
        DotTransposedLhs DotTransposedRhs TransposeDotBatches TransposeDotOperands
        ReduceUnitDims SumUnitDims
        HloReduceNoDims HloReduceUnusedResults HloReduceEmpty HloScatterEmpty HloReturnEmpty
        HloIfConstant HloCaseConstant HloCaseOfOne HloWhileFalse HloTupleOfElements
        HloUpdateWithOwnSlice HloUpdateWithOwnDynamicSlice HloFoldDynamicUpdate
        HloFastFoldFunction HloFastFoldPower HloFastFoldAtan2
    """.split(),  # noqa: SIM905
    "unknown": ["FastPowerTwo"],
}


def verdict_of(library, rule):
    return next((it for it, rules in EXCEPTIONS.items() if rule in rules), USUAL[library])


def main():
    surprises = 0
    for library in USUAL:
        for proof in pdl.prove(library):
            if proof.verdict != verdict_of(library, proof.name):
                surprises += 1
                print(f"expected {verdict_of(library, proof.name)}, but {proof}")
    return 1 if surprises else 0


if __name__ == "__main__":
    sys.exit(main())
