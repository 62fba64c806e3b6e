"""Verifies and runs StableHLO for `jaxlib.py`. It runs as a script, so it can be stopped.

A request is the name of a function here and its arguments. The reply says whether that went well,
and gives its result or the complaint. Only these are pickled, over pipes that nothing else holds.
"""

from __future__ import annotations

import os
import pickle
import signal
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jaxlib.mlir import ir

_NUMPY_NAMES = {"i1": "bool", "bf16": "bfloat16"}
_NUMPY_NAMES |= {"complex<f32>": "complex64", "complex<f64>": "complex128"}


def refusal(text: str) -> str | None:
    from jaxlib.mlir import ir

    try:
        ir.Module.parse(text).operation.verify()
    except ir.MLIRError as problem:
        return _complaint(problem)
    return None


def _complaint(problem: Exception) -> str:
    diagnostics = getattr(problem, "error_diagnostics", None)
    return str(diagnostics[0].message if diagnostics else problem).strip().partition("\n")[0]


def _with_main(text: str, entry: str) -> ir.Module:
    """Both ways of running start at `@main`."""
    from jaxlib.mlir import ir

    module = ir.Module.parse(text)
    named = [op for op in module.body if "sym_name" in op.attributes]
    symbols = {op.attributes["sym_name"].value: op for op in named}
    for old, new in (("main", f"{entry}_main"), (entry, "main")):
        if old in symbols:
            ir.SymbolTable.replace_all_symbol_uses(old, new, module.operation)
            ir.SymbolTable.set_symbol_name(symbols[old], new)
    for name, op in symbols.items():
        if name != entry and "function_type" in op.attributes:
            op.attributes["sym_visibility"] = ir.StringAttr.get("private")
    return module


def _numpy_name(element: str) -> str:
    if element in _NUMPY_NAMES:
        return _NUMPY_NAMES[element]
    stem = element.rstrip("0123456789")
    if stem in ("i", "ui", "f"):
        return {"i": "int", "ui": "uint", "f": "float"}[stem] + element.removeprefix(stem)
    return f"float{element[1:].replace('E', '_e').lower()}"  # as f8E5M2 is float8_e5m2


def compile_and_run(
    text: str, entry: str, types: list[tuple[tuple[int, ...], str]], trials: list[list[bytes]]
) -> list[list[bytes]]:
    """With XLA. Each of the `types` is a shape and an element type."""
    import jax
    import numpy as np
    from jax.extend.backend import get_backend, get_compile_options

    backend = get_backend("cpu")
    device = backend.devices()[0]
    options = get_compile_options(num_replicas=1, num_partitions=1)
    executable = backend.compile_and_load(str(_with_main(text, entry)), [device], options)
    outputs = []
    for trial in trials:
        arrays = [
            np.frombuffer(data, np.dtype(_numpy_name(element))).reshape(shape)
            for data, (shape, element) in zip(trial, types, strict=True)
        ]
        results = executable.execute([jax.device_put(array, device) for array in arrays])
        outputs.append([np.asarray(result).tobytes() for result in results])
    return outputs


def interpret(text: str, entry: str, trials: list[list[str]]) -> list[list[str] | None]:
    """With the reference interpreter. Arguments and results are the text of attributes."""
    from jaxlib.mlir import ir, passmanager
    from jaxlib.mlir.dialects import stablehlo

    module = _with_main(text, entry)
    if "chlo." in text:
        stablehlo.register_stablehlo_passes()
        pipeline = "builtin.module(func.func(chlo-legalize-to-stablehlo))"
        passmanager.PassManager.parse(pipeline).run(module.operation)

    def run(trial: list[str]) -> list[str]:
        arguments = [ir.DenseElementsAttr(ir.Attribute.parse(argument)) for argument in trial]
        return list(map(str, stablehlo.eval_module(module, arguments)))

    if not hasattr(os, "fork"):
        return list(map(run, trials))
    outputs: list[list[str] | None] = []
    while len(outputs) < len(trials):
        outputs += _until_crash(run, trials[len(outputs) :])
        outputs.append(None)
    return outputs[: len(trials)]


def _until_crash(
    run: Callable[[list[str]], list[str]], trials: list[list[str]]
) -> Iterator[list[str]]:
    """In a child, as the interpreter aborts on a division by zero or an op that it lacks."""
    reading, writing = os.pipe()
    child = os.fork()
    if not child:
        try:
            with os.fdopen(writing, "wb") as pipe:
                for trial in trials:
                    pickle.dump(run(trial), pipe)
                    pipe.flush()
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as results:
        while results.peek(1):
            yield pickle.load(results)  # noqa: S301
    os.waitpid(child, 0)


def _end_with_parent() -> None:
    """If the parent is killed, a program that never ends must not run on."""
    import threading
    import time

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os.killpg(0, signal.SIGKILL)

    if hasattr(os, "killpg") and os.getpgrp() == os.getpid():
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # crashes are expected
        threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a program may print
    _end_with_parent()
    from jax.interpreters.mlir import make_ir_context

    functions: dict[str, Callable[..., object]]
    functions = {"refusal": refusal, "compile_and_run": compile_and_run, "interpret": interpret}
    while requests.peek(1):
        name, arguments = pickle.load(requests)  # noqa: S301
        try:
            with make_ir_context() as context:
                context.enable_multithreading(False)  # a child would wait for the threads
                reply = True, functions[name](*arguments)
        except Exception as problem:
            reply = False, _complaint(problem)
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    serve()
