from hypothesis import given
from hypothesis import strategies as st

from pdl.tools.reduce.reduction_tree import reduce_list
from pdl.tools.reduce.search import Candidate, Search


def shrink(text, is_interesting, jobs=1):
    """Drop letters. Returns what is left, and what was tested."""
    tested = []

    def candidate(dropped):
        left = "".join(letter for at, letter in enumerate(text) if at not in dropped)
        return Candidate((len(left),), left, left)

    def run_tests(texts):
        tested.extend(texts)
        return map(is_interesting, texts)

    search = Search(candidate([]), run_tests, jobs, None)
    reduce_list(search, len(text), candidate)
    return search.best.text, tested


def test_variants_drop_a_range_and_then_split_the_largest():
    left, tested = shrink("abcdefgh", lambda text: "c" in text and "f" in text)
    assert left == "cf"
    assert tested[:5] == ["", "abcd", "efgh", "abefgh", "cdefgh"]


def test_the_smallest_interesting_variant_is_followed():
    assert shrink("abc", bool)[0] == "a"


@given(st.sets(st.sampled_from("abcdefghijklmnopqrstuvwxyz")))
def test_exactly_what_is_needed_stays_and_nothing_is_tested_twice(needed):
    left, tested = shrink("abcdefghijklmnopqrstuvwxyz", needed.issubset)
    assert set(left) == needed
    assert len(tested) == len(set(tested))


@given(st.integers(2, 9), st.integers(2, 5))
def test_jobs_do_not_change_the_result_of_an_erratic_test(modulus, jobs):
    def erratic(text):
        return sum(map(ord, text)) % modulus == 1

    letters = "abcdefghijklmnopqrstuvwxyz"
    assert shrink(letters, erratic, jobs)[0] == shrink(letters, erratic)[0]
