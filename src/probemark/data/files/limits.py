"""The most that a file may hold. docs/data.md lists these."""

FILE_BYTES = 256 * 2**20  # after decompression
SENTENCES = 2_000_000  # held at once
YAML_CHARACTERS = 4_000_000
LINE_CHARACTERS = 20_000_000
TEXT_CHARACTERS = 2_000_000
SHEET_CELLS = 10_000_000
NESTING = 100
YAML_ALIASED_VALUES = 100_000

TOO_BIG = (
    f"it holds more than the limit of {FILE_BYTES // 2**20} MiB, uncompressed. Split it or, if it is text, "
    "JSON Lines, CSV, CoNLL or Parquet, pass --limit N to test a sample."
)
TOO_MANY = f"it has more than the limit of {SENTENCES:,} texts. Pass --limit N to test a sample."
TOO_DEEP = f"it is nested deeper than the limit of {NESTING} levels"
