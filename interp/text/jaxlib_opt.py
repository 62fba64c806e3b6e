"""A stand-in for `mlir-opt` over jaxlib's MLIR. It runs as a script, so it can be stopped."""

from __future__ import annotations

import sys
from contextlib import suppress


def main(arguments: list[str]) -> int:
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir

    flags = {name: value for name, _, value in (word.partition("=") for word in arguments)}
    data = sys.stdin.buffer.read()
    with make_ir_context() as context:
        if "--show-dialects" in flags:  # jaxlib cannot list them, so it is asked for some by name
            print("Available Dialects:")
            for name in data.decode().split():
                with suppress(ValueError):
                    print(context.get_dialect_descriptor(name).namespace)
            return 0
        context.allow_unregistered_dialects = "--allow-unregistered-dialect" in flags
        try:
            operation = ir.Module.parse(data).operation
        except ir.MLIRError as problem:
            print(problem, file=sys.stderr)
            return 1
        if "--emit-bytecode" in flags:
            version = flags.get("--emit-bytecode-version")
            operation.write_bytecode(sys.stdout.buffer, int(version) if version else None)
            return 0
        text = operation.get_asm(
            print_generic_op_form="--mlir-print-op-generic" in flags,
            enable_debug_info="--mlir-print-debuginfo" in flags,
        )
    sys.stdout.buffer.write(text.encode())
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
