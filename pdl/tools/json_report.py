"""A tool's report as the plain data that `--json` prints."""

from __future__ import annotations

from attrs import fields, has

from interp.support.diagnostics import Diagnostic, Place


def as_json(report: object) -> dict[str, object]:
    """`report` is an attrs class or a diagnostic."""
    if isinstance(report, Place):
        file, line, column, source, _ = report
        return {"file": file, "line": line, "column": column, "source": source}
    if isinstance(report, Diagnostic):
        return {key: _plain(item) for key, item in report._asdict().items()}
    kind = type(report)
    assert has(kind)
    return {field.name: _plain(getattr(report, field.name)) for field in fields(kind)}


def _plain(value: object) -> object:
    if isinstance(value, (Place, Diagnostic)) or has(type(value)):
        return as_json(value)
    return [_plain(item) for item in value] if isinstance(value, tuple) else value
