import shutil

import pytest

from probemark.report.writing import write_report
from tests.report.pages import FLAGS, Chromium, Firefox

_NAMES = {
    "chromium": ["chromium", "chromium-browser", "google-chrome"],
    "firefox": ["firefox-esr", "firefox"],
}


@pytest.fixture(scope="module", params=_NAMES)
def browser(request, tmp_path_factory):
    path = next(filter(None, map(shutil.which, _NAMES[request.param])), None)
    if path is None:
        pytest.skip(f"{request.param} is not on PATH")
    if request.param == "firefox":
        page = Firefox(path, tmp_path_factory.mktemp("profile"))
        yield page
        page.close()
    else:
        with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
            yield Chromium(driver.chromium.launch(executable_path=path, args=FLAGS))


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. Afterwards, there must have been no error and no request."""
    path, before = tmp_path / "report.html", len(browser.problems)

    def open_report(*runs, html=None, **options):
        if html:
            path.write_text(html, encoding="utf-8")
        else:
            write_report(runs, path, **options)
        browser.resize(1280)
        browser.goto(path.as_uri())
        return browser

    yield open_report
    assert not browser.problems[before:]
