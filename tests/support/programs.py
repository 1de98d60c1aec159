"""The outside programs that editor and shell tests drive."""

import importlib
import os
import shutil

import pytest


def unavailable(reason):
    """Skip the test, unless TOKENMIZER_TEST_EDITORS=1 says that it has to run."""
    if os.environ.get("TOKENMIZER_TEST_EDITORS") == "1":
        pytest.fail(f"{reason}, and TOKENMIZER_TEST_EDITORS=1 forbids skipping", pytrace=False)
    pytest.skip(reason)


def require(*names):
    """The path of the first of these programs that is on PATH."""
    for name in names:
        if path := shutil.which(name):
            return path
    return unavailable(f"{' or '.join(names)} is not on PATH")


def require_module(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        return unavailable(f"the Python module {name} is not installed")
