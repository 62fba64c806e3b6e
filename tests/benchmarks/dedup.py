"""What deduplication costs with its own hash, and with weaker ones.

Usage: python tests/benchmarks/dedup.py [FUNCTIONS...]

The functions differ only in their types, as the layers of a model do.
"""

import sys
import time

from interp.passes.dedup import deduplicate
from interp.support.diagnostics import Source
from interp.text.reader import read_module

HASHES = {
    "names alone": lambda function: tuple(op.name for op in function.walk()),
    "names and result types": lambda function: tuple(
        (op.name, op.signature.result_types) for op in function.walk()
    ),
    "whole outline (ours)": None,
}


def function(number):
    type_ = f"tensor<{number + 1}xf32>"
    return f"""func.func private @f{number}(%x: {type_}) -> {type_} {{
  %0 = arith.mulf %x, %x : {type_}
  %1 = arith.addf %0, %x : {type_}
  return %1 : {type_}
}}
"""


def main(sizes):
    print("| Functions | Hash | Buckets | Comparisons | CPU seconds |\n|--:|---|--:|--:|--:|")
    for size in sizes:
        module = read_module(Source("functions.mlir", "".join(map(function, range(size)))))
        deduplicate(module)  # spells each type once, which the first row would otherwise pay for
        for name, bucket_of in HASHES.items():
            began = time.process_time()
            counts = deduplicate(module, bucket_of)
            seconds = time.process_time() - began
            figures = f"{counts['buckets']:,} | {counts['comparisons']:,} | {seconds:.2f}"
            print(f"| {size:,} | {name} | {figures} |")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1000, 5000])
