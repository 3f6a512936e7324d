"""The report in headless Chromium and Firefox."""

import pytest

from probemark.core.figures import GOLD, Cell, Curve, Grid, Table
from probemark.report.writing import notebook_html
from tests.report.pages import Chromium
from tests.report.saved_runs import case, gap_result, hostile, lost, ordinary, rate_result, save, shouted

OFF_THE_EDGE = """return $$("nav *, main *")
  .filter((node) => node.checkVisibility() && node.getBoundingClientRect().right > innerWidth)
  .map((node) => node.outerHTML.slice(0, 80))"""


@pytest.fixture
def playwright(browser):
    if not isinstance(browser, Chromium):
        pytest.skip("Marionette has no keys, frames or print layout here")
    return browser.page


def test_the_page_opens_with_the_verdict_who_is_served_worse_and_what_to_do(show, tmp_path):
    results = [rate_result("sound", 99, 99), gap_result("names", 0.19, (0, 0.4), advice="Label more.")]
    page = show(save(tmp_path / "run", results, not_tested=["Long texts."]))
    assert page.texts("h1") == ["Undecided: 1 of 2 tests may be past a limit"]
    assert "This may be chance: about 82 more names" in page.texts(".groups li")[0]
    assert page.texts(".advice") == ["Label more."]
    assert (page.texts(".chip.pass"), page.texts(".chip.undecided")) == (["sound"], ["names"])
    assert "Long texts." in page.texts(".summary li")


def test_filters_narrow_the_cases(show, tmp_path):
    page = show(ordinary(tmp_path / "run"))
    assert page.counter() == "Showing 1–10 of 32"
    page.enter("#filter-kind", "label_changed")
    assert page.texts(".case h4") == ["add_typo"]
    page.enter("#filter-type", "LOC")
    assert page.counter() == "No case here matches."
    page.click("#failures a", "Oslo")
    assert page.counter() == "Showing 1–10 of 29"
    assert page.js("return document.activeElement.id") == "cases"
    page.click("#only-failed")
    assert page.js("return $$('.test').filter((node) => node.checkVisibility()).length") == 3


def test_a_search_reads_the_texts_alone_and_shows_its_hits(show, tmp_path):
    persian = "می\u200cخواهم"
    cases = [shouted("country_audit", "Oslo", i) for i in range(5)]
    cases += [shouted("t", "Peru", 7, tail=" is a 😀 Country (really)."), shouted("t", persian, 8)]
    page = show(save(tmp_path / "run", [rate_result("t", 0, 2)], cases))
    page.enter("#search", "  country (r ")
    assert (page.counter(), page.texts(".found")) == ("Showing 1–1 of 1", ["Country (r"] * 2)
    for query, hits in {"country": 1, "country_audit-3": 1, persian: 1, "oslo": 5}.items():
        page.enter("#search", query)
        assert page.counter() == f"Showing 1–{hits} of {hits}"
    page.click("#clear")
    page.enter("#filter-entity", f" {persian} ")
    assert page.counter() == "Showing 1–1 of 1"
    assert "U+200C" not in page.texts("main")[0]


def test_the_list_jumps_to_a_page_and_keeps_its_place_on_reload_and_back(show, tmp_path):
    cases = [shouted("t", "Oslo", i) for i in range(1020)]
    page = show(save(tmp_path / "run", [rate_result("t", 0, 1020)], cases))

    def place():
        scrolled = page.js("await pause(300); return Math.round(scrollY)")
        return page.counter(), page.texts(".case .aside"), scrolled

    page.click(".findings a", "See 1,020 cases")
    page.enter("#page", "102", "change")
    page.js("await pause(100); scrollBy(0, 400); await pause(600)")
    there = place()
    assert there[0] == "Showing 1,011–1,020 of 1,020"
    page.reload()
    assert place() == there
    page.click("#previous")
    assert page.counter() == "Showing 1,001–1,010 of 1,020"
    page.back()
    assert place() == there
    page.enter("#search", "oslo")
    assert page.counter() == "Showing 1–10 of 1,020"


