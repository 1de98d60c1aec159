import pytest

from tests.llm.scripted import configure, finds
from tests.support.provider import KEY, Provider


@pytest.fixture
def provider(home, monkeypatch):
    """The configured model, which finds nothing unless it is scripted to."""
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with Provider() as provider:
        provider.otherwise = finds()
        configure(provider)
        yield provider
