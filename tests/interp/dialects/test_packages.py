"""A dialect is one folder, and generic code knows nothing of what is in it."""

import ast
import re
import shutil
import sys
from collections.abc import Mapping

import pytest

from interp.tables.hooks import Hooks, hooks_of
from interp.tables.packages import dialects_with, import_part
from interp.tables.registry import Dialects, bundled_names
from tests.pages import read_page
from tests.support import ROOT, run

PAGE = "adding-a-dialect.md"
HOOK_NAMES = {name for name in vars(Hooks) if not name.startswith("_")}
_DIALECTS = "|".join(name for name in dialects_with("__init__") if name != "builtin")
_OP_NAME = re.compile(rf"[#!]?(?:{_DIALECTS})\.(?:\w[\w.]*)?")


def op_names_in(source):
    """The strings that are the name of a dialect's op, type or attribute, or the start of one."""
    strings = [node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant)]
    return [text for text in strings if isinstance(text, str) and _OP_NAME.fullmatch(text)]


def test_generic_code_names_no_dialects_op():
    paths = {*ROOT.glob("interp/**/*.py"), *ROOT.glob("pdl/**/*.py")}
    # An engine writes a harness in the dialects that it runs.
    exempt = {*ROOT.glob("interp/dialects/**/*.py"), *ROOT.glob("pdl/running/execution/*.py")}
    found = {path: op_names_in(path.read_text(encoding="utf-8")) for path in paths - exempt}
    assert {path: ops for path, ops in found.items() if ops} == {}


def test_names_and_prefixes_are_noticed():
    source = 'a == "cf.br" or a.startswith("tosa.") or b == f"hal.{c}" or a == "builtin.module"'
    assert op_names_in(source) == ["cf.br", "tosa.", "hal."]


@pytest.mark.parametrize("dialect", dialects_with("hooks"))
def test_a_dialect_overrides_only_hooks_that_exist(dialect):
    own = {name for name in dir(hooks_of(dialect)) if not name.startswith("_")}
    assert own == HOOK_NAMES


@pytest.mark.parametrize("dialect", sorted({*dialects_with("hooks")} & {*bundled_names()}))
def test_hooks_name_only_ops_of_their_own_table(dialect):
    of_attributes = {"call_attributes", "permissions"}
    facts = [getattr(hooks_of(dialect), name) for name in HOOK_NAMES - of_attributes]
    named = {fact for fact in facts if isinstance(fact, str)}
    named.update(*[fact for fact in facts if isinstance(fact, tuple | Mapping)])
    older = {"vector.splat"}  # gone in MLIR 22
    assert named - older <= set(Dialects().names(dialect))


@pytest.mark.parametrize("name", ["toy", "", "..", "__pycache__", "arith/../cf", "Arith"])
def test_any_other_name_is_no_dialect(name):
    assert import_part(name, "hooks") is None
    assert type(hooks_of(name)) is Hooks


def test_the_page_lists_every_hook():
    assert [name for name in HOOK_NAMES if f"`{name}`" not in read_page(PAGE)] == []


def test_the_pages_dialect_needs_one_folder_and_loads_no_unused_one(tmp_path):
    shutil.copytree(ROOT / "interp", tmp_path / "interp")
    folder = tmp_path / "interp" / "dialects" / "toy"
    folder.mkdir()
    for name, text in re.findall(r"(?ms)^```\w+ (\S+)\n(.*?)^```$", read_page(PAGE)):
        home = folder if name.endswith((".py", ".toml")) else tmp_path
        (home / name).write_text(text)

    def python(*args):
        return run(sys.executable, *args, cwd=tmp_path, PYTHONPATH=str(ROOT))

    assert python("-m", "interp.tables.tblgen.from_toml").stderr == ""
    result = python("-v", "-m", "pdl", "rewrite", "-r", "rules.pdll", "--dce", "in.mlir")
    assert result.stdout == (tmp_path / "out.mlir").read_text()
    loaded = re.findall(r"(?m)^import 'interp\.dialects\.(\w+)\.\w+'", result.stderr)
    assert set(loaded) == {"arith", "func", "toy"}
