from probemark import Harness
from scripts import build_test_catalogue


def test_the_page_is_current_and_names_every_test():
    written = build_test_catalogue.PAGE.read_text(encoding="utf-8")
    assert written == build_test_catalogue.page(), "Run: python scripts/build_test_catalogue.py"
    names = [name for names in Harness.available_tests().values() for name in names]
    assert [name for name in names if f"| `{name}` |" not in written] == []
