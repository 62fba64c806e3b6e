"""`--diff` is exact, and as small on a long file as on a short one."""

import difflib
import re
import tracemalloc

from hypothesis import given
from hypothesis import strategies as st

from pdl.running.diff import diff_pieces


def unified_diff(name, old, new):
    return "".join(diff_pieces(name, old, new))


def patched(lines, diff):
    result, done = [], 0
    for line in diff.splitlines(keepends=True)[2:]:
        if hunk := re.match(r"@@ -(\d+)(,0)?", line):
            start = int(hunk[1]) - (not hunk[2])
            result += lines[done:start]
            done = start
            continue
        if line[0] != "+":
            assert lines[done] == line[1:]
            done += 1
        if line[0] != "-":
            result.append(line[1:])
    return result + lines[done:]


@given(st.randoms(use_true_random=True), st.integers(0, 400), st.sampled_from([2, 20, 2000]))
def test_the_diff_turns_one_text_into_the_other(dice, length, kinds):
    def some(count):
        return [f"{dice.randrange(kinds)}\n" for _ in range(count)]

    old = some(length)
    new = [x for line in old for x in ([line] if dice.random() < 0.8 else some(dice.randrange(3)))]
    assert patched(old, unified_diff("f", "".join(old), "".join(new))) == new


def test_hunks_are_those_of_difflib():
    old = [f"{n}\n" for n in range(300)]
    new = ["first\n", *old[:100], "changed\n", *old[101:200], *old[203:]]
    expected = "".join(difflib.unified_diff(old, new, "f", "f"))
    assert unified_diff("f", "".join(old), "".join(new)) == expected


def test_a_long_file_of_repeated_lines():
    diff = unified_diff("f", "old\nsame\n" * 20_000, "new\nsame\n" * 20_000)
    assert diff == "--- f\n+++ f\n@@ -1,40000 +1,40000 @@\n" + "-old\n+new\n same\n" * 20_000


def test_a_name_with_a_space_ends_in_a_tab():
    assert unified_diff("a b", "", "x\n") == "--- a b\t\n+++ a b\t\n@@ -0,0 +1 @@\n+x\n"


def test_long_lines_are_never_copied_whole():
    weights = "w" * 4_000_000 + "\n"
    old, new = f"{weights}old\n{weights}", f"{weights}new\n{weights[:-2]}x"
    tracemalloc.start()
    size = sum(map(len, diff_pieces("f", old, new)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(old) / 8
    head = f"--- f\n+++ f\n@@ -1,3 +1,3 @@\n {weights}-old\n-{weights}+new\n+{weights[:-2]}x\n"
    assert unified_diff("f", old, new) == head + "\\ No newline at end of file\n"
    assert size == len(unified_diff("f", old, new))
