"""Every example in the docs runs. A page's examples share a folder, and run in order.

`<!-- file: NAME -->` before a block saves it under that name, and `<!-- not run: WHY -->` skips it.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.shared import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^(?:<!-- (file|not run): ([^\n]*?) -->\n+)?```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL
)
# Status 1 from probemark means that the example's model failed a test, which examples often show.
SHELL = 'set -e\nprobemark() { command probemark "$@" || [ $? = 1 ]; }\n'


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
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
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"{page.relative_to(ROOT).as_posix()})" not in readme] == []
