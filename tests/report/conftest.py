import shutil

import pytest

from probemark.report import write_report
from tests.report.pages import FLAGS, settle


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if path is None:
        pytest.skip("chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. Afterwards, there must have been no error and no request but for the file itself."""
    page, path = browser.new_page(offline=True), tmp_path / "report.html"
    problems = []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("request", lambda request: request.url == path.as_uri() or problems.append(request.url))

    def open_report(*runs, html=None):
        if html:
            path.write_text(html, encoding="utf-8")
        else:
            write_report(runs, path)
        page.goto(path.as_uri())
        settle(page)
        return page

    yield open_report
    page.close()
    assert problems == []
