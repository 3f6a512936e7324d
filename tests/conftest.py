from contextlib import ExitStack
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings

from probemark.core import custom
from probemark.perturb.perturbations import PERTURBATIONS
from probemark.tasks.probes import task as probes

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow, HealthCheck.function_scoped_fixture],
)
settings.register_profile("deep", settings.get_profile("seeded"), derandomize=False, max_examples=1500)
settings.load_profile("seeded")


@pytest.fixture(autouse=True, scope="module")
def own_registries():
    """What one file's tests or plugins register is gone for the next, whichever that is."""
    with ExitStack() as stack:
        for registry in (PERTURBATIONS, custom._REGISTERED, probes.PROBES, probes.DESIGNS, probes.PLUGINS):
            stack.enter_context(patch.dict(registry))
        yield


@pytest.fixture(autouse=True)
def private_cache(tmp_path_factory, monkeypatch):
    """No test reads or fills the user's own cache."""
    monkeypatch.setenv("PROBEMARK_CACHE", str(tmp_path_factory.mktemp("cache")))
