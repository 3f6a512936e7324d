"""Entity labels that differ only by convention."""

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
