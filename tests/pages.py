"""Running the examples of a page of the manual."""

import re
import shlex
import sys

from tests.support import ROOT, run, run_pdl

_BLOCK = re.compile(r"(?ms)^```(\w+) ?(\S*)\n(.*?)^```$")


def read_page(page):
    return (ROOT / "docs" / page).read_text(encoding="utf-8")


def code_blocks(page, language):
    return [text for found, _, text in _BLOCK.findall(read_page(page)) if found == language]


def sessions(page, folder):
    """Write the page's named blocks, run its commands, and give each with both of its outputs."""
    for language, name, text in _BLOCK.findall(read_page(page)):
        if name:
            (folder / name).write_text(text)
        for session in re.split(r"(?m)^\$ ", text)[1:] if language == "console" else ():
            command, _, shown = session.partition("\n")
            program, *args = shlex.split(command)
            if program == "pdl":
                args = [ROOT / arg if arg.startswith("patterns/") else arg for arg in args]
                result = run_pdl(*args, cwd=folder)
            else:
                assert program == "python"
                result = run(sys.executable, *args, cwd=folder, PYTHONPATH=str(ROOT))
            yield command, shown, result.stderr + result.stdout
