"""Compile PDLL and PDL rewrite rules, and apply them to MLIR text.

The public API is what this module, `pdl.natives`, `pdl.meanings`, `pdl.strategies` and `pdl.jax`
list in `__all__`. Each name is imported when it is first used, so that the command starts
quickly.
"""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import PathFinder

TYPE_CHECKING = False  # without importing `typing`


def _check_interp() -> None:
    """A user's own `interp.py` would be run in place of our package, so look before importing."""
    loaded = sys.modules.get("interp")
    spec = loaded.__spec__ if loaded else PathFinder.find_spec("interp")
    if spec is not None and spec.origin is not None:
        ours = os.path.join(os.path.dirname(spec.origin), "bytecode", "pdlc.py")
        if not os.path.exists(ours):
            raise ImportError(f"{spec.origin} hides pdl's own package 'interp'; rename it")


_check_interp()

from interp.version import __version__  # noqa: E402

if TYPE_CHECKING:
    from interp.driver.trace import TraceStep
    from interp.support.diagnostics import Diagnostic, PdlError, Place
    from pdl.api import rewrite, rewrite_file
    from pdl.loading.ruleset import RuleSet, load_rules, parse_rules
    from pdl.running.job import Result
    from pdl.running.stats import Stats
    from pdl.tools.explain import Explanation, OpReport, RuleReport, Verdict, explain
    from pdl.tools.find import Match, Matches, find, find_file
    from pdl.tools.fuzz import FuzzFinding, FuzzReport, fuzz
    from pdl.tools.lint import Finding, lint
    from pdl.tools.profile import Profile, profile_rules
    from pdl.tools.prove import Counterexample, Proof, prove
    from pdl.tools.reduce import Reduction, reduce

__all__ = [
    "Counterexample", "Diagnostic", "Explanation", "Finding", "FuzzFinding", "FuzzReport", "Match",
    "Matches", "OpReport", "PdlError", "Place", "Profile", "Proof", "Reduction", "Result",
    "RuleReport", "RuleSet", "Stats", "TraceStep", "Verdict", "__version__", "explain", "find",
    "find_file", "fuzz", "lint", "load_rules", "parse_rules", "profile_rules", "prove", "reduce",
    "rewrite", "rewrite_file",
]  # fmt: skip

_HOMES = {
    "interp.support.diagnostics": ("Diagnostic", "PdlError", "Place"),
    "interp.driver.trace": ("TraceStep",),
    "pdl.running.job": ("Result",),
    "pdl.running.stats": ("Stats",),
    "pdl.api": ("rewrite", "rewrite_file"),
    "pdl.loading.ruleset": ("RuleSet", "load_rules", "parse_rules"),
    "pdl.tools.explain": ("Explanation", "OpReport", "RuleReport", "Verdict", "explain"),
    "pdl.tools.find": ("Match", "Matches", "find", "find_file"),
    "pdl.tools.fuzz": ("FuzzFinding", "FuzzReport", "fuzz"),
    "pdl.tools.lint": ("Finding", "lint"),
    "pdl.tools.profile": ("Profile", "profile_rules"),
    "pdl.tools.prove": ("Counterexample", "Proof", "prove"),
    "pdl.tools.reduce": ("Reduction", "reduce"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name == "jax":
            return import_module("pdl.jax")
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(module), name)
        raise AttributeError(f"module 'pdl' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
