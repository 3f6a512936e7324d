"""Every example in the docs runs. A page's examples share a folder, and run in order.

`<!-- file: NAME -->` before a block saves it under that name, and `<!-- not run: WHY -->` skips it.
"""

import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

from tests.shared import ROOT
from tests.stored.released import MODULES

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^(?:<!-- (file|not run): ([^\n]*?) -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL
)
# Status 1 from probemark means that the example's model failed a test, which examples often show.
SHELL = 'set -e\nprobemark() { command probemark "$@" || [ $? = 1 ]; }\n'


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    (tmp_path / "src").symlink_to(ROOT / "src")  # The tutorial starts in a clone.
    python_so_far = ""
    for note, argument, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if note == "file":
            (tmp_path / argument).write_text(code, encoding="utf-8")
        elif not note and language == "python":
            python_so_far += code
        elif not note and language == "bash":
            check(["bash", "-c", SHELL + code], tmp_path, environment)
    if python_so_far:
        (tmp_path / "page.py").write_text(python_so_far, encoding="utf-8")
        check([sys.executable, "page.py"], tmp_path, environment)


def check(command, folder, environment):
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = BLOCK.sub("", page.read_text(encoding="utf-8"))
    links = re.findall(r"\]\((?!https?:)([^)#\s]*)(?:#([^)\s]+))?\)", prose)
    targets = [(page.parent / path if path else page, anchor) for path, anchor in links]
    assert [target for target, _ in targets if not target.exists()] == []
    assert [
        f"{target.name}#{anchor}" for target, anchor in targets if anchor and anchor not in anchors(target)
    ] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"{page.relative_to(ROOT).as_posix()})" not in readme] == []


@pytest.mark.parametrize("module", MODULES)
def test_the_reference_has_every_public_name(module):
    page = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    section = page.partition(f"## `{module}`\n")[2].partition("\n## ")[0]
    assert [name for name in import_module(module).__all__ if not re.search(rf"`{name}\b", section)] == []
