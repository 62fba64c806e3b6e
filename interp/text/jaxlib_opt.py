"""A stand-in for `mlir-opt` over jaxlib's MLIR. It runs as a script, so it can be stopped.

It has three flags of its own: `--from-vhlo`, `--to-vhlo=VERSION` and `--allow-other-dialects`.
"""

from __future__ import annotations

import sys
from contextlib import suppress


def main(arguments: list[str]) -> int:
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir
    from jaxlib.mlir.dialects import stablehlo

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
            if "--from-vhlo" in flags:
                module = stablehlo.deserialize_portable_artifact(context, data)
            else:
                module = ir.Module.parse(data)
            if target := flags.get("--to-vhlo"):
                is_mixed = "--allow-other-dialects" in flags
                artifact = stablehlo.serialize_portable_artifact(module, target, is_mixed)
                sys.stdout.buffer.write(artifact)
                return 0
        except (ir.MLIRError, ValueError) as problem:
            print(problem, file=sys.stderr)
            return 1
        operation = module.operation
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
