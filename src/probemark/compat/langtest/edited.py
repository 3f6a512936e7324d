"""Robustness and bias cases as a table that people edit, and back."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from probemark.compat.langtest.case_sets import CaseSet
from probemark.compat.langtest.frames import CASE_COLUMNS, Block, case_row
from probemark.core.config import Config
from probemark.core.selection import Selection, catalogue
from probemark.data import Sentence
from probemark.data.files import StrPath
from probemark.data.files.tables import read_table
from probemark.errors import InputError
from probemark.perturb.cases import Case
from probemark.settings import suggestion
from probemark.store.case_file import case_line
from probemark.text import Edit, apply_edits, diff
from probemark.text.edits import EditKind
from probemark.text.wording import print_notice

EDITABLE = ("robustness", "bias")
COLUMNS = (*CASE_COLUMNS, "transformations")


def editable(case_sets: Sequence[CaseSet], config: Config) -> list[Block]:
    blocks: list[Block] = []
    for each in case_sets:
        tests = [made for made in each.set_up(config) if made.test.entry.category in EDITABLE]
        rows = [case_row(t.test.entry.category, case_line(case)) for t in tests for case in each.cases_of(t)]
        blocks.append((None, each.name, rows))
    return blocks


def import_edited(path: StrPath, case_sets: Sequence[CaseSet], config: Config) -> None:
    """Replace the robustness and bias cases. Nothing changes unless the whole file is sound."""
    header, rows = read_table(path, ("dataset_name", *COLUMNS), print_notice)
    entries = catalogue(config)
    for each in case_sets:
        each.hold(config, lambda test: test.entry.category in EDITABLE)
    by_dataset: dict[str | None, list[tuple[int, dict[str, str]]]] = {each.name: [] for each in case_sets}
    needed = [*([] if None in by_dataset else ["dataset_name"]), "test_type", "original", "test_case"]
    if missing := [column for column in needed if column not in header]:
        raise InputError.at(path, None, f"there is no {missing[0]} column; edit_testcases writes them all")
    for line, row in rows:
        test = row["test_type"].strip()
        if test in entries and entries[test].category not in EDITABLE:
            continue
        own = by_dataset.get(None if None in by_dataset else row["dataset_name"])
        if own is None:
            hint = suggestion(row["dataset_name"], list(map(str, by_dataset)))
            raise InputError.at(path, line, f"there is no dataset {row['dataset_name']!r}. {hint}")
        if blank := [column for column in needed if not row[column].strip()]:
            raise InputError.at(path, line, f"{blank[0]} is empty. To drop a case, delete its whole row")
        own.append((line, row))
    if not any(by_dataset.values()):
        raise InputError.at(path, None, "it holds no robustness or bias cases")
    for each in case_sets:
        _replace_cases(each, list(_cases(by_dataset[each.name], each)), config)


def _cases(rows: Sequence[tuple[int, Mapping[str, str]]], case_set: CaseSet) -> Iterator[Case]:
    sentences = dict(enumerate(case_set.dataset.sentences)) | case_set.cases.sentences
    positions: dict[str, list[int]] = defaultdict(list)
    for position, sentence in sentences.items():
        positions[sentence.text].append(position)
    free, seen = count(max(sentences) + 1), Counter[tuple[str, str, str]]()
    for line, row in rows:
        test, original, changed = key = row["test_type"].strip(), row["original"], row["test_case"]
        if original not in positions:
            positions[original].append(position := next(free))
            sentences[position] = Sentence(original, line=line)
        # A sentence that the data repeats has the same rows once for each copy.
        copy, seen[key] = seen[key], seen[key] + 1
        position = positions[original][min(copy, len(positions[original]) - 1)]
        held = case_set.cases.tests.get(test, {}).get(position, ())
        same = next((case for case in held if case.test_case == changed), None)
        edits = same.edits if same else _recorded_edits(row) or diff(original, changed)
        yield Case.of(test, position, sentences[position], edits, copy)


def _replace_cases(case_set: CaseSet, cases: Sequence[Case], config: Config) -> None:
    held, tests = case_set.cases, case_set.test_configs(config)
    in_file = dict.fromkeys(case.test for case in cases)
    # A test that never had a case stays, so that it still reports having no data.
    had_rows = [n for n, test in tests.items() if test.entry.category in EDITABLE and held.tests.get(n)]
    dropped = [name for name in had_rows if name not in in_file]
    added = [name for name in in_file if name not in tests]
    case_set.keep_cases(lambda name: name not in had_rows)
    for case in cases:
        held.add(case)
    case_set.tests = [*(name for name in tests if name not in dropped), *added]
    if dropped:
        print_notice(f"The file has no cases of {', '.join(dropped)}, which will not run.")
    for name in added:
        rate = Selection(config).for_cases(name).threshold
        print_notice(
            f"{name} is not in the config. Its cases run as a test that needs a pass rate of {rate}."
        )


def _recorded_edits(row: Mapping[str, str]) -> list[Edit] | None:
    """The edits in `transformations`, if they still lead to the row's test case."""
    try:
        edits = []
        for each in json.loads(row.get("transformations", "")):
            kind: EditKind = "context" if each.get("ignore") else "outside" if each.get("outside") else "word"
            span = each["original_span"]
            edits.append(Edit(span["start"], span["end"], each["new_span"]["word"], kind))
        return edits if apply_edits(row["original"], edits) == row["test_case"] else None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        return None
