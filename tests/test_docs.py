"""Every example in the docs runs. A page's examples share a folder, and run in order.

`<!-- file: NAME -->` before a block saves it under that name, and `<!-- not run: WHY -->` skips it.
A shell block must end with the status in `<!-- exit: N -->`, or else with 0. A `text` block straight
after an example holds lines that it must print, in which `...` stands for anything.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from scripts import build_reference
from tests.shared import ROOT

PAGES = [
    ROOT / "README.md",
    ROOT / "CONTRIBUTING.md",
    ROOT / "CHANGELOG.md",
    *sorted((ROOT / "docs").rglob("*.md")),
]
BLOCK = re.compile(
    r"^(?:<!-- (file|not run|exit): ([^\n]*?) -->\n+)?```(\w*)\n(.*?)^```$(?:\n+```text\n(.*?)^```$)?",
    re.MULTILINE | re.DOTALL,
)
# Before a block's last command, status 1 only means that the example's model failed a test.
SHELL = """
trap 'status=$?; [ $status = 1 ] && [[ $BASH_COMMAND == probemark* ]] || exit $status' ERR
"""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path):
    for name in ("src", "examples"):  # The tutorial starts in a clone.
        (tmp_path / name).symlink_to(ROOT / name)
    python_so_far = python_prints = ""
    for note, argument, language, code, prints in BLOCK.findall(page.read_text(encoding="utf-8")):
        if note == "file":
            (tmp_path / argument).write_text(code, encoding="utf-8")
        elif not note and language == "python":
            python_so_far, python_prints = python_so_far + code, python_prints + prints
        elif note != "not run" and language == "bash":
            check(["bash", "-c", SHELL + code], tmp_path, int(argument or 0), prints)
    if python_so_far:
        (tmp_path / "page.py").write_text(python_so_far, encoding="utf-8")
        check([sys.executable, "page.py"], tmp_path, 0, python_prints)


def check(command, folder, status, prints):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "COLUMNS": "110"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    said = f"{command[-1]}\n{done.stdout}\n{done.stderr}"
    assert done.returncode == status, said
    printed = " ".join((done.stdout + done.stderr).split())
    for line in prints.splitlines():
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in line.split("..."))
        assert re.search(pattern, printed), f"{line!r} is not printed by {said}"


@pytest.mark.parametrize(
    ("code", "status", "prints"), [("exit 1", 0, ""), ("false\ntrue", 0, ""), ("echo 1 of 2", 0, "1 ... 3")]
)
def test_a_wrong_example_is_caught(code, status, prints, tmp_path):
    with pytest.raises(AssertionError):
        check(["bash", "-c", SHELL + code], tmp_path, status, prints)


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


def test_the_readme_and_the_site_list_every_page():
    pages = [page.relative_to(ROOT / "docs").as_posix() for page in PAGES[3:]]
    readme, site = PAGES[0].read_text(encoding="utf-8"), yaml.safe_load((ROOT / "mkdocs.yml").read_bytes())
    assert [page for page in pages if f"docs/{page})" not in readme and page != "index.md"] == []
    assert sorted(re.findall(r"[\w/-]+\.md", str(site["nav"]))) == sorted(pages)


@pytest.mark.parametrize("name", build_reference.PAGES)
def test_the_reference_is_current(name):
    written = (build_reference.FOLDER / name).read_text(encoding="utf-8")
    assert written == build_reference.PAGES[name](), "Run: make docs"
