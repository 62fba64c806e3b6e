"""The output on the manual's page about debugging is real."""

import re

from pdl.tools.lint.findings import CODES
from tests.pages import read_page, sessions


def without_times(text):
    return re.sub(r"(?m)^ +\d+\.\d{3}  ", "", text)


def test_each_command_prints_what_the_page_shows(tmp_path):
    found = list(sessions("debugging.md", tmp_path))
    assert len(found) == 5
    for command, shown, printed in found:
        assert without_times(printed) == without_times(shown), command


def test_every_code_of_lint_is_listed():
    page = read_page("debugging.md")
    assert [code for code in CODES if f"| `{code}` |" not in page] == []
