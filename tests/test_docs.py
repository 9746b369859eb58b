"""The docs' snippets run, and their links lead somewhere."""

import re
import shlex
import subprocess
from pathlib import Path

import pytest
from planted import checkerboard

from penchant.cli.main import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def snippets(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.fixture(autouse=True)
def users_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    checkerboard(200, 250).write_csv("ratings.csv")
    Path("in-stock.txt").write_text("1\n2\n3\n")
    Path("mine.csv").write_text("1,5\n2,1\n")


@each_page
def test_python_snippets_run(page):
    names = {}
    for snippet in snippets(page, "python"):
        exec(snippet, names)


@each_page
def test_commands_run(page):
    for line in "".join(snippets(page, "sh")).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "printf":
            subprocess.run(line, shell=True, check=True)
        elif program == "penchant":
            with pytest.raises(SystemExit) as stopped:
                run(arguments)
            assert not stopped.value.code, line


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
