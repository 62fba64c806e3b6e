"""Bytecode that was compiled without an op table means what its source does with that table."""

import copy

import pytest

import pdl
from tests.support import write_flags_table

TEXT = '"toy.a"() {k = #toy.f<y,x>} : () -> ()\n'


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_flags_table(tmp_path / "toy.json")
    (tmp_path / "table.pdll").write_text('#include "toy.json"')
    pdl.load_rules("table.pdll").save("table.pdlc")


@pytest.mark.parametrize(
    ("others", "tables"), [([], ["toy.json"]), (["table.pdll"], []), (["table.pdlc"], [])]
)
def test_literals_follow_the_tables_of_the_run(others, tables):
    pdl.parse_rules("""
        Pattern Other => erase op<toy.a> {k = attr<"#toy.f<x>">};
        Pattern Both => replace op<toy.a> {k = attr<"#toy.f<y,x>">}
                        with op<toy.b> {k = attr<"[#toy.f<y, x>]">};
    """).save("rules.pdlc")
    rules = pdl.load_rules("rules.pdlc", *others, tables=tables)
    for one in (rules, copy.copy(rules)):  # a copy is made as for a worker process
        assert pdl.rewrite(TEXT, one).text == '"toy.b"() {k = [#toy.f<x, y>]} : () -> ()\n'


def test_literals_that_become_equal_are_refused():
    pdl.parse_rules("""
        Pattern Low => erase op<toy.a> {k = attr<"#toy.f<x, y>">};
        Pattern High with benefit(2) => erase op<toy.a> {k = attr<"#toy.f<y,x>">};
    """).save("rules.pdlc")
    with pytest.raises(pdl.PdlError, match=r"bytecode of rules\.pdll tells .* compile the rules"):
        pdl.load_rules("rules.pdlc", tables=["toy.json"])
