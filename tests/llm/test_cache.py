"""The cache's limits and refusals, and with TOKENMIZER_TEST_EMBEDDINGS the real embedding model."""

import os
from pathlib import Path

import pytest

from tests.benchmarks.cache import read_pairs
from tests.llm.scripted import DECLARED, configure
from tests.proxy.running import RunningProxy, user
from tests.support.memory import ask
from tests.support.provider import says
from tests.support.transcripts import Claude
from tokenmizer_lsp.llm import cache as caching
from tokenmizer_lsp.llm.cache import Cache, Hit
from tokenmizer_lsp.llm.embeddings import Embedder
from tokenmizer_lsp.llm.near_match import difference

FIXTURES = Path(__file__).parents[1] / "fixtures" / "model"
PAIRS = read_pairs(FIXTURES / "question_pairs.tsv")


class Clock:
    now = 1000.0

    def __call__(self):
        self.now += 1
        return self.now


def all_alike(_):
    return [1.0]


def test_a_reply_is_served_in_its_scope_for_an_hour(tmp_path):
    cache = Cache(tmp_path, clock=(clock := Clock()))
    cache.put("scope", "Why?", "Because.")
    clock.now += 3500
    assert cache.get("scope", "Why?") == Hit("Because.", exact=True)
    assert cache.get("other", "Why?") is cache.get("scope", "why") is None
    clock.now += 100
    assert cache.get("scope", "Why?") is None


@pytest.mark.parametrize(("limit", "value"), [("MAX_ENTRIES", 2), ("MAX_BYTES", 25)])
def test_the_least_recently_used_reply_goes_first(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(caching, limit, value)
    cache = Cache(tmp_path, clock=Clock())
    for question in "ab":
        cache.put("", question, "ten bytes.")
    cache.get("", "a")
    cache.put("", "c", "ten bytes.")
    assert [question for question in "abc" if cache.get("", question)] == ["a", "c"]


def test_a_damaged_cache_is_empty_and_then_works_again(tmp_path):
    cache = Cache(tmp_path)
    cache.put("", "a", "b")
    (tmp_path / "answers/cache.db").write_bytes(b"junk" * 1000)
    assert cache.get("", "a") is None
    cache.put("", "a", "c")
    assert cache.get("", "a").reply == "c"


def test_no_secret_is_stored(tmp_path):
    cache = Cache(tmp_path, all_alike)
    cache.put("", "Is password=hunter2hunter2 strong?", "No.")
    cache.put("", "Which?", "password=hunter2hunter2")
    assert b"hunter2" not in (tmp_path / "answers/cache.db").read_bytes()


def test_near_misses_are_refused_whatever_their_embeddings():
    misses = [pair for pair in PAIRS if not pair.same]
    assert len(misses) > 70
    assert [
        p for p in misses if not (difference(p.one, p.other) and difference(p.other, p.one))
    ] == []


def test_a_long_or_multi_line_question_only_matches_exactly(tmp_path):
    cache = Cache(tmp_path, all_alike)
    for scope, served in {"": True, "\nx": False, " x" * 300: False}.items():
        cache.put(scope, f"How do I run this{scope}", "So.")
        assert bool(cache.get(scope, f"How can I run this{scope}")) == served


@pytest.fixture
def embeddings(monkeypatch):
    """Names a Hugging Face home that holds the model, as docs/architecture.md describes."""
    if not (folder := os.environ.get("TOKENMIZER_TEST_EMBEDDINGS")):
        pytest.skip("TOKENMIZER_TEST_EMBEDDINGS is not set")
    environment = {"HF_HOME": folder, "HF_HUB_OFFLINE": "1"}
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
    # The library reads its variables once, and litellm may have imported it.
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", os.path.join(folder, "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    return environment


@pytest.mark.parametrize(
    ("name", "least_right", "most_wrong"),
    [("question_pairs.tsv", 40, 0), ("question_pairs_held_out.tsv", 12, 1)],
)
def test_the_real_model_serves_paraphrases_and_not_near_misses(
    embeddings, tmp_path, name, least_right, most_wrong
):
    cache, served = Cache(tmp_path, Embedder()), []
    for number, pair in enumerate(read_pairs(FIXTURES / name)):
        cache.put(str(number), pair.one, "The answer.")
        served += [pair.same] if cache.get(str(number), pair.other) else []
    assert served.count(True) >= least_right and served.count(False) <= most_wrong


def test_the_proxy_serves_a_paraphrase(embeddings, provider, tmp_path):
    provider.otherwise = says("Allow it in the firewall.")
    options = {"settings": "semanticCache = true", **embeddings}
    with RunningProxy(tmp_path, provider, "--api-base", provider.url, **options) as proxy:
        outcomes = [
            proxy.chat([user(question)], "one", raw=True).headers["X-Tokenmizer-Cache"]
            for question in ("How do I open port 80?", "How can I open port 80?", "Open port 81?")
        ]
    assert (outcomes, len(provider.requests)) == (["miss", "near", "miss"], 2)
    assert proxy.attempts.read_text() == ""


def test_why_serves_a_paraphrase(embeddings, provider, shop):
    configure(provider, semanticCache=True)
    Claude(shop).user("And?").say(DECLARED)
    provider.will(says("Floats drift [1]."))
    questions = ("Why did we choose integer cents?", "Why did we pick integer cents?")
    cached = [ask(shop, "why", query=one, write=True)["written"]["cached"] for one in questions]
    assert (cached, len(provider.requests)) == ([False, True], 1)
