"""The project as a whole: an installed copy does the job."""

import json
import os
import sys
import zipfile

import pytest

from tests.support import MODELS, ROOT, run


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    built = run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", folder, cwd=ROOT)
    assert built.returncode == 0, built.stderr
    (path,) = folder.glob("pdl_rewrite-*.whl")
    return path


def test_the_wheels_notice_credits_each_table_under_its_licence(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        (notice,) = [name for name in names if name.endswith(".dist-info/licenses/NOTICE")]
        paragraphs = archive.read(notice).decode().split("\n\n")
        tables = {name: json.loads(archive.read(name)) for name in names if name.endswith(".json")}
    assert "interp/dialects/arith/table.json" in tables
    for name, table in tables.items():
        credits = "".join(paragraph for paragraph in paragraphs if name in paragraph)
        assert f"Licence: {table['licence']}\n" in credits, name


def test_a_wheel_does_the_job_outside_the_checkout(wheel, tmp_path):
    site = tmp_path / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    outside = {"cwd": tmp_path, "PYTHONPATH": str(site)}
    folder = run(
        sys.executable, "-c", "import pdl.frontends.library as l; print(l.folder())", **outside
    )
    assert folder.stdout.strip() == os.fspath(site / "pdl" / "patterns")
    flags = "rewrite", "-r", "stablehlo", "--dce", "--diff", MODELS / "sloppy.mlir"
    result = run(sys.executable, site / "bin" / "pdl", *flags, **outside)
    assert "\n-    %18 = stablehlo.negate %17" in result.stdout, result.stderr
