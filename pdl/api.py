"""Applying rules and clean-ups to MLIR text: the job of `pdl rewrite`."""

from __future__ import annotations

import os
from typing import Unpack

from interp.support.diagnostics import Source
from interp.support.files import write_file
from interp.text.document import read_input
from pdl.loading.ruleset import Path
from pdl.running.job import Job, Options, Result, Rules, as_rule_set


def rewrite(
    text: str, rules: Rules = (), *, name: str = "<input>", **options: Unpack[Options]
) -> Result:
    """Apply rules to MLIR text until none applies. `name` is what messages call the text.

    `rules` is a `RuleSet`, or what `load_rules` takes. Raises `PdlError` on bad input.
    """
    return Job(Source(name, text), as_rule_set(rules), options).result()


def rewrite_file(
    path: Path, rules: Rules = (), *, output: Path | None = None, **options: Unpack[Options]
) -> Result:
    """As `rewrite`, for a file. On success the text is also written to `output`, if given."""
    result = Job(read_input(os.fspath(path)), as_rule_set(rules), options).result()
    if output is not None:
        write_file(output, result.text)
    return result
