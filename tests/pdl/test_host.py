"""The API leaves its caller's process as it is, and still reads deep input."""

import gc
import sys

import pytest

import pdl
from tests.support import ROOT, run

SWAP = "Pattern Swap => replace op<toy.a> with op<toy.b>;"
OP = '"toy.a"() : () -> ()\n'


def nested(levels):
    return '"toy.nest"() ({\n' * levels + OP + "}) : () -> ()\n" * levels


def settings():
    return gc.isenabled(), sys.getrecursionlimit()


def depth_left():
    try:
        return depth_left() + 1
    except RecursionError:
        return 0


def test_ordinary_input_changes_no_setting():
    seen = []
    pdl.rewrite(nested(10), pdl.parse_rules(SWAP), trace=lambda _: seen.append(settings()))
    assert seen == [settings()]


def test_deep_input_is_rewritten_once_and_the_room_is_given_back():
    before, steps = (settings(), depth_left()), []
    result = pdl.rewrite(nested(990), pdl.parse_rules(SWAP), cse=True, trace=steps.append)
    assert (result.text, len(steps)) == (nested(990).replace("toy.a", "toy.b"), 1)
    assert (settings(), depth_left()) == before


def test_every_tool_takes_deep_input(tmp_path):
    rules, path = pdl.parse_rules(SWAP), tmp_path / "deep.mlir"
    path.write_text(nested(990))
    assert "Swap" in str(pdl.explain(nested(990), rules))
    assert pdl.profile_rules(rules, [path]).rules == {"Swap": 1}
    assert pdl.reduce(nested(990), lambda text: "toy.nest" in text).size == 1


def test_deep_rules_work_in_later_calls(tmp_path):
    deep = "[" * 900 + "]" * 900
    rules = pdl.parse_rules(f'Pattern => replace op<toy.a> with op<toy.b> {{x = attr<"{deep}">}};')
    rules.save(tmp_path / "deep.pdlc")
    for given in (rules, tmp_path / "deep.pdlc"):
        assert pdl.rewrite(OP, given).text == f'"toy.b"() {{x = {deep}}} : () -> ()\n'
    assert pdl.lint(rules) == ()


def test_a_long_chain_of_ops_in_a_rule():
    lets = "".join(f"let v{n + 1} = op<toy.f>(v{n});\n" for n in range(400))
    rules = pdl.parse_rules(f"Pattern {{ let v0 = op<toy.f>; {lets} erase v400; }}")
    ops = [f'%{n + 1} = "toy.f"(%{n}) : (i1) -> i1\n' for n in range(400)]
    text = "".join(['%0 = "toy.f"() : () -> i1\n', *ops])
    assert pdl.rewrite(text, rules).text == text.removesuffix(ops[-1])


RUNAWAY = """
import sys, threading, pdl
class Endless:
    def __repr__(self): return repr(self)
def run_away():
    try: repr(Endless())
    except RecursionError: print("caught")
def meanwhile(step):
    thread = threading.Thread(target=run_away)
    thread.start()
    thread.join()
pdl.rewrite(sys.stdin.read(), pdl.parse_rules(sys.argv[1]), trace=meanwhile)
"""


def test_another_threads_runaway_recursion_is_caught_during_deep_input():
    result = run(sys.executable, "-c", RUNAWAY, SWAP, stdin=nested(900), PYTHONPATH=str(ROOT))
    assert (result.returncode, result.stdout) == (0, "caught\n")


@pytest.mark.parametrize("name", ["interp.py", "interp/__init__.py"])
def test_a_users_own_interp_is_named_and_not_run(tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("print('run')")
    result = run(sys.executable, "-c", "import pdl", cwd=tmp_path, PYTHONPATH=str(ROOT))
    assert result.stdout == ""
    assert f"{name} hides pdl's own package 'interp'; rename it" in result.stderr


def test_rules_take_a_profile_as_they_take_its_file(tmp_path):
    (tmp_path / "r.pdll").write_text(SWAP)
    (tmp_path / "in.mlir").write_text(OP)
    profile = pdl.profile_rules(tmp_path / "r.pdll", [tmp_path / "in.mlir"])
    profile.save(tmp_path / "profile")
    for name, given in (("a", profile), ("b", tmp_path / "profile"), ("plain", None)):
        pdl.load_rules(tmp_path / "r.pdll", profile=given).save(tmp_path / name)
    a, b, plain = ((tmp_path / name).read_bytes() for name in ("a", "b", "plain"))
    assert a == b != plain
