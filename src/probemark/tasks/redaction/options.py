"""The redaction task's own options."""

from typing import Annotated

from probemark.settings import Flag, Names, Settings


class RedactionOptions(Settings):
    plant: Annotated[Names, Flag("The types of value that pii_audit plants.", "TYPE,...")] = []  # noqa: RUF012
    locales: Annotated[Names, Flag("Whose formats it plants, such as en_GB,de_DE.", "LOCALE,...")] = []  # noqa: RUF012
