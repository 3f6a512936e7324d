"""The most that a file may hold. docs/data.md lists these."""

FILE_BYTES = 256 * 2**20  # after decompression
YAML_CHARACTERS = 4_000_000
LINE_CHARACTERS = 20_000_000
TEXT_CHARACTERS = 2_000_000
SHEET_CELLS = 10_000_000
NESTING = 100
YAML_ALIASED_VALUES = 100_000

TOO_BIG = f"it holds more than the limit of {FILE_BYTES // 2**20} MiB, uncompressed. Split it."
TOO_DEEP = f"it is nested deeper than the limit of {NESTING} levels"
