"""Entity labels that differ only by convention."""

from collections.abc import Iterator, Mapping, Sequence

from probemark.errors import InputError

_CONVENTIONS = {
    "PER": ("PERSON", "PERS", "PEOPLE", "PS"),
    "LOC": ("LOCATION", "GPE", "PLACE", "GEO", "GEO_LOC", "COUNTRY", "LC"),
    "ORG": ("ORGANIZATION", "ORGANISATION", "CORPORATION", "COMPANY", "OG"),
    "MISC": ("MISCELLANEOUS",),
}
_CANONICAL = {alias: label for label, aliases in _CONVENTIONS.items() for alias in aliases}


def spelling(label: str) -> str:
    return label.upper().replace("-", "_").replace(" ", "_")


def canonical(label: str) -> str:
    """`PER` for `person`, `LOC` for `GPE`, and so on. Other labels come back in capitals."""
    plain = spelling(label)
    return _CANONICAL.get(plain, plain)


class LabelAligner:
    """Renames a model's labels to the data's, and remembers what it did for the notices."""

    def __init__(self, data_labels: Sequence[str], label_map: Mapping[str, str | None]) -> None:
        self.data_labels = list(data_labels)
        self._label_map = label_map
        self._seen: dict[str, str | None] = {}
        for source, target in label_map.items():
            if data_labels and target is not None and target not in data_labels:
                raise InputError(
                    f"label_map sends the model's {source} to {target}, "
                    f"but the data's labels are {', '.join(data_labels)}"
                )

    def __call__(self, label: str) -> str | None:
        """The data's name for a predicted label, or None if the data never labels that type."""
        if label not in self._seen:
            self._seen[label] = self._label_map[label] if label in self._label_map else self.in_data(label)
        return self._seen[label]

    def in_data(self, label: str) -> str | None:
        """The data's label that differs from this one only by convention."""
        if label in self.data_labels:
            return label
        candidates = [own for own in self.data_labels if spelling(own) == spelling(label)]
        candidates += [own for own in self.data_labels if spelling(own) == canonical(label)]
        candidates += [own for own in self.data_labels if canonical(own) == canonical(label)]
        return next(iter(candidates), None)

    def is_dropped(self, label: str) -> bool:
        """Whether the user's label_map says to ignore this type."""
        return self._label_map.get(label, label) is None

    def mismatch(self) -> str | None:
        """The complaint to make when the model has labels and none of them is the data's."""
        if not self._seen or not self.data_labels or any(self._seen.values()):
            return None
        return (
            "The model and the data have no entity type in common. "
            f"The model's: {', '.join(sorted(self._seen))}. The data's: {', '.join(self.data_labels)}. "
            "Match them with label_map in the config."
        )

    def notices(self, *, types_matter: bool = True) -> Iterator[str]:
        seen = sorted(self._seen.items()) if self.data_labels and types_matter else []
        if renamed := ", ".join(f"{label} as {own}" for label, own in seen if own not in (label, None)):
            yield f"The model's labels are scored under the data's names: {renamed}."
        if left_out := ", ".join(label for label, own in seen if own is None):
            yield f"Predicted types that the data never labels are left out of scores: {left_out}."
        if self._seen and (unused := [label for label in self._label_map if label not in self._seen]):
            yield (
                f"label_map names {', '.join(unused)}, which the model never gave. "
                f"Its labels: {', '.join(sorted(self._seen))}."
            )
