import pytest

import probemark


@pytest.fixture
def run(tmp_path):
    """Runs a model, and gives its folder."""

    def saved(model, data, tests, **options):
        out = tmp_path / f"run-{len(list(tmp_path.glob('run-*')))}"
        probemark.evaluate(model, data, tests, out=out, cache=False, notify=lambda _: None, **options)
        return out

    return saved
