"""A stand-in for `mlir-opt` over jaxlib's MLIR. It runs as a script, so it can be stopped."""

from __future__ import annotations

import sys


def main(flags: list[str]) -> int:
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir

    with make_ir_context() as context:
        context.allow_unregistered_dialects = True
        try:
            operation = ir.Module.parse(sys.stdin.buffer.read()).operation
        except ir.MLIRError as problem:
            print(problem, file=sys.stderr)
            return 1
        if "--emit-bytecode" in flags:
            operation.write_bytecode(sys.stdout.buffer)
            return 0
        text = operation.get_asm(
            print_generic_op_form="--mlir-print-op-generic" in flags,
            enable_debug_info="--mlir-print-debuginfo" in flags,
        )
    sys.stdout.buffer.write(text.encode())
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