def test_the_cases_work_from_the_keyboard(show, playwright, tmp_path):
    page = show(ordinary(tmp_path / "run"))
    playwright.locator("#next").press("Enter")
    assert page.counter() == "Showing 11–20 of 32"
    playwright.locator("#search").press_sequentially("uzbek")
    assert page.texts(".case .instance") == ["Changing only “Uzbekistan” to “UZBEKISTAN” loses it."]
    page.back()
    assert page.counter() == "Showing 11–20 of 32"


def test_an_entity_is_matched_whole_and_harm_comes_first(show, tmp_path):
    effects = {"us": "fixed", "USA": "neutral", "US": "broke", "Russia": "fixed"}
    cases = [shouted("t", name, i, effect=effect) for i, (name, effect) in enumerate(effects.items())]
    page = show(save(tmp_path / "run", [rate_result("t", 0, 4)], cases))
    assert page.texts(".effect") == ["got worse", "neither better nor worse", *["got better"] * 2]
    page.enter("#filter-entity", "US")
    assert page.counter() == "Showing 1–1 of 1"


def test_a_redactors_cards_show_masked_partly_masked_and_leaked(show, tmp_path):
    text, values = "Ann Berg 4111 Oslo", [[0, 8, "name"], [9, 13, "card"], [14, 18, "place"]]
    line = {"id": "1", "test": "t", "format": "card/plain", "test_case": text, "gold": values, "pass": False}
    line |= {
        "actual": [[0, 3, "X"], [14, 18, "X"]],
        "failures": [*map(lost, values[:2])],
        "output": "* Berg 4111 *",
    }
    page = show(save(tmp_path / "run", [rate_result("t", 0, 1)], [line], match="masked"))
    assert page.texts(".differences li") == ["partly masked Ann Berg name", "leaked 4111 card"]
    assert page.texts(".case .leak") == ["Berg", "4111"]
    assert page.texts(".pair small") == ["Planted values", "Masked", "Output"]


def test_cards_name_the_missed_name_spell_out_look_alikes_and_give_labels(show, tmp_path):
    ann, text = [0, 3, "PER"], "Ann left."
    labels = {"expected_label": "hire", "expected_score": 0.9, "actual_label": "reject", "pass": False}
    cases = [
        case("a", text, [[0, 3, "Jamal Banks"]], [ann], [], [lost(ann)], group="g"),
        case("b", text, [[0, 1, "\u0410"]], [ann], [], [lost(ann)]),
        case("c", text, [[0, 3, "Jamal"]], None, None) | labels,
    ]
    page = show(save(tmp_path / "run", [rate_result("a", 0, 1)], cases))
    assert "lost Jamal Banks PER" in page.texts(".differences li")
    assert sorted(page.texts(".case .instance")) == [
        "Changing “Ann” to “Jamal” turns hire (0.90) into reject.",
        "The new “\u0410” is U+0410, CYRILLIC CAPITAL LETTER A.",
    ]


def test_a_curve_is_drawn_in_steps_at_its_own_scores(show, tmp_path):
    curve = Curve(
        "Leaks", "confidence", "leaks", {"all": [(0.85, 0.5), (1, 0.927)]}, marked={"this run": 0.86}
    )
    page = show(save(tmp_path / "run", [rate_result("t", 1, 9, figures=[curve])]))
    on_curve = "return [[85, 50], [86, 7.3], [86, 47]].map(([x, y]) => $('.curve path').isPointInStroke(%s))"
    page.js("$('.curve path').style = 'vector-effect: none; stroke-width: 0.5'")
    assert page.js(on_curve % "Object.assign($('svg').createSVGPoint(), {x, y})") == [True, True, False]
    assert page.texts("#details td") == ["0.85", "0.500", "0.86", "0.927", "1", "0.927"]


def test_a_figure_links_to_its_sentence_by_the_number_in_the_file(show, tmp_path):
    table = Table("Suspects", ["Sentence"], [["7"]], [{"test": GOLD, "sentence": "7"}], holds_text=True)
    lines = [{"sentence": i, "text": f"Bo {i}", "gold": [[0, 2, "PER"]], "predicted": []} for i in (6, 7, 8)]
    page = show(save(tmp_path / "run", [rate_result("t", 1, 9, figures=[table])], (), lines))
    page.click("#details a", "1 text")
    assert (page.texts(".case .aside"), page.texts(".case .text")[1]) == (["sentence 7"], "Bo 7")


