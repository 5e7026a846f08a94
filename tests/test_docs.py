"""Every example in the manual runs, and prints what the manual says it prints.

A page's `python` and `sh` blocks run in order in one scratch folder. A `text` block right after one is its output:
the words must match, and the numbers that do not depend on rounding. A line of `...` ends the comparison.
"""

import contextlib
import io
import math
import os
import re
import shutil
import subprocess
import sys

import pytest

from tests.conftest import ROOT

PAGES = [ROOT / "README.md", ROOT / "problems" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|sh)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", re.MULTILINE | re.DOTALL)
NUMBER = re.compile(r"-?\d+(?:\.\d+)?(?:e[-+]\d+)?")
SHELL = f'set -e\nlpsolve() {{ "{sys.executable}" "{ROOT / "cli.py"}" "$@"; }}\n'


def run(language, code, names):
    if language == "python":
        with contextlib.redirect_stdout(io.StringIO()) as out:
            exec(code, names)
        return out.getvalue()
    # Installing and testing are what the caller has just done.
    code = re.sub(r"^python3 -m venv .*&& \.venv/bin/(?=lpsolve)|^.*\bpytest\b.*", "", code, flags=re.MULTILINE)
    done = subprocess.run(["bash", "-c", SHELL + code], capture_output=True, text=True, env=os.environ)
    assert done.returncode == 0, f"{code}\n{done.stderr}"
    return done.stdout


def assert_shows(out, shown):
    shown = shown.split("\n...")[0]
    words = NUMBER.sub("#", shown).split()
    assert NUMBER.sub("#", out).split()[: len(words)] == words
    for got, said in zip(NUMBER.findall(out), NUMBER.findall(shown), strict=False):
        assert math.isclose(float(got), float(said), rel_tol=1e-3, abs_tol=1e-9), out


@pytest.mark.skipif(not shutil.which("bash"), reason="the examples are written for bash")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda p: p.stem
)
def test_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "problems", tmp_path / "problems")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for language, code, shown in BLOCK.findall(page.read_text("utf-8")):
        out = run(language, code, names)
        if shown:
            assert_shows(out, shown)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
