from probemark.data import Sentence
from probemark.tasks.ner.error_analysis import ranked_suspects, suspects_table
from probemark.text import Span

ANALYSIS = "--tests error_analysis"
GOLD = {f"{name} won": [[0, 4, "ORG"]] for name in ("Acme", "Bolo", "Cora", "Dara", "Enna")}


def test_the_surest_disagreement_comes_first_and_a_miss_last(replay):
    answers = {
        "Bolo won": [[0, 4, "ORG", 1.0]],
        "Cora won": [[0, 8, "ORG", 0.6]],
        "Dara won": [[0, 4, "ORG", 0.7], [5, 8, "ORG", 0.9]],
        "Enna won": [[0, 4, "ORG", 0.5]],
    }
    lines = replay(GOLD, answers, ANALYSIS).lines("suspects")
    assert [(line["sentence"], line["score"]) for line in lines] == [(3, 0.9), (2, 0.6), (0, None)]
    assert (lines[0]["line"], lines[0]["before"], lines[0]["after"]) == (4, "Cora won", "Enna won")
    table = suspects_table(lines)
    assert table.rows[0] == ["3", "no entity", "won (ORG)", 0.9, "Cora won Dara [won] Enna won"]
    assert (table.cases[0]["sentence"], table.holds_text) == ("3", True)


def test_a_leak_is_no_evidence_against_its_label(replay):
    answers = {"Bolo won": [[0, 2, "ORG", 1.0]], "Cora won": [[0, 4, "ORG", 1.0], [5, 8, "ORG", 0.4]]}
    (line,) = replay(GOLD, answers, f"{ANALYSIS} --match masked").lines("suspects")
    assert (line["text"], line["suspect"]["expected"]) == ("Cora won", None)


def test_neighbours_come_from_the_same_document():
    data = dict(enumerate(Sentence(text, (), document=own) for text, own in [("a", 0), ("b", 1), ("c", 1)]))
    suspect = {"kind": "spurious", "expected": None, "actual": Span(0, 1, "PER")}
    (line,) = ranked_suspects([{"sentence": 1, "text": "b", "score": None, "suspect": suspect}], data)
    assert (line["before"], line["after"]) == ("", "c")
    assert "unranked" in suspects_table([line]).caption
