"""The examples in the language reference are valid."""

import re

import pytest

from pdl.rules.verify import verify
from tests.pdl.frontends.pdll.reading import read
from tests.support import ROOT

EXAMPLES = re.findall(r"(?s)```pdll\n(.*?)```", (ROOT / "docs" / "language.md").read_text())


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_is_read_without_complaint(example):
    file = read(example)
    verify(file.rules)
    assert len({rule.name for rule in file.rules}) == example.count("Pattern ")
    assert file.warnings == ()
