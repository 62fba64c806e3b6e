"""Whole-process CPU time and peak memory of `pdl`, `mlir-opt` and xDSL on the same job."""

import os
import re
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from tests.support import mlir_opt, run

PDL = shutil.which("pdl", path=Path(sys.executable).parent) or "pdl"
OPT = ["mlir-opt-22", "--allow-unregistered-dialect", "--mlir-disable-threading"]


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost(*command):
    """GNU time forks the command, which so inherits none of this process's peak memory."""
    timed = [shutil.which("time"), "-f", "%M", *map(str, command)]
    process = subprocess.Popen(timed, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    with process.stderr:
        complaint = process.stderr.read()
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0, complaint
    return Cost(usage.ru_utime + usage.ru_stime, int(complaint.split()[-1]) / 1024)


def median_costs(repeats, *jobs):
    """The jobs take turns, so that a busy moment of the machine does not favour one."""
    rounds = [[job() for job in jobs] for _ in range(repeats)]
    return [
        Cost(*map(statistics.median, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)
    ]


def _canonical(text):
    """Without lists of empty argument attributes, which MLIR's custom form drops."""
    return re.sub(r"(arg|res)_attrs = \[(\{\}(, )?)*\], ", "", mlir_opt(text))


class Job:
    """A folder with `rules.pdll` and `input.mlir`. Unless `cold`, no side pays for reading PDLL."""

    def __init__(self, folder, cold=False):
        self.folder, self.cold = folder, cold
        self.rules, self.input = folder / "rules.pdll", folder / "input.mlir"
        if not cold:
            cost(PDL, "compile", self.rules, "-o", folder / "rules.pdlc")

    def ours(self, *flags):
        rules = self.rules if self.cold else self.folder / "rules.pdlc"
        output = self.folder / "ours.mlir"
        return cost(PDL, "rewrite", "--no-cache", "-r", rules, *flags, self.input, "-o", output)

    def _patterns(self):
        return run("mlir-pdll-22", "-x", "mlir", self.rules).stdout

    def mlir(self):
        both = self.folder / "both.mlir"
        if not both.exists():
            patterns = self._patterns().replace("{", "@patterns {", 1)
            both.write_text(f"{patterns}module @ir {{\n{self.input.read_text()}}}\n")
        spent = cost(*OPT, "--test-pdl-bytecode-pass", both, "-o", self.folder / "mlir.mlir")
        front_end = cost("mlir-pdll-22", "-x", "mlir", self.rules).seconds if self.cold else 0
        return spent._replace(seconds=spent.seconds + front_end)

    def xdsl(self):
        matcher, output = self.folder / "matcher.mlir", self.folder / "xdsl.mlir"
        matcher.write_text(mlir_opt(self._patterns(), "--convert-pdl-to-pdl-interp"))
        return cost(sys.executable, "-m", "tests.benchmarks.with_xdsl", matcher, self.input, output)

    def check_agreement(self, peer):
        ours, theirs = ((self.folder / f"{name}.mlir").read_text() for name in ("ours", peer))
        assert ours != self.input.read_text() or len(ours) < 10_000, "no rule fired"
        if peer == "mlir":
            ours = f"module {{ module @ir {{\n{ours}}} }}"
        assert _canonical(ours) == _canonical(theirs), f"our output differs from that of {peer}"
