"""The manual's examples are real, and its links lead somewhere."""

import re
import shlex
import sys
from importlib.util import find_spec

import pytest

import pdl
import pdl.meanings
import pdl.natives
from tests.pages import code_blocks, read_page, sessions
from tests.support import ROOT, run, run_pdl

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# The output on these pages is abridged or varies, so they have tests of their own.
CHECKED_ELSEWHERE = {"compiler.md", "debugging.md", "fuzzing.md", "reducing.md"}
NEEDS = {
    "import jax": pytest.mark.jax,
    "$ pdl prove": pytest.mark.solver,
    "--validate model.mlir": pytest.mark.jax,
    "Fx.td": pytest.mark.mlir,
}
RUNNABLE = [
    pytest.param(
        page.name, marks=[it for text, it in NEEDS.items() if text in read_page(page.name)]
    )
    for page in PAGES[1:]
    if "```console" in read_page(page.name) and page.name not in CHECKED_ELSEWHERE
]


@pytest.mark.parametrize("page", RUNNABLE)
def test_examples(page, tmp_path):
    ran = list(sessions(page, tmp_path))
    assert ran
    for command, shown, printed in ran:
        assert printed == shown, command


def test_the_example_of_reducing(tmp_path):
    (session,) = code_blocks("reducing.md", "console")
    command, _, summary, _, *shown = session.splitlines()
    _, _, subcommand, model, *flags = shlex.split(command)
    result = run_pdl(subcommand, ROOT / model, *flags, cwd=tmp_path)
    assert result.stderr.splitlines()[-1] == summary
    assert (tmp_path / "small.mlir").read_text().splitlines() == shown


def test_the_readmes_rule_fires():
    rule = re.search(r"(?s)```pdll\n(.*?)```", PAGES[0].read_text())[1]
    text = '%a = "toy.a"() : () -> f32 %0 = arith.mulf %a, %a : f32 %1 = arith.addf %0, %a : f32'
    assert "%1 = math.fma %a, %a, %a : f32" in pdl.rewrite(text, pdl.parse_rules(rule)).text


@pytest.mark.jax
def test_the_readmes_function_becomes_composites(tmp_path):
    (tmp_path / "fused.py").write_text(
        re.search(r"(?s)```python\n(.*?)```", PAGES[0].read_text())[1]
    )
    result = run(sys.executable, tmp_path / "fused.py", PYTHONPATH=str(ROOT))
    assert re.findall(r'composite "(.*?)"', result.stdout) == ["nn.gelu", "nn.softmax"], (
        result.stderr
    )


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_files_and_modules_that_a_page_names_exist(page):
    text = page.read_text().replace("DIALECT", "stablehlo")
    paths = re.findall(r"[` ]((?:pdl|interp|tests|patterns)/[\w/.-]*[\w/])", text)
    assert [path for path in paths if not (ROOT / path).exists()] == []
    modules = re.findall(r"python -m ([\w.]+)", text)
    assert [module for module in modules if find_spec(module) is None] == []


@pytest.mark.parametrize(
    ("module", "page"), [(pdl, "api.md"), (pdl.natives, "natives.md"), (pdl.meanings, "proving.md")]
)
def test_every_public_name_is_documented(module, page):
    text = read_page(page)
    assert [name for name in module.__all__ if name not in text and name[0] != "_"] == []
