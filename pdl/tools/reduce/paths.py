"""Where `pdl reduce` puts its candidates and its result, and what it calls them."""

from __future__ import annotations

import os
import re
from itertools import count

from interp.support.diagnostics import Source
from interp.text.document import Binary
from pdl.frontends import format_of


def candidate_name(path: str, given: Source | Binary) -> str:
    """Tests may go by a file's suffix. Candidates are always text."""
    name = "stdin.mlir" if path == "-" else os.path.basename(path)
    return f"{os.path.splitext(name)[0]}.mlir" if isinstance(given, Binary) else name


def folder_of_includes(given: Source | Binary) -> str | None:
    """A rule file that includes its neighbours can only be tested among them."""
    if isinstance(given, Binary) or format_of(given.name) != "pdll":
        return None
    folder = os.path.dirname(os.path.abspath(given.name))
    included = re.findall(r'#include\s*"([^"]*)"', given.text)
    return folder if any(os.path.exists(os.path.join(folder, one)) for one in included) else None


def unused_result_name(name: str) -> str:
    """NAME.reduced.mlir, or if that exists, NAME.reduced2.mlir and so on."""
    stem, suffix = os.path.splitext(name)
    paths = (f"{stem}.reduced{number if number > 1 else ''}{suffix}" for number in count(1))
    return next(path for path in paths if not os.path.lexists(path))
