"""The code in the README, the docs and the notebook runs as it is printed."""

import json
import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from bayescheck.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


def run_command(line):
    status = re.search(r"# exits with (\d)", line)
    words = shlex.split(line.removeprefix("uv run "), comments=True)
    if words[0] == "bayescheck":
        assert main(words[1:]) == (int(status[1]) if status else 0), line
    elif words[0] == "python":
        subprocess.run([sys.executable, *words[1:]], check=True)
    else:  # Installing, and running these tests, are what CI itself does.
        assert words[0] in ("pip", "pytest"), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_code_runs_and_its_links_lead_somewhere(page):
    text, scope = page.read_text(encoding="utf-8"), {}
    for block in (token for token in MarkdownIt().parse(text) if token.type == "fence"):
        if name := re.search(r'title="(.+)"', block.info):
            Path(name[1]).write_text(block.content, encoding="utf-8")
        elif block.info == "python":
            exec(compile(block.content, page.name, "exec"), scope)
        elif block.info == "sh":
            for line in filter(None, block.content.replace("\\\n", " ").splitlines()):
                run_command(line)
    prose = re.sub(r"```.*?```|`.*?`|\$.*?\$", "", text, flags=re.DOTALL)
    for target in re.findall(r"\]\(([^)#:]+)[)#]", prose):
        assert (page.parent / target).exists(), target


def test_the_notebook_runs_and_its_results_show_themselves():
    scope = {}
    for cell in json.loads((ROOT / "examples" / "tour.ipynb").read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), scope)
    verdicts = [scope[name].verdict for name in ("result", "wrong", "derived")]
    assert verdicts == ["pass", "fail", "pass"]
    assert "Likely mistake" in scope["wrong"]._repr_html_()


def test_the_reference_is_up_to_date():
    reference = runpy.run_path(str(ROOT / "docs" / "reference.py"))
    assert reference["PAGE"].read_text(encoding="utf-8") == reference["page"]()
