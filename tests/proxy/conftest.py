import pytest

from tests.proxy.running import RunningProxy
from tests.support.provider import KEY, Provider


@pytest.fixture(scope="session")
def shared_provider():
    with Provider() as provider:
        yield provider


@pytest.fixture(scope="session")
def shared_proxy(shared_provider, tmp_path_factory):
    """Loading litellm takes seconds, so most tests share one process."""
    folder, arguments = tmp_path_factory.mktemp("proxy"), ("--api-base", shared_provider.url)
    environment = {"OPENAI_API_KEY": KEY, "POSTGRES_PASSWORD": "postgres"}
    with RunningProxy(folder, shared_provider, *arguments, **environment) as running:
        yield running


@pytest.fixture
def provider(shared_provider):
    shared_provider.reset()
    return shared_provider


@pytest.fixture
def proxy(shared_proxy, provider, monkeypatch):
    """The shared proxy, whose memory this process can open too."""
    monkeypatch.setenv("TOKENMIZER_LSP_HOME", str(shared_proxy.data))
    yield shared_proxy
    (shared_proxy.root / ".tokenmizer.toml").unlink(missing_ok=True)
    attempts = shared_proxy.attempts.read_text()
    shared_proxy.attempts.write_text("")
    assert attempts == ""


@pytest.fixture
def session(request):
    """A session id that no other test has."""
    return request.node.name
