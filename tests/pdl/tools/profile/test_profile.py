"""Profiles change the order of tests, and never the result."""

import json
from random import Random

import pytest

import pdl
from interp.bytecode.program import TESTS
from pdl.compiler.order import is_plain
from pdl.compiler.pipeline import compile_rules, plan
from pdl.compiler.profiles import keys
from pdl.loading.ruleset import contents_of
from tests.benchmarks import workload
from tests.random_rules import random_rules
from tests.support import run_pdl


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("profile")
    workload.write(folder, 100, 3000, seed=1)
    pdl.profile_rules(folder / "rules.pdll", folder / "input.mlir").save(folder / "profile.json")
    return folder


def test_a_profile_saves_tests_and_changes_no_result(folder):
    rules, sample = folder / "rules.pdll", folder / "input.mlir"
    guided = pdl.load_rules(rules, profile=folder / "profile.json")
    assert pdl.profile_rules(guided, sample).tests < 0.8 * pdl.profile_rules(rules, sample).tests
    assert pdl.rewrite_file(sample, guided).text == pdl.rewrite_file(sample, rules).text
    assert contents_of(guided).programs[0].hot_layouts


def test_the_same_profile_gives_the_same_bytecode(folder):
    for seed in "12":
        flags = "--profile", folder / "profile.json", "-o", folder / f"{seed}.pdlc"
        assert (
            run_pdl("compile", folder / "rules.pdll", *flags, PYTHONHASHSEED=seed).returncode == 0
        )
    assert (folder / "1.pdlc").read_bytes() == (folder / "2.pdlc").read_bytes()
    refusal = run_pdl("rewrite", "--ties=mlir", "-r", folder / "1.pdlc", folder / "input.mlir")
    assert refusal.returncode == 1
    assert (
        "--ties=mlir cannot be used with rules that were compiled with a profile" in refusal.stderr
    )


def test_a_stale_profile_is_harmless(folder, tmp_path):
    workload.write(tmp_path, 60, 2000, seed=9)
    stale = pdl.load_rules(tmp_path / "rules.pdll", profile=folder / "profile.json")
    expected = pdl.rewrite_file(tmp_path / "input.mlir", tmp_path / "rules.pdll")
    assert pdl.rewrite_file(tmp_path / "input.mlir", stale).text == expected.text


@pytest.mark.parametrize("seed", range(20))
def test_a_predicate_that_may_move_has_the_key_under_which_it_is_measured(seed):
    rules = random_rules(Random(seed), 6)
    matcher = compile_rules(rules).matcher
    paths = keys.register_paths(matcher)
    measured = {keys.instruction_key(it, paths) for it in matcher.code if it.opcode in TESTS}
    movable = [it.predicate for it in plan(rules).ordered if is_plain(it.predicate)]
    assert movable
    assert set(map(keys.predicate_key, movable)) <= measured


def test_a_fetch_counts_against_every_dictionary_within_reach(tmp_path):
    (tmp_path / "in.mlir").write_text('"toy.t"() {a = 1, b = [{c = {d}}]} : () -> ()\n' * 3)
    rules = pdl.parse_rules('Pattern P => erase op<toy.t> {a = attr<"2">};')
    profile = pdl.profile_rules(rules, [tmp_path / "in.mlir"])
    assert profile.layouts == (
        ("toy.t", ("a", "b"), 3, 3),
        (None, ("c",), 0, 3),
        (None, ("d",), 0, 3),
    )
    assert ("root.attribute[a]: attribute", 3, {"2 : i64": (3, 0)}) in profile.predicates
    assert profile.rules == {"P": 0}


def test_the_command_reports_what_is_hot(folder):
    report = run_pdl("profile", "-r", folder / "rules.pdll", folder / "input.mlir").stdout
    for expected in ("fetches  layout", "{kind}", "root: operation_name", "fired  rule", "Rule"):
        assert expected in report


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "format version 99, and this pdl reads 1"),
        ({"format": "other"}, "not a profile"),
        ({"layouts": [{"op": 1}]}, "it is damaged"),
    ],
)
def test_a_bad_profile_is_refused(folder, tmp_path, change, message):
    path = tmp_path / "bad.json"
    path.write_text(json.dumps(json.loads((folder / "profile.json").read_text()) | change))
    with pytest.raises(pdl.PdlError, match=rf"bad\.json:1:1: error: .*{message}"):
        pdl.load_rules(folder / "rules.pdll", profile=path)


RIVALS = """
#include "std.pdll"
Pattern Old => replace op<toy.old>(x: Value) with x;
Pattern Go => erase op<toy.go>(op<toy.n>(op<toy.ready>.0).0, op<toy.m>(op<toy.ready>.0).0);
Pattern Wake {
  let ready = op<toy.ready>;
  let sleeper = op<toy.asleep>;
  let root = op<toy.wake>(op<toy.late>(ready.0).0, sleeper.0);
  rewrite root with { erase root; replace sleeper with ready; };
}
Pattern Spoil {
  let ready = op<toy.ready>;
  let root = op<toy.spoil>(op<toy.late>(ready.0).0, other: Value);
  rewrite root with { erase root; replace ready with other; };
}
"""

# `Go` comes to match in the midst of the second round, in which `Spoil` then takes its chance.
RACE = """
%other = "toy.other"() : () -> i1
%a = "toy.ready"() : () -> i1
%b = "toy.asleep"() : () -> i1
%old = "toy.old"(%a) : (i1) -> i1
%late = "toy.late"(%old) : (i1) -> i1
"toy.spoil"(%late, %other) : (i1, i1) -> ()
%m = "toy.m"(%old) : (i1) -> i1
%n = "toy.n"(%b) : (i1) -> i1
"toy.go"(%n, %m) : (i1, i1) -> ()
"toy.wake"(%late, %b) : (i1, i1) -> ()
"""


@pytest.mark.parametrize("more", ["", "Pattern => erase op<toy.idle>(_: HasOneUse);"])
def test_a_profile_does_not_change_which_of_two_rivals_comes_first(tmp_path, more):
    rules, sample, profile = tmp_path / "rules.pdll", tmp_path / "in.mlir", tmp_path / "profile"
    rules.write_text(RIVALS + more)
    sample.write_text("""
        %a = "toy.ready"() : () -> i1
        %b = "toy.asleep"() : () -> i1
        %m = "toy.m"(%b) : (i1) -> i1
        %n = "toy.n"(%a) : (i1) -> i1
        "toy.go"(%n, %m) : (i1, i1) -> ()
    """)
    pdl.profile_rules(rules, sample).save(profile)
    plain = pdl.rewrite(RACE, rules)
    assert plain.stats.rules["Wake"] == plain.stats.rules["Spoil"] == 1
    assert pdl.rewrite(RACE, pdl.load_rules(rules, profile=profile)).text == plain.text


def test_pdl_interp_cannot_carry_a_profile(folder, tmp_path):
    guided = folder / "rules.pdll", "--profile", folder / "profile.json"
    run_pdl("compile", *guided, "-o", tmp_path / "guided.pdlc")
    for given in (guided, [tmp_path / "guided.pdlc"]):
        refusal = run_pdl("compile", *given, "--emit=pdl-interp")
        assert (refusal.returncode, refusal.stdout) == (1, "")
        assert "--emit=pdl-interp cannot be used with a profile" in refusal.stderr
