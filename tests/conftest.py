"""Skips for missing reference tools, hypothesis profiles, and settings for the whole session."""

import importlib.util
import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from interp.text import reader

_COMMON = {"deadline": None, "database": None, "suppress_health_check": list(HealthCheck)}
settings.register_profile("quick", max_examples=60, derandomize=True, **_COMMON)
settings.register_profile("long", max_examples=2000, print_blob=True, **_COMMON)
settings.load_profile(os.environ.get("PDL_TEST_PROFILE", "quick"))

_MLIR_TOOLS = ("mlir-opt-22", "mlir-pdll-22", "mlir-runner-22", "llvm-tblgen-22", "FileCheck-22")
_NEEDS = {
    "mlir": (
        all(map(shutil.which, _MLIR_TOOLS)),
        "needs MLIR 22 (Debian's mlir-22-tools, libmlir-22-dev, llvm-22 and llvm-22-tools)",
    ),
    "solver": (importlib.util.find_spec("bitwuzla") is not None, "needs the extra 'prove'"),
    "cmake": (all(map(shutil.which, ("cmake", "make", "ninja"))), "needs CMake, Make and Ninja"),
    "jax": (importlib.util.find_spec("jaxlib") is not None, "needs jaxlib (pip install jax)"),
}


def pytest_runtest_setup(item):
    for marker, (present, reason) in _NEEDS.items():
        if item.get_closest_marker(marker) and not present:
            (pytest.fail if os.environ.get("PDL_REQUIRE_TOOLS") else pytest.skip)(reason)


@pytest.fixture(autouse=True, scope="session")
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PDL_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True, scope="session")
def _fast_reader():
    """Most examples are so short that they would never meet it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(reader, "SMALL", 0)
        yield
