"""Finding included files: each is read once, and cycles are refused."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import PurePath

from interp.support.diagnostics import Source, suggestion
from interp.support.limits import MAX_NESTING
from interp.tables.includes import Included, is_always_bundled, load_include
from pdl.frontends import library
from pdl.frontends.pdll.problems import Mistake
from pdl.frontends.pdll.syntax import Include


class Includes:
    """The files of one run. `dependencies` and `absent` hold paths in order, without repeats."""

    def __init__(self, include_dirs: Sequence[str]) -> None:
        self.dependencies: dict[str, None] = {}
        self.absent: dict[str, None] = {}
        self._include_dirs = [os.fspath(folder) for folder in include_dirs]
        self._open: dict[str, str] = {}  # the files being read: real path to name
        self._seen: set[str] = set()

    @contextmanager
    def reading(self, source: Source) -> Iterator[None]:
        identity = os.path.realpath(source.name)
        self._seen.add(identity)
        self._open[identity] = source.name
        try:
            yield
        finally:
            del self._open[identity]

    def rules(self, include: Include) -> Source | None:
        """The included PDLL file, or None if it has been read before."""
        path = self._find(include)
        if path is None:
            raise self._not_found(include)
        identity = os.path.realpath(path)
        if identity in self._open:
            start = list(self._open).index(identity)
            cycle = [*self._open.values(), path][start:]
            names = " -> ".join(map(os.path.basename, cycle))
            raise Mistake(f"the file includes itself: {names}", include.span)
        if identity in self._seen:
            return None
        if len(self._open) > MAX_NESTING:
            raise Mistake(f"includes are nested more than {MAX_NESTING} levels deep", include.span)
        return Source.read(path)

    def tables(self, include: Include) -> Included | None:
        """What the included `.td` or `.json` file gives, or None if it has been read before."""
        path = None if is_always_bundled(include.path) else self._find(include)
        identity = os.path.realpath(path) if path else f"\0{include.path}"
        if identity in self._seen:
            return None
        self._seen.add(identity)
        folders = self._folders(include)[:-1]
        included = load_include(include.path, path, folders, include.span)
        self.dependencies.update(dict.fromkeys(included.dependencies))
        if included.dependencies and include.path.endswith(".td"):
            self.absent.update(dict.fromkeys(_shadowing_paths(included.dependencies, folders)))
        return included

    def _folders(self, include: Include) -> list[str]:
        own = os.path.dirname(include.span.source.name)
        return [own or os.curdir, *self._include_dirs, os.fspath(library.folder())]

    def _find(self, include: Include) -> str | None:
        if not include.path.isprintable():
            raise Mistake("the file's name holds a character that is not printable", include.span)
        for folder in self._folders(include):
            path = include.path if folder == os.curdir else os.path.join(folder, include.path)
            if os.path.isfile(path):
                self.dependencies[path] = None  # even if already read: a link can change
                return path
            self.absent[path] = None
        return None

    def _not_found(self, include: Include) -> Mistake:
        nearby: list[str] = []
        for folder in self._folders(include):
            try:
                nearby += [name for name in os.listdir(folder) if name.endswith(".pdll")]
            except OSError:
                continue
        own_name = os.path.basename(include.span.source.name)
        hint = suggestion(include.path, set(nearby) - {own_name}) or "; add its folder with -I"
        return Mistake(f"cannot find the included file '{include.path}'{hint}", include.span)


def _shadowing_paths(read: Sequence[str], folders: Sequence[str]) -> list[str]:
    """Where a new file could take the place of one that TableGen read.

    TableGen does not say how an include was spelled, so every ending of its path counts.
    """
    splits = [PurePath(path).parts for path in read]
    endings = {os.path.join(*parts[at:]): None for parts in splits for at in range(len(parts))}
    searched = dict.fromkeys([os.curdir, *folders, os.path.dirname(read[0]) or os.curdir])
    paths = [os.path.join(folder, ending) for folder in searched for ending in endings]
    return [path for path in paths if not os.path.isfile(path)]
