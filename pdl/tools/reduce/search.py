"""The one object that owns the best case, the verdicts and the order. All else only proposes.

A candidate is tested only if it is smaller than the best, so every search ends. Several may be
tested ahead at once, but verdicts are always read in order, so the result does not depend on that.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from hashlib import sha256
from itertools import islice
from typing import NamedTuple, TypeVar

_Tag = TypeVar("_Tag")

Size = tuple[int, ...]


class Candidate(NamedTuple):
    """`size` begins with the number of ops or rules. `shown` is `text` as the test gets it."""

    size: Size
    text: str
    shown: str


class Reduction(NamedTuple):
    """The smallest interesting text so far, and how many times the test has been run.

    `size` and `original_size` count ops, or for a rule file its rules.
    """

    text: str
    size: int
    original_size: int
    runs: int


class Search:
    def __init__(
        self,
        start: Candidate,
        run_tests: Callable[[list[str]], Iterable[object]],
        jobs: int,
        progress: Callable[[Reduction], object] | None,
    ) -> None:
        """`start` has been found interesting, by one run."""
        self.best = start
        self._original_size = start.size[0]
        self._run_tests = run_tests
        self._jobs = jobs
        self._progress = progress or (lambda _: None)
        self._verdicts = {_digest(start): True}
        self._progress(self.result())

    def result(self) -> Reduction:
        return Reduction(
            self.best.shown, self.best.size[0], self._original_size, len(self._verdicts)
        )

    def improve(
        self, proposals: Iterable[tuple[Candidate | None, _Tag]]
    ) -> tuple[bool, list[_Tag]]:
        """Take the first candidate that is smaller and interesting.

        Returns whether there was one, and the tags of the proposals up to and with it.
        """
        tags: list[_Tag] = []
        stream = iter(proposals)
        while window := list(islice(stream, self._jobs)):
            smaller = [one for one, _ in window if one and one.size < self.best.size]
            texts = {_digest(one): one.shown for one in smaller}
            fresh = [digest for digest in texts if digest not in self._verdicts]
            verdicts = self._run_tests([texts[digest] for digest in fresh])
            self._verdicts.update(zip(fresh, map(bool, verdicts), strict=True))
            for candidate, tag in window:
                tags.append(tag)
                if candidate and candidate in smaller and self._verdicts[_digest(candidate)]:
                    self.best = candidate
                    self._progress(self.result())
                    return True, tags
            if fresh:
                self._progress(self.result())
        return False, tags


def _digest(candidate: Candidate) -> bytes:
    """Only this is kept of a candidate that lost."""
    return sha256(candidate.shown.encode(errors="surrogatepass")).digest()


@contextmanager
def runner(
    test: Callable[[str], object], jobs: int
) -> Iterator[Callable[[list[str]], Iterable[object]]]:
    """Gives a function that tests several texts: on this thread, unless there are several jobs."""
    if jobs == 1:
        yield lambda texts: map(test, texts)
        return
    pool = ThreadPoolExecutor(jobs)
    try:
        yield lambda texts: pool.map(test, texts)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # after an interrupt, tests may still run
