"""The custom form that an op's assembly format describes.

    format ─► pieces (assembly.py) ─► declarative_plan ─► declarative_reader, declarative_writer

An op whose format we cannot serve exactly has no form, and its file goes through the user's MLIR.
"""

from __future__ import annotations

from functools import partial

from interp.ir.opinfo import OpInfo
from interp.text.forms import Form
from interp.text.forms.assembly import FormatError
from interp.text.forms.declarative_plan import Plan
from interp.text.forms.declarative_reader import read_op
from interp.text.forms.declarative_writer import write_op


def declarative_form(info: OpInfo) -> Form | None:
    if info.format is None:
        return None
    try:
        plan = Plan(info)
    except FormatError:
        return None
    return Form(partial(read_op, plan), partial(write_op, plan))
