"""What it takes to run programs."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from pdl.running.execution.arrays import Array
from pdl.running.execution.inputs import Trial
from pdl.running.execution.programs import Function

ENTRY = "pdl_entry"
"""The function that an engine adds to a program, to call the one under test."""

Outputs = list[Array]


class Engine(Protocol):
    """Each method raises `CannotRunError` if the tool is missing, fails or takes too long."""

    name: str
    has_poison: bool  # and undefined behaviour, in the ops that it runs

    def refusal(self, text: str) -> str | None:
        """What MLIR's verifier has against a module, if anything."""

    def run(self, function: Function, trials: Sequence[Trial]) -> list[Outputs | None]:
        """The function's outputs in each trial; None where it crashes."""


def too_slow(tool: str, seconds: float) -> str:
    return f"{tool} gave no answer in {seconds:g} s"
