"""The examples in the language reference are valid."""

import pytest

from pdl.rules.verify import verify
from tests.pages import code_blocks
from tests.pdl.frontends.pdll.reading import read

EXAMPLES = code_blocks("language.md", "pdll")


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_an_example_is_read_without_complaint(example):
    file = read(example)
    verify(file.rules)
    assert len({rule.name for rule in file.rules}) == example.count("Pattern ")
    assert file.warnings == ()
