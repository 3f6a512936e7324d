import pytest

from probemark.data import ReadOptions, load


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name, and load it."""

    def read(data, name="data.conll", **options):
        path = tmp_path / name
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return load(path, ReadOptions(**options))

    return read
