"""What fuzzing reports, and saving a finding's input."""

from __future__ import annotations

import os
from hashlib import sha256
from typing import NamedTuple

from interp.support.diagnostics import Diagnostic, Place, counted, file_error, printable, shorten
from interp.support.files import write_file

LOOP, INVALID, VARIES, RESULT, ORDER, TIE, UNFIRED = KINDS = (
    "loop", "invalid", "varies", "result", "order", "tie", "unfired",
)  # fmt: skip


class FuzzFinding(NamedTuple):
    """One fault. `kind` is one of loop, invalid, varies, result, order, tie and unfired, or the
    name of a property of the compiler. `severity` is "error" or "warning".

    `input` is the least IR that shows it, and `outputs` are results that should have been equal.
    A fault of the compiler also has the name and contents of its `rule_file`.
    A changed result has the `arguments` on which it shows.
    """

    kind: str
    severity: str
    message: str
    rules: tuple[str, ...] = ()
    place: Place | None = None
    input: str | None = None
    outputs: tuple[str, ...] = ()
    rule_file: tuple[str, bytes] | None = None
    arguments: tuple[str, ...] = ()

    def __str__(self) -> str:
        text = str(Diagnostic(self.message, self.place, severity=f"{self.severity}[{self.kind}]"))
        shown = zip(("input", "one result", "another"), (self.input, *self.outputs), strict=False)
        for title, ir in shown:
            if ir is not None:
                text += f"\n{title}:\n" + _excerpt(ir.strip("\n") or "(empty)")
        if self.arguments:
            text += "\narguments:\n" + _excerpt("\n".join(self.arguments))
        return text


def _excerpt(text: str, most: int = 30) -> str:
    lines = [printable(shorten(line, 200)) for line in text.splitlines()]
    if len(lines) > most:
        lines[most:] = ["..."]
    return "\n".join([f"  {line}" for line in lines])


class FuzzReport(NamedTuple):
    """`fired` says for each rule in how many of the examples it fired. `ran` counts the examples
    that were run before and after, if that was asked for.
    """

    findings: tuple[FuzzFinding, ...]
    examples: int
    fired: dict[str, int]
    ran: int | None = None

    @property
    def ok(self) -> bool:
        """Whether there is nothing worse than a warning."""
        return all(finding.severity == "warning" for finding in self.findings)


def summary(report: FuzzReport) -> str:
    """The last line that `pdl fuzz` prints."""
    errors = sum(finding.severity == "error" for finding in report.findings)
    parts = [counted(errors, "finding"), counted(len(report.findings) - errors, "warning")]
    if report.fired:
        fired = sum(map(bool, report.fired.values()))
        parts.append(f"{fired} of {counted(len(report.fired), 'rule')} fired")
    if report.ran is not None:
        parts.append(f"{report.ran} run before and after")
    return f"{counted(report.examples, 'example')}: {', '.join(parts)}"


class Saved(NamedTuple):
    """The paths of a finding's input, and of its rule file if it has one."""

    ir: str
    rules: str | None = None


def save(finding: FuzzFinding, folder: str) -> Saved:
    """Write a finding's files. They are named after their contents, so no earlier one is lost."""
    text = finding.input or ""
    name, rules = finding.rule_file or ("", b"")
    digest = sha256(text.encode(errors="surrogateescape") + rules).hexdigest()[:6]
    stem = os.path.join(folder, f"{finding.kind}-{digest}")
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as problem:
        raise file_error(folder, f"cannot make the folder: {problem.strerror}") from None
    saved = Saved(f"{stem}.mlir", f"{stem}-{name}" if name else None)
    write_file(saved.ir, text)
    if saved.rules is not None:
        write_file(saved.rules, rules)
    return saved
