"""What fuzzing reports."""

from __future__ import annotations

from typing import NamedTuple

from interp.support.diagnostics import Diagnostic, Place, printable, shorten

LOOP, INVALID, VARIES, ORDER, TIE, UNFIRED = KINDS = (
    "loop", "invalid", "varies", "order", "tie", "unfired",
)  # fmt: skip


class FuzzFinding(NamedTuple):
    """One fault. `kind` is one of loop, invalid, varies, order, tie and unfired, or the name of a
    property of the compiler. `severity` is "error" or "warning".

    `input` is the least IR that shows it, and `outputs` are results that should have been equal.
    A fault of the compiler also has the name and contents of its `rule_file`.
    """

    kind: str
    severity: str
    message: str
    rules: tuple[str, ...] = ()
    place: Place | None = None
    input: str | None = None
    outputs: tuple[str, ...] = ()
    rule_file: tuple[str, bytes] | None = None

    def __str__(self) -> str:
        text = str(Diagnostic(self.message, self.place, severity=f"{self.severity}[{self.kind}]"))
        shown = zip(("input", "one result", "another"), (self.input, *self.outputs), strict=False)
        for title, ir in shown:
            if ir is not None:
                text += f"\n{title}:\n" + _excerpt(ir.strip("\n") or "(empty)")
        return text


def _excerpt(text: str, most: int = 30) -> str:
    lines = [printable(shorten(line, 200)) for line in text.splitlines()]
    return "\n".join([f"  {line}" for line in lines[:most] + ["..."] * (len(lines) > most)])


class FuzzReport(NamedTuple):
    """`fired` says for each rule in how many of the examples it fired."""

    findings: tuple[FuzzFinding, ...]
    examples: int
    fired: dict[str, int]

    @property
    def ok(self) -> bool:
        """Whether there is nothing worse than a warning."""
        return all(finding.severity == "warning" for finding in self.findings)
