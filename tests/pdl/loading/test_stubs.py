"""Stubs are Python that loads, and declares each native under its own name."""

import ast
import runpy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from interp.natives.declare import native_of
from pdl.loading.stubs import write_stubs
from pdl.rules.model import NativeDeclaration
from tests.pdl.frontends.pdll.reading import read


def test_each_native_gets_a_typed_function():
    natives = read("""
        Constraint Fits(op: Op, xs: ValueRange) [{
          if (xs.empty())
            return failure();
        }];
        Constraint Size(t: Type) -> Attr;
        Constraint Parts(v: Value) -> (Attr, TypeRange);
        Rewrite Copy(from: Op, rewriter: Attr) -> Op;
        Rewrite Drop(op: Op);""").natives
    assert write_stubs(natives).split("\n\n\n")[1:] == [
        "@constraint\n"
        "def Fits(op: Op, xs: Sequence[Value]) -> bool:\n"
        "    # In C++:\n"
        "    #   if (xs.empty())\n"
        "    #     return failure();\n"
        "    raise NotImplementedError",
        "@constraint\ndef Size(t: Type) -> Attribute | None:\n    raise NotImplementedError",
        "@constraint\n"
        "def Parts(v: Value) -> tuple[Attribute, Sequence[Type]] | None:\n"
        "    raise NotImplementedError",
        "@rewrite\n"
        "def Copy(rewriter: Rewriter, from_: Op, rewriter_: Attribute) -> Op:\n"
        "    raise NotImplementedError",
        "@rewrite\ndef Drop(rewriter: Rewriter, op: Op) -> None:\n    raise NotImplementedError\n",
    ]


def test_names_that_python_cannot_use_are_given_to_the_decorator(tmp_path):
    names = ["<anonymous_constraint_0>", "class", "constraint", "a.b", "a_b", 'é"\\\n', "1"]
    natives = [NativeDeclaration(name, False, (("v", "value"),), (), None) for name in names]
    (tmp_path / "natives.py").write_text(write_stubs(natives * 2))
    loaded = list(filter(None, map(native_of, runpy.run_path(tmp_path / "natives.py").values())))
    assert [native.name for native in loaded] == names
    with pytest.raises(NotImplementedError):
        loaded[0].function(None)


@given(st.text(min_size=1), st.text(), st.text(st.sampled_from('a \\"#\n\r\f\0\u2028\udcff')))
def test_no_name_or_code_escapes_into_the_program(name, parameter, code):
    stub = write_stubs([NativeDeclaration(name, True, ((parameter, "op"),), (), None, code)])
    _docstring, _import, _other_import, function = ast.parse(stub.encode()).body
    assert [type(statement) for statement in function.body] == [ast.Raise]
