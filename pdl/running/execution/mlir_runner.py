"""Running MLIR's own dialects: `mlir-opt` lowers them to LLVM, and `mlir-runner` runs that.

The added entry function calls the one under test once for each trial, on constants. It prints the
bits of every scalar of the outputs, and a mark after each trial, so that a crash loses only one.
"""

from __future__ import annotations

import glob
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from itertools import islice

from interp.ir.types import (
    INDEX,
    FloatType,
    MemRefType,
    ShapedType,
    Type,
    VectorType,
    element_type,
    spell_types,
)
from interp.support import processes
from interp.symbolic.ops import shape_of
from interp.text.outside import complaint_in, on_path
from pdl.running.execution.arrays import Array, CannotRunError, count_scalars, scalar_of
from pdl.running.execution.engine import ENTRY, Outputs, too_slow
from pdl.running.execution.inputs import Trial
from pdl.running.execution.programs import Function

_BUFFERIZING = (
    "--convert-elementwise-to-linalg",
    "--convert-tensor-to-linalg",
    "--one-shot-bufferize=bufferize-function-boundaries",
    "--convert-bufferization-to-memref",
)
# Not --arith-expand first: its minimum and maximum mix up the two zeros.
_LOWERING = (
    "--convert-linalg-to-loops", "--convert-vector-to-scf", "--lower-affine",
    "--generate-runtime-verification",  # an access out of bounds then ends the trial
    "--expand-strided-metadata", "--lower-affine",
    "--convert-scf-to-cf", "--convert-math-to-llvm", "--convert-math-to-libm",
    "--convert-vector-to-llvm", "--convert-arith-to-llvm", "--convert-to-llvm",
    "--reconcile-unrealized-casts",
)  # fmt: skip
_START, _END = "outputs:", "end of outputs"  # marks, as the program may print too
_END_OF_TRIAL = f"""llvm.func @fflush(!llvm.ptr) -> i32
func.func private @{ENTRY}_end() {{
  vector.print str "{_END}\\n"
  %all = llvm.mlir.zero : !llvm.ptr
  %status = llvm.call @fflush(%all) : (!llvm.ptr) -> i32
  func.return
}}"""
_MOST_CRASHES = 8

EXACT_BF16 = "--mattr=-avx512bf16,-avxneconvert"
"""Keeps `mlir-runner` from the x86 instructions that flush a subnormal bf16 to zero."""


class MlirRunner:
    name = "mlir-runner"
    has_poison = True

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._folder: str | None = None

    def refusal(self, text: str) -> str | None:
        result = self._call("mlir-opt", text.removeprefix("\ufeff").encode(), "-o", os.devnull)
        return _complaint(result) if result.returncode else None

    def run(self, function: Function, trials: Sequence[Trial]) -> list[Outputs | None]:
        outputs: list[Outputs | None] = []
        while len(outputs) < len(trials) and outputs.count(None) < _MOST_CRASHES:
            outputs += self._until_crash(function, trials[len(outputs) :])
            outputs.append(None)
        return [*outputs, *[None] * len(trials)][: len(trials)]

    def _until_crash(self, function: Function, trials: Sequence[Trial]) -> Iterator[Outputs]:
        text = function.program.only(function.needs, "\n".join(_harness(function, trials)))
        passes = (*_BUFFERIZING, *_LOWERING) if "tensor<" in text else _LOWERING
        lowered = self._call("mlir-opt", text.encode(), *passes)
        if lowered.returncode:
            raise CannotRunError(f"mlir-opt cannot lower it to LLVM: {_complaint(lowered)}")
        flags = "--O0", "-e", ENTRY, "--entry-point-result=void", f"--shared-libs={self._support()}"
        exactly = [EXACT_BF16] if "bf16" in text else []
        ran = self._call("mlir-runner", lowered.stdout, *flags, *exactly)
        if ran.returncode > 0:
            raise CannotRunError(f"mlir-runner says: {_complaint(ran)}")
        for printed in ran.stdout.decode(errors="replace").split(_END)[:-1]:
            numbers = map(int, printed.rpartition(_START)[2].split())
            yield [Array.of(it, islice(numbers, count_scalars(it))) for it in function.outputs]

    def _tools(self) -> str:
        """The folder of `mlir-runner`, which also has the `mlir-opt` of its version."""
        if self._folder is None:
            path = next(filter(None, map(shutil.which, on_path("mlir-runner"))), None)
            if path is None:
                raise CannotRunError("running these ops needs MLIR's mlir-runner on the PATH")
            self._folder = os.path.dirname(os.path.realpath(path))
        return self._folder

    def _support(self) -> str:
        """The library that prints."""
        folder = os.path.join(os.path.dirname(self._tools()), "lib")
        found = sorted(glob.glob(os.path.join(glob.escape(folder), "*mlir_c_runner_utils.*")))
        if not found:
            raise CannotRunError(f"mlir-runner needs the library mlir_c_runner_utils in {folder}")
        return found[0]

    def _call(self, tool: str, data: bytes, *flags: str) -> subprocess.CompletedProcess[bytes]:
        try:
            return processes.run([os.path.join(self._tools(), tool), *flags], self._seconds, data)
        except OSError as problem:
            raise CannotRunError(f"cannot start {tool}: {problem.strerror}") from None
        except subprocess.TimeoutExpired:
            raise CannotRunError(too_slow(tool, self._seconds)) from None


