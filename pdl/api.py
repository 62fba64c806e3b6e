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
    """As `rewrite`, for a file. On success the result is also written to `output`, if given.

    A binary file that is its own `output` stays binary, unless `emit_bytecode` is false.
    """
    given = read_input(os.fspath(path))
    is_in_place = output is not None and os.path.isfile(output) and os.path.samefile(path, output)
    stays_binary = is_in_place and isinstance(given, Binary) and "emit_bytecode" not in options
    result = _run(given, as_rule_set(rules), options, stays_binary)
    if is_in_place and _loses_something(given, result):
        result = result._replace(notes=(*result.notes, keep_original(given.name)))
    if output is not None:
        write_file(output, result.bytecode or result.text)
    return result


def _loses_something(given: Source | Binary, result: Result) -> bool:
    """Whether the result lacks the input's format, or its comments and names."""
    if isinstance(given, Binary):
        return result.bytecode is None
    through_tool = any(one.severity == "note" and one.place is None for one in result.notes)
    return result.bytecode is not None or (through_tool and result.text != given.text)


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
def _run(
    given: Source | Binary, rules: RuleSet, options: Options, also_binary: bool = False
) -> Result:
    job = Job(given, rules, options)
    result = job.result()
    if not also_binary:
        return result
    tool, timeout = options.get("opt_tool"), options.get("opt_timeout")
    return result._replace(bytecode=job.document.binary(result.changed, tool, timeout))
