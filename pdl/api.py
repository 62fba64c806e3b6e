"""Applying rules and clean-ups to MLIR text: the job of `pdl rewrite`."""

from __future__ import annotations

import os
from typing import Unpack

from interp.support.diagnostics import Source
from interp.support.files import keep_original, write_file
from interp.support.limits import with_headroom
from interp.text.document import Binary, read_input
from pdl.loading.ruleset import Path, RuleSet
from pdl.running.job import Job, Options, Result, Rules, as_rule_set


def rewrite(
    text: str, rules: Rules = (), *, name: str = "<input>", **options: Unpack[Options]
) -> Result:
    """Apply rules to MLIR text until none applies. `name` is what messages call the text.

    `rules` is a `RuleSet`, or what `load_rules` takes. Raises `PdlError` on bad input.
    """
    if not isinstance(text, str):
        raise TypeError(f"rewrite takes MLIR text, not {type(text).__name__}; {_advice(text)}")
    return _run(Source(name, text), as_rule_set(rules), options)


def rewrite_file(
    path: Path, rules: Rules = (), *, output: Path | None = None, **options: Unpack[Options]
) -> Result:
    """As `rewrite`, for a file. On success the result is also written to `output`, if given."""
    given = read_input(os.fspath(path))
    result = _run(given, as_rule_set(rules), options)
    if output is not None:
        through_tool = any(one.severity == "note" and one.place is None for one in result.notes)
        if isinstance(given, Binary):
            is_lossy = result.bytecode is None
        else:
            is_lossy = result.bytecode is not None or (through_tool and result.text != given.text)
        if is_lossy and os.path.isfile(output) and os.path.samefile(path, output):
            result = result._replace(notes=(*result.notes, keep_original(given.name)))
        write_file(output, result.bytecode or result.text)
    return result


def _advice(given: object) -> str:
    """What to call for something that is not text."""
    if isinstance(given, os.PathLike):
        return "for a file, call pdl.rewrite_file"
    if isinstance(given, bytes | bytearray):
        return "decode it, or for MLIR bytecode call pdl.rewrite_file on its file"
    if hasattr(given, "mlir_module_serialized"):
        return "call pdl.jax.rewrite_exported"
    if hasattr(given, "as_text"):
        return "pass its as_text(), or call pdl.jax.rewritten on the function"
    if callable(given):
        return "for a JAX function, call pdl.jax.rewritten"
    return "for a module of MLIR's Python bindings, pass str(module)"


@with_headroom
def _run(given: Source | Binary, rules: RuleSet, options: Options) -> Result:
    return Job(given, rules, options).result()
