"""Property: what `explain` says of a rule at an op is what the VM finds there."""

from hypothesis import given
from hypothesis import strategies as st

import pdl
from interp.support.diagnostics import Source
from pdl import explain, strategies
from pdl.running.job import Job


def vm_matches(text, rules):
    """The line of the op at which the driver starts to rewrite, and the names of its matches."""
    driver = Job(Source("<input>", text), rules, {}).driver()
    for op in reversed(driver.all_ops()):
        if found := driver.candidates(op):
            names = [machine.program.rules[one.rule].name for machine, one in found]
            return op, driver.module.place(op), names
    return None


@given(st.data())
def test_verdicts_are_those_of_the_vm(data):
    rules = pdl.parse_rules(data.draw(strategies.rules(structure=data.draw(st.booleans()))))
    text = data.draw(strategies.ir(rules, odd=data.draw(st.booleans())))
    explanation = explain(text, rules)
    try:
        fired = pdl.rewrite(text, rules).stats.rules
    except pdl.PdlError as problem:
        assert explanation.errors == problem.diagnostics
    else:
        assert {report.name: report.fired for report in explanation.rules} == fired

    if (first := vm_matches(text, rules)) is None:
        assert {v.outcome for report in explanation.rules for v in report.verdicts} <= {"missed"}
        return
    op, place, names = first
    for name in rules.names:
        looks = explain(text, rules, line=place.line, rule=name).ops
        look = next(look for look in looks if (look.op, look.place) == (op.name, place))
        # The VM says that a rule matched and the reference matcher why not: just one must speak.
        (verdict,) = look.verdicts
        assert (verdict.outcome != "missed") == (name in names)
        assert (verdict.outcome in ("fired", "failed")) == (name == names[0])
