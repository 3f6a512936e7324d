"""Rewrite the cards in docs/probes.md from the catalogue."""

from pathlib import Path

from probemark.tasks.probes.catalogue import PROBES

PAGE = Path(__file__).resolve().parents[1] / "docs" / "probes.md"
MARKER = "<!-- The cards below are made by scripts/build_probe_docs.py. -->\n"


def page() -> str:
    introduction = PAGE.read_text(encoding="utf-8").partition(MARKER)[0]
    return "\n".join([introduction + MARKER, *(card.markdown() for card in PROBES.values())])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
