"""The manual lists each rule with its reason, and the counts that the models give.

`python -m tests.patterns.test_manual` prints the lists of docs/catalogue.md.
"""

import re

import pytest

import pdl
from tests.pages import code_blocks, read_page
from tests.patterns.programs import library
from tests.patterns.verdicts import verdict_of
from tests.support import MODELS, ROOT

PATTERNS = ROOT / "patterns"
LIBRARIES = ("stablehlo", "arith", "fastmath")
_RULE = re.compile(r"^// (.*)\nPattern (\w+) ", re.MULTILINE)


def _topics(name):
    included = re.findall(rf'#include "({name}/.*)"', (PATTERNS / f"{name}.pdll").read_text())
    return {path: _RULE.findall((PATTERNS / path).read_text()) for path in included}


def _rule_list(name):
    lines = [f"## The rules of `{name}`", ""]
    for path, rules in _topics(name).items():
        if rules:
            lines += [f"### {path}", "", "| Rule | Reason | Proof |", "|---|---|---|"]
            escaped = [(re.sub(r"[|*~<_]", r"\\\g<0>", reason), rule) for reason, rule in rules]
            lines += [f"| `{it}` | {reason} | {verdict_of(name, it)} |" for reason, it in escaped]
            lines.append("")
    return "\n".join(lines)


@pytest.mark.parametrize("name", LIBRARIES)
def test_each_rule_has_a_reason_which_the_manual_gives(name):
    reasoned = [rule for rules in _topics(name).values() for _, rule in rules]
    assert set(reasoned) == set(library(name).names)
    assert _rule_list(name) in read_page("catalogue.md")


def test_the_examples_of_std_compile_beside_all_libraries(tmp_path):
    examples = code_blocks("std.md", "pdll")
    path = tmp_path / "rules.pdll"
    path.write_text("".join([*examples, *[f'#include "{name}.pdll"\n' for name in LIBRARIES]]))
    assert {"MulToShift", "KeepTags", "AddZero", "AddiZero"} <= set(pdl.load_rules(path).names)


def _count(text):
    return len(re.findall(r'"\w+\.[\w.]+"\(', pdl.rewrite(text, style="generic").text))


def test_the_models_shrink_as_the_manual_says():
    page = read_page("libraries.md")
    rows = []
    for line in (MODELS / "iree_op_counts.tsv").read_text().splitlines():
        model, iree = line.split()
        text = (MODELS / f"{model}.mlir").read_text()
        simplified = pdl.rewrite(text, library("stablehlo"), dce=True, cse=True, dedup=True).text
        rows.append((_count(text), int(iree), _count(simplified)))
        assert "| {} | {} | {} | {} |".format(model, *rows[-1]) in page
    totals = [sum(column) for column in zip(*rows, strict=True)]
    assert "| Total | {} | {} | {} |".format(*totals) in page
    assert all(ours <= iree for _, iree, ours in rows)
    assert totals[2] <= 0.9 * totals[1]


if __name__ == "__main__":
    print("\n".join(map(_rule_list, LIBRARIES)), end="")