def wide(folder):
    labels = [f"LONG_LABEL_{i}" for i in range(20)]
    table = Table(
        "Answers", ["Group", *(f"Column {i}" for i in range(6)), "Refused"], [["women", *[1234] * 7]]
    )
    ragged = Grid(
        "Formats", "Type", "Format", [Cell(f"t{i % 9}", f"format {i}", "50%", 0.5) for i in range(70)]
    )
    confusion = [(gold, got, 279) for gold in labels for got in labels]
    return save(
        folder, [rate_result("t", 1, 9, figures=[table, ragged])], [shouted("t", "Oslo")], confusion=confusion
    )


def test_on_a_phone_the_menu_and_every_column_are_in_view(show, tmp_path):
    page = show(wide(tmp_path / "run"))
    page.resize(400)
    # The confusion table alone scrolls.
    page.js("$('.grid').remove()")
    assert page.js(OFF_THE_EDGE) == []


def test_print_unfolds_everything_and_keeps_numbers_and_labels_whole(show, playwright, tmp_path):
    page = show(wide(tmp_path / "wide"), *(ordinary(tmp_path / name) for name in "abc"))
    assert not page.js("return $('details .facts').checkVisibility()")
    page.js("dispatchEvent(new Event('beforeprint'))")
    playwright.emulate_media(media="print")
    page.resize(703)  # A4 less its margins
    lines = """return $$('.grid td, .grid bdi').map((node) => {
      const range = new Range();
      range.selectNodeContents(node.querySelector('a') ?? node);
      return range.getClientRects().length;
    })"""
    found = (
        page.js("return $('details .facts').checkVisibility()"),
        page.js(OFF_THE_EDGE),
        max(page.js(lines)),
    )
    playwright.emulate_media(media="screen")
    assert found == (True, [], 1)


@pytest.mark.parametrize("beside_another", [False, True])
def test_no_markup_comes_from_the_data_and_nothing_overflows(show, tmp_path, beside_another):
    page = show(hostile(tmp_path / "h"), *([ordinary(tmp_path / "o")] if beside_another else []))
    page.enter("#filter-test", "direct")
    assert not page.js("return $('.case .text').checkVisibility()")
    page.js("$$('details').forEach((one) => (one.open = true))")
    assert '<img src=x onerror="window.hit=1">' in page.texts(".case .text")[0]
    assert page.js("return [$$('img').length, $$('script').length]") == [0, 2]
    assert "\u202e" not in page.texts("main")[0] and "<bdi>" not in page.texts("main")[0]
    for width in (1280, 400):
        page.resize(width)
        assert page.js("return document.documentElement.scrollWidth <= innerWidth"), page.js(OFF_THE_EDGE)


def test_marks_land_on_the_right_characters(show, tmp_path):
    text = "😀𝒜 Bank of Oslo قال أحمد إن المدينة جميلة جدا"
    bank, oslo, ahmad = [3, 15, "ORG"], [11, 15, "LOC"], [20, 24, "PER"]
    line = case("t", text, [[22, 22, "\u200b"]], [bank, oslo, ahmad], [bank], [lost(ahmad)])
    page = show(save(tmp_path / "run", [rate_result("t", 0, 1)], [line]))
    assert page.texts(".pair > :first-child mark") == ["[Bank of [Oslo] LOC] ORG", "أحمدPER"]
    assert page.texts(".case mark.wrong") == ["أحمدPER"]
    assert page.texts(".case ins") == ["U+200B"]
    assert page.js("return $('.case .text').dir") == "rtl"


def test_it_works_inside_a_notebook_frame(show, playwright, tmp_path):
    show(html=f'<meta charset="utf-8">{notebook_html(ordinary(tmp_path / "run"))}')
    frame = playwright.frame_locator("iframe")
    frame.get_by_role("link", name="See 1 case", exact=True).click()
    frame.get_by_text("Showing 1–1 of 1").wait_for()
    assert frame.locator("h1").inner_text() == "Fail: 2 of 4 tests failed"
