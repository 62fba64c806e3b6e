"""Running StableHLO with jaxlib, in a process that serves one run after another.

XLA is fast, but makes inexact rewrites of its own. The reference interpreter is exact, and slow.
"""

from __future__ import annotations

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib.util import find_spec
from threading import Event, Timer
from typing import cast

from interp.ir.dense import DenseAttr
from interp.ir.types import ComplexType, TensorType, Type, spell_types
from interp.support import processes
from interp.support.diagnostics import shorten
from interp.tables.literals import parse_attribute
from pdl.running.execution.arrays import Array, CannotRunError, as_tensor
from pdl.running.execution.engine import ENTRY, Outputs, too_slow
from pdl.running.execution.inputs import Trial
from pdl.running.execution.programs import Function

DIALECTS = frozenset({"stablehlo", "chlo", "mhlo", "sdy"})

_ENVIRONMENT = {
    "JAX_PLATFORMS": "cpu",
    "JAX_ENABLE_X64": "1",  # or 64-bit arguments are narrowed
    "JAX_ENABLE_COMPILATION_CACHE": "0",
    "XLA_FLAGS": "--xla_allow_excess_precision=false",  # or it drops conversions
}


class Jaxlib:
    """Its process starts at the first request, and ends with `close`."""

    name = "jaxlib"
    has_poison = False

    def __init__(self, seconds: float, is_exact: bool) -> None:
        self._seconds = seconds
        self._is_exact = is_exact
        self._process: processes.Process | None = None

    def close(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            processes.kill(process)
            with suppress(OSError), process:
                pass  # leaving closes its pipes, and waits

    def refusal(self, text: str) -> str | None:
        return cast("str | None", self._ask("refusal", text.removeprefix("\ufeff")))

    def run(self, function: Function, trials: Sequence[Trial]) -> list[Outputs | None]:
        text, results = function.program.only(function.needs, _entry(function)), function.outputs
        if self._is_exact:
            spelled = [[array.dense().text for array in trial.arguments] for trial in trials]
            replies = cast("list[list[str] | None]", self._ask("interpret", text, ENTRY, spelled))
            return [None if it is None else list(map(_parsed, results, it)) for it in replies]
        types = [(it.shape, it.element.text) for it in map(as_tensor, function.type.inputs)]
        data = [[array.data for array in trial.arguments] for trial in trials]
        outputs = cast("list[list[bytes]]", self._ask("compile_and_run", text, ENTRY, types, data))
        return [list(map(Array, results, output)) for output in outputs]

    def _ask(self, request: str, *arguments: object) -> object:
        process = self._process = self._process or _start()
        assert process.stdin is not None and process.stdout is not None
        is_late = Event()

        def give_up() -> None:
            is_late.set()
            processes.kill(process)

        timer = Timer(self._seconds, give_up)
        timer.daemon = True
        timer.start()
        try:
            pickle.dump((request, arguments), process.stdin)
            process.stdin.flush()
            went_well, reply = pickle.load(process.stdout)  # noqa: S301
        except (OSError, EOFError, pickle.UnpicklingError):
            self.close()
            late = too_slow(self.name, self._seconds)
            raise CannotRunError(late if is_late.is_set() else "jaxlib crashed") from None
        finally:
            timer.cancel()
        if not went_well:
            raise CannotRunError(f"jaxlib says: {shorten(reply, 400)}")
        return reply


def _start() -> processes.Process:
    if find_spec("jax") is None:
        raise CannotRunError("running StableHLO needs JAX in the same Python: pip install jax")
    script = os.path.join(os.path.dirname(__file__), "jaxlib_worker.py")
    command, pipe = [sys.executable, "-P", script], subprocess.PIPE
    return processes.start(command, pipe, pipe, env=os.environ | _ENVIRONMENT)


def _parsed(type_: Type, text: str) -> Array:
    constant = parse_attribute(text)
    assert isinstance(constant, DenseAttr)
    return Array.of(type_, constant.all_scalars())


def _entry(function: Function) -> str:
    """Calls the function. The interpreter cannot return complex numbers, so they become pairs."""
    inputs, results = function.type.inputs, function.type.results
    names = ", ".join([f"%x{at}" for at in range(len(inputs))])
    lines = [f"%r:{len(results)} = func.call {function.reference}({names}) : {function.type}"]
    returned: dict[str, Type] = {}
    for at, whole in enumerate(map(as_tensor, results)):
        if not isinstance(whole.element, ComplexType):
            returned[f"%r#{at}"] = results[at]
            continue
        part = whole.with_element(whole.element.element)
        column, pairs = (TensorType([whole.count or 0, width], part.element) for width in (1, 2))
        for name in ("real", "imag"):
            lines.append(f"%{name}{at} = stablehlo.{name} %r#{at} : ({whole}) -> {part}")
            lines.append(f"%{name}s{at} = stablehlo.reshape %{name}{at} : ({part}) -> {column}")
        lines.append(
            f"%pairs{at} = stablehlo.concatenate %reals{at}, %imags{at}, dim = 1 "
            f": ({column}, {column}) -> {pairs}"
        )
        returned[f"%pairs{at}"] = pairs
    takes = ", ".join([f"%x{at}: {type_}" for at, type_ in enumerate(inputs)])
    gives = spell_types(returned.values())
    lines.append(f"func.return {', '.join(returned)} : {gives}")
    return "\n".join([f"func.func @{ENTRY}({takes}) -> ({gives}) {{", *lines, "}"])
