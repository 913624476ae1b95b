import os

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("keras2") and os.environ.get("TF_USE_LEGACY_KERAS") != "1":
        pytest.skip("needs TF_USE_LEGACY_KERAS=1")
