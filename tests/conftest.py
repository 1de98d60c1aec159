import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.transcripts import DISCOUNT, make_repository

pytest_plugins = ["tests.support.long_history"]

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# Everything else is dropped, so no key and no pointer to a real assistant's folder gets through.
KEPT = ("PATH", "SYSTEMROOT", "COMSPEC", "PATHEXT", "TMPDIR", "TEMP", "TMP", "CI")
KEPT_PREFIXES = ("PYTEST_", "TOKENMIZER_TEST_")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """A scratch HOME and a clean environment, for the test and every process that it starts."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name not in KEPT and not name.startswith(KEPT_PREFIXES):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    monkeypatch.setenv("LANG", "C.UTF-8")
    monkeypatch.setenv("TZ", "UTC")
    return folder


@pytest.fixture
def shop(tmp_path):
    """A small git repository, in a folder whose name has a space and an accent."""
    return make_repository(tmp_path / "café projects" / "shop", {"shop/discount.py": DISCOUNT})
