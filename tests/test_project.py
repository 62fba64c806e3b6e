"""The project as a whole: an installed copy does the job."""

import os
import sys

from tests.support import MODELS, ROOT, run


def test_a_wheel_does_the_job_outside_the_checkout(tmp_path):
    built = run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, cwd=ROOT)
    assert built.returncode == 0, built.stderr
    site = tmp_path / "site"
    (wheel,) = tmp_path.glob("pdl_rewrite-*.whl")
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    outside = {"cwd": tmp_path, "PYTHONPATH": str(site)}
    folder = run(
        sys.executable, "-c", "import pdl.frontends.library as l; print(l.folder())", **outside
    )
    assert folder.stdout.strip() == os.fspath(site / "pdl" / "patterns")
    flags = "rewrite", "-r", "stablehlo", "--dce", "--diff", MODELS / "sloppy.mlir"
    result = run(sys.executable, site / "bin" / "pdl", *flags, **outside)
    assert "\n-    %18 = stablehlo.negate %17" in result.stdout, result.stderr
