"""The report in headless Chromium."""

import shutil

import pytest

from probemark.report import notebook_html, write_report
from probemark.runs.reading import SavedRun
from probemark.runs.schema import Run
from tests.report.saved_runs import case, hostile, lost, ordinary, rate_result, save, shouted

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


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
            path.write_text(f'<!doctype html><meta charset="utf-8">{html}', encoding="utf-8")
        else:
            write_report(runs, path)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert problems == []


def test_search_and_filters_work_from_the_keyboard(show, tmp_path):
    page = show(ordinary(tmp_path / "run"))
    shown = page.locator("#shown")
    assert shown.inner_text() == "Showing 10 of 32"
    page.locator("#show-more").press("Enter")
    assert page.locator(".case").count() == 20
    page.locator("#search").press_sequentially("uzbek")
    assert "Changing only “Uzbekistan” to “UZBEKISTAN” loses it." in page.locator(".case").inner_text()
    page.locator("#clear").press("Enter")
    page.select_option("#filter-kind", "label_changed")
    assert page.locator(".case h4").all_inner_texts() == ["add_typo"]
    page.select_option("#filter-type", "LOC")
    assert shown.inner_text() == "No case here matches."
    page.get_by_role("link", name="Oslo").press("Enter")
    assert shown.inner_text() == "Showing 10 of 29"
    assert page.evaluate("document.activeElement.id") == "cases"
    page.locator("#only-failed").press("Space")
    assert page.locator("#results h4:visible").all_inner_texts() == [
        "min_recall_score",
        "uppercase pass rate",
    ]


@pytest.mark.parametrize("beside_another", [False, True])
def test_no_markup_comes_from_the_data_and_nothing_overflows(show, tmp_path, beside_another):
    page = show(hostile(tmp_path / "h"), *([ordinary(tmp_path / "o")] if beside_another else []))
    assert not page.locator(".samples .text").first.is_visible()
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    assert page.locator(".samples .text").first.is_visible()
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == 2
    assert page.evaluate("window.hit") is None
    assert '<img src=x onerror="window.hit=1">' in page.locator(".case .text").first.inner_text()
    assert "\u202e" not in page.locator("main").inner_text()
    for width in (1280, 400):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_marks_land_on_the_right_characters(show, tmp_path):
    text = "😀𝒜 Bank of Oslo قال أحمد"
    bank, oslo, ahmad = [3, 15, "ORG"], [11, 15, "LOC"], [20, 24, "PER"]
    line = case("t", text, [[22, 22, "\u200b"]], [bank, oslo, ahmad], [bank], [lost(ahmad)])
    page = show(save(tmp_path / "run", [rate_result("t", 0, 1)], [line]))
    original, changed = page.locator(".case .text").all()
    assert original.locator("mark").all_text_contents() == ["[Bank of [Oslo] LOC] ORG", "أحمدPER"]
    assert original.locator("mark.wrong").all_text_contents() == ["أحمدPER"]
    assert changed.locator("ins").all_text_contents() == ["U+200B"]


def test_it_works_inside_a_notebook_frame(show, tmp_path):
    frame = show(html=notebook_html(ordinary(tmp_path / "run"))).frame_locator("iframe")
    frame.get_by_role("link", name="1 failing case").click()
    assert frame.locator("#shown").inner_text() == "Showing 1 of 1"
    assert frame.locator("h1").inner_text() == "2 of 4 tests failed"


def test_100_000_failing_cases_stay_under_10_mb(tmp_path):
    # Characters that grow most when escaped, in texts as long as are shown whole.
    line = shouted("t", "Oslo", tail=" <é" * 230)

    class Large(SavedRun):
        def cases(self, **_):
            return (line | {"id": str(i), "test": f"t{i % 50}"} for i in range(100_000))

    write_report(
        [Large(Run(results=[rate_result(f"t{i}", 0, 2000) for i in range(50)]))], tmp_path / "r.html"
    )
    assert (tmp_path / "r.html").stat().st_size < 10_000_000
    text = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "of the 100,000 failures" in text
    assert "100,000 differences in 100,000 failing cases" in text
