"""What many tests share: the bundled data, and running `pdl` and MLIR's tools."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
MODELS = ROOT / "tests" / "models"
CASES = ROOT / "tests" / "cases"


def run(*command, stdin="", cwd=None, **env):
    return subprocess.run(
        [str(word) for word in command],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        cwd=cwd,
        env=os.environ | env,
        check=False,
    )


def run_pdl(*args, **options):
    """Run the command in a fresh process."""
    return run(sys.executable, "-m", "pdl", *args, PYTHONPATH=str(ROOT), **options)


def mlir_opt(text, *flags):
    """The IR as MLIR prints it in generic form, so that names and spellings no longer matter."""
    generic = ("--mlir-print-op-generic", "--mlir-print-local-scope")
    result = run("mlir-opt-22", "--allow-unregistered-dialect", *generic, *flags, stdin=text)
    assert result.returncode == 0, result.stderr
    return result.stdout


def mlir_include():
    return Path(shutil.which("mlir-opt-22")).resolve().parent.parent / "include"


def jax_generic(text):
    """The IR as jaxlib verifies it and prints it in generic form."""
    from jax.interpreters.mlir import make_ir_context
    from jaxlib.mlir import ir

    with make_ir_context():
        return ir.Module.parse(text).operation.get_asm(print_generic_op_form=True)


def write_flags_table(path):
    """Save an op table with `toy.a`, and the flags `#toy.f<x, y>`."""
    flags = {"cases": {"x": 1, "y": 2}, "mnemonic": "toy.f", "brackets": True, "separator": ", "}
    table = {"format": "pdl-op-table", "version": 1, "source": "toy.td", "ops": {"toy.a": {}}}
    path.write_text(json.dumps(table | {"enums": {"Flags": flags}}))
