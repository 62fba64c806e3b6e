"""MLIR's language server understands our includes, when started as the manual says."""

import json
import re

import pytest

from tests.pages import code_blocks
from tests.support import mlir_include, run, run_pdl

pytestmark = pytest.mark.mlir

(EXAMPLE,) = code_blocks("editors.md", "pdll")


@pytest.fixture(scope="module")
def folders():
    return [run_pdl("--include-dir").stdout.strip(), mlir_include()]


def open_and_hover(path, text, folders):
    """The server's errors in the text, and what it says of `HasOneUse`."""
    document = {"uri": path.as_uri(), "languageId": "pdll", "version": 1, "text": text}
    before = text.partition("HasOneUse")[0].split("\n")
    position = {"line": len(before) - 1, "character": len(before[-1]) + 1}
    hover = {"textDocument": {"uri": path.as_uri()}, "position": position}
    messages = [
        {"id": 0, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
        {"id": 1, "method": "textDocument/hover", "params": hover},
        {"id": 2, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    stdin = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    flags = [f"--pdll-extra-dir={folder}" for folder in folders]
    server = run("mlir-pdll-lsp-server-22", *flags, stdin=stdin)
    assert server.returncode == 0, server.stderr
    replies = re.split(r"Content-Length: \d+\s+", server.stdout)[1:]
    _, opened, hovered, _ = map(json.loads, replies)
    errors = [diagnostic["message"] for diagnostic in opened["params"]["diagnostics"]]
    return errors, hovered["result"]


@pytest.mark.parametrize("name", ["std", "stablehlo", "arith", "fastmath"])
def test_the_server_reads_a_bundled_file(name, folders, tmp_path):
    text = EXAMPLE.replace("std.pdll", f"{name}.pdll").replace("NegateTwice", "Mine")
    errors, hover = open_and_hover(tmp_path / "rules.pdll", text, folders)
    assert errors == []
    assert "Exactly one operand is this value." in hover["contents"]["value"]


def test_the_server_needs_our_folder(tmp_path):
    errors, _ = open_and_hover(tmp_path / "rules.pdll", EXAMPLE, [mlir_include()])
    assert errors == ["unable to open include file `std.pdll`"]
