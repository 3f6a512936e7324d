"""The report in headless Chromium."""

import pytest

from probemark.report import notebook_html
from tests.report.pages import settle
from tests.report.saved_runs import case, hostile, lost, ordinary, rate_result, save, shouted


def test_search_and_filters_work_from_the_keyboard(show, tmp_path):
    page = show(ordinary(tmp_path / "run"))
    assert settle(page) == "Showing 10 of 32"
    page.locator("#show-more").press("Enter")
    page.locator(".case").nth(19).wait_for()
    page.locator("#search").press_sequentially("uzbek")
    assert settle(page) == "Showing 1 of 1"
    assert "Changing only “Uzbekistan” to “UZBEKISTAN” loses it." in page.locator(".case").inner_text()
    page.locator("#clear").press("Enter")
    page.select_option("#filter-kind", "label_changed")
    settle(page)
    assert page.locator(".case h4").all_inner_texts() == ["add_typo"]
    page.select_option("#filter-type", "LOC")
    assert settle(page) == "No case here matches."
    page.get_by_role("link", name="Oslo").press("Enter")
    assert settle(page) == "Showing 10 of 29"
    assert page.evaluate("document.activeElement.id") == "cases"
    page.locator("#only-failed").press("Space")
    assert page.locator("#results h4:visible").all_inner_texts() == [
        "min_recall_score",
        "uppercase pass rate",
    ]


def test_filters_search_and_section_survive_reload_and_back(show, tmp_path):
    page = show(ordinary(tmp_path / "run"))

    def state():
        controls = [page.locator(name).input_value() for name in ("#filter-test", "#search")]
        return settle(page), *controls, page.url.partition("#")[2]

    def cases_in_view():
        return abs(page.locator("#cases").bounding_box()["y"]) < 100

    page.get_by_role("link", name="See the 30 failing cases").click()
    linked = ("Showing 10 of 30", "uppercase", "", "cases?test=uppercase")
    assert state() == linked
    page.locator("#search").press_sequentially("uzbek")
    searched = ("Showing 1 of 1", "uppercase", "uzbek", "cases?test=uppercase&search=uzbek")
    assert state() == searched
    page.reload()
    assert settle(page) and state() == searched and cases_in_view()
    page.goto("about:blank")
    page.go_back()
    assert settle(page) and state() == searched
    page.go_back()
    assert state() == linked
    page.go_back()
    assert state() == ("Showing 10 of 32", "", "", "") and not cases_in_view()
    page.go_forward()
    page.get_by_role("link", name="Results").click()
    page.locator("#only-failed").check()
    page.reload()
    assert settle(page) == "Showing 10 of 30" and page.locator("#only-failed").is_checked()
    assert abs(page.locator("#results").bounding_box()["y"]) < 100


def test_an_entity_is_matched_whole_and_harm_comes_first(show, tmp_path):
    effects = {"us": "fixed", "USA": "neutral", "US": "broke", "Russia": "fixed"}
    cases = [shouted("t", name, i, effect=effect) for i, (name, effect) in enumerate(effects.items())]
    page = show(save(tmp_path / "run", [rate_result("t", 0, 4)], cases))
    assert page.locator(".effect").all_inner_texts() == [
        "got worse",
        "neither better nor worse",
        *["got better"] * 2,
    ]
    page.get_by_role("link", name="US", exact=True).click()
    assert settle(page) == "Showing 1 of 1"


def test_cards_name_the_missed_name_spell_out_look_alikes_and_show_leaks(show, tmp_path):
    ann, text = [0, 3, "PER"], "Ann left."
    audit = case("audit", text, [[0, 3, "Jamal Banks"]], [ann], [[0, 5, "PER"]], [lost(ann)], group="g")
    disguised = case("t", text, [[0, 1, "\u0410"]], [ann], [], [lost(ann)])
    cases = [audit | {"gold_original": [ann]}, disguised]
    page = show(save(tmp_path / "run", [rate_result("t", 0, 1)], cases, match="masked"))
    first, second = page.locator(".case").all()
    assert first.locator(".pair small").first.inner_text() == "Gold labels"
    assert first.locator(".differences").inner_text() == "leaked Jamal Banks PER"
    assert first.locator(".leak").all_inner_texts() == ["Banks"]
    assert "U+0410, CYRILLIC CAPITAL LETTER A" in second.inner_text()


def test_print_unfolds_everything_and_clips_nothing(show, tmp_path):
    page = show(*(ordinary(tmp_path / name) for name in "abcd"))
    assert not page.locator("details .facts").last.is_visible()
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 703, "height": 1000})  # A4 less its margins
    assert page.locator("details .facts").last.evaluate("node => node.checkVisibility()")
    assert (
        page.evaluate(
            "Math.max(...[...document.querySelectorAll('main *')].map(n => n.getBoundingClientRect().right))"
        )
        <= 703
    )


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
    text = "😀𝒜 Bank of Oslo قال أحمد إن المدينة جميلة جدا"
    bank, oslo, ahmad = [3, 15, "ORG"], [11, 15, "LOC"], [20, 24, "PER"]
    line = case("t", text, [[22, 22, "\u200b"]], [bank, oslo, ahmad], [bank], [lost(ahmad)])
    page = show(save(tmp_path / "run", [rate_result("t", 0, 1)], [line]))
    original, changed = page.locator(".case .text").all()
    assert original.locator("mark").all_text_contents() == ["[Bank of [Oslo] LOC] ORG", "أحمدPER"]
    assert original.locator("mark.wrong").all_text_contents() == ["أحمدPER"]
    assert changed.locator("ins").all_text_contents() == ["U+200B"]
    assert original.get_attribute("dir") == "rtl"


def test_it_works_inside_a_notebook_frame(show, tmp_path):
    frame = show(html=f'<meta charset="utf-8">{notebook_html(ordinary(tmp_path / "run"))}').frame_locator(
        "iframe"
    )
    frame.get_by_role("link", name="1 failing case", exact=True).click()
    assert settle(frame) == "Showing 1 of 1"
    assert frame.locator("h1").inner_text() == "2 of 4 tests failed"