def _complaint(result: subprocess.CompletedProcess[bytes]) -> str:
    """Without its place, which is in a text that the user never sees."""
    return complaint_in(result.stderr).rpartition("error: ")[2] or f"status {result.returncode}"


def _harness(function: Function, trials: Sequence[Trial]) -> Iterator[str]:
    yield _END_OF_TRIAL
    yield from _trial_function(function)
    inputs, calls = function.type.inputs, []
    for number, trial in enumerate(trials):
        names = [f"{ENTRY}_{number}_{at}" for at in range(len(inputs))]
        for name, array in zip(names, trial.arguments, strict=True):
            type_, literal = array.type, array.dense().literal()
            if isinstance(type_, MemRefType):
                yield f'memref.global "private" @{name} : {type_} = dense<{literal}>'
                calls.append(f"%{name} = memref.get_global @{name} : {type_}")
            else:
                value = f"dense<{literal}>" if isinstance(type_, ShapedType) else literal
                typed = value if value in ("true", "false") else f"{value} : {type_}"
                calls.append(f"%{name} = arith.constant {typed}")
        values = ", ".join([f"%{name}" for name in names])
        calls.append(f"func.call @{ENTRY}_trial({values}) : ({spell_types(inputs)}) -> ()")
    yield from [f"func.func @{ENTRY}() {{", *calls, "func.return }"]


def _trial_function(function: Function) -> Iterator[str]:
    """Calls the function, and prints its outputs."""
    arguments = {f"%x{at}": type_ for at, type_ in enumerate(function.type.inputs)}
    results = [f"%r{at}" for at in range(len(function.type.results))]
    written = [name for name, type_ in arguments.items() if isinstance(type_, MemRefType)]
    takes = ", ".join([f"{name}: {type_}" for name, type_ in arguments.items()])
    yield f"func.func private @{ENTRY}_trial({takes}) {{"
    call = f"func.call {function.reference}({', '.join(arguments)}) : {function.type}"
    yield f"{', '.join(results)} = {call}" if results else call
    yield f'vector.print str "{_START}"'
    yield "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index"
    for name, type_ in zip(results + written, function.outputs, strict=True):
        yield from _print_all(name, type_)
    yield f"func.call @{ENTRY}_end() : () -> ()\nfunc.return }}"


def _print_all(name: str, type_: Type) -> Iterator[str]:
    if not isinstance(type_, ShapedType):
        yield from _print_scalar(name, type_)
        return
    shape, element = shape_of(type_), element_type(type_)
    if isinstance(type_, VectorType):
        flat = VectorType([count_scalars(type_)], element)
        yield f"{name}_flat = vector.shape_cast {name} : {type_} to {flat}"
        shape = shape_of(flat)
    indices = [f"{name}_i{axis}" for axis in range(len(shape))]
    for index, size in zip(indices, shape, strict=True):
        yield f"{index}_end = arith.constant {size} : index"
        yield f"scf.for {index} = %zero to {index}_end step %one {{"
    place = f"[{', '.join(indices)}]"
    if isinstance(type_, VectorType):
        yield f"{name}_e = vector.extract {name}_flat{place} : {element} from {flat}"
    else:
        load = "memref.load" if isinstance(type_, MemRefType) else "tensor.extract"
        yield f"{name}_e = {load} {name}{place} : {type_}"
    yield from _print_scalar(f"{name}_e", element)
    yield "}" * len(shape)


def _print_scalar(name: str, type_: Type) -> Iterator[str]:
    width = scalar_of(type_).width
    if isinstance(type_, FloatType):
        yield f"{name}_bits = arith.bitcast {name} : {type_} to i{width}"
        name = f"{name}_bits"
    if width < 64:
        yield f"{name}_word = arith.extui {name} : i{width} to i64"
        name = f"{name}_word"
    yield f"vector.print {name} : {INDEX if type_ is INDEX else 'i64'}"
