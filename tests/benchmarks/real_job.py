"""The real job: the `stablehlo` library and the clean-ups on JAX transformers, beside IREE."""

import importlib.util
import lzma
import re
from pathlib import Path

from tests.benchmarks.measure import PDL, cost
from tests.support import MODELS

_PIPELINE = "builtin.module(func.func(iree-stablehlo-canonicalize),cse,symbol-dce)"
_SIZES = re.compile(
    r"tensor<[\dx]+|\[\d+:\d+[\d:, ]*\]"
    r"|(?<=slice_sizes = array<i64: )[\d, ]+|(?<=high = \[)[\d, ]+|(?<=low = \[)[\d, ]+"
)


def one_transformer():
    """Of 200 layers, which are alike."""
    return lzma.decompress((MODELS / "gpt200.mlir.xz").read_bytes()).decode()


def varied_transformers():
    """60 of two layers, each with sizes of its own, so that few lines repeat."""
    body = "\n".join((MODELS / "gpt2.mlir").read_text().strip().splitlines()[1:-1])
    return "\n".join(["module {", *[_resized(body, unit) for unit in range(9, 69)], "}\n"])


def _resized(functions, unit):
    """The model's sizes are multiples of 8, or small. `unit` takes the place of 8."""

    def scaled(number):
        eights, rest = divmod(int(number[0]), 8)
        return str(eights * unit + rest)

    resized = _SIZES.sub(lambda sizes: re.sub(r"\d+", scaled, sizes[0]), functions)
    return re.sub(r"@(\w+)", rf"@\1_{unit}", resized)


def _iree_opt():
    """The binary itself, without its Python launcher."""
    package = importlib.util.find_spec("iree").submodule_search_locations[0]
    return Path(package, "compiler", "_mlir_libs", "iree-opt")


class RealJob:
    """Both tools on one text. Ours runs with its rules in the cache."""

    def __init__(self, folder, text):
        self.folder, self.input = folder, folder / "input.mlir"
        self.input.write_text(text)
        self._simplify(MODELS / "mlp.mlir")

    def _simplify(self, path):
        flags = "-r", "stablehlo", "--dce", "--cse", "--dedup"
        return cost(PDL, "rewrite", *flags, path, "-o", self.folder / "ours.mlir")

    def ours(self):
        return self._simplify(self.input)

    def iree(self):
        flags = "--mlir-disable-threading", f"--pass-pipeline={_PIPELINE}"
        return cost(_iree_opt(), *flags, self.input, "-o", self.folder / "iree.mlir")

    def check_agreement(self, peer):
        """The rules differ, so the outputs do. Ours must be valid, and no larger."""
        cost(_iree_opt(), self.folder / "ours.mlir")
        texts = [(self.folder / f"{name}.mlir").read_text() for name in ("ours", peer)]
        ours, theirs = (text.count(" = stablehlo.") for text in texts)
        assert ours <= theirs, f"we leave {ours} ops, and {peer} leaves {theirs}"
