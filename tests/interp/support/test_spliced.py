"""A spliced text comes in small pieces that add up to the whole."""

from hypothesis import given
from hypothesis import strategies as st

from interp.support.spliced import Spliced

SOURCE = "".join(map(str, range(60_000)))
OFFSETS = st.integers(0, 300) | st.integers(0, len(SOURCE))


@given(st.lists(st.tuples(OFFSETS, OFFSETS, st.text(max_size=3)), max_size=200))
def test_the_pieces_are_the_kept_spans_and_the_new_texts(entries):
    kept = sorted(offset for first, second, _ in entries for offset in (first, second))
    texts = [text for _, _, text in entries]
    spans = [SOURCE[start:end] for start, end in zip(kept[::2], kept[1::2], strict=True)]
    assert str(Spliced(SOURCE, kept, texts)) == "".join(map(str.__add__, spans, texts))


def test_no_piece_holds_much_of_a_long_span():
    spliced = Spliced(SOURCE, [0, 1, 2, len(SOURCE)], ["a", "b"])
    spliced.append("c")
    pieces = list(spliced.pieces())
    assert "".join(pieces) == f"0a{SOURCE[2:]}bc"
    assert max(map(len, pieces)) < len(SOURCE) // 4
