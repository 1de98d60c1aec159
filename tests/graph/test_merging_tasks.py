import pytest

from tokenmizer_lsp.base.facts import Evidence, Fact
from tokenmizer_lsp.graph.statements import match_keys, relate
from tokenmizer_lsp.prose.topics import topic_of


def task(label, session="one", prefix="said:"):
    evidence = Evidence(label, "chat", session, "user", 0, label)
    return Fact("task", prefix + label, label, evidence, "pending", topic=topic_of(label))


def merge(older, newer):
    return bool(match_keys(older) & match_keys(newer)) and relate(older, newer) == "same"


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Add the login form", "The login form"),
        ("Implement invoice pagination", "Pagination of invoices"),
    ],
)
def test_restatements_merge_within_a_session_only(one, other):
    assert merge(task(one), task(other))
    assert not merge(task(one), task(other, session="two"))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Enable the query cache", "Disable the query cache"),
        ("Add the query cache", "Remove the query cache"),
        ("Serialize the cart state", "Deserialize the cart state"),
        ("Upgrade the runner to Python 3.11", "Upgrade the runner to Python 3.12"),
        ("Convert the fixtures from JSON to YAML", "Convert the fixtures from YAML to JSON"),
        ("Add the login form", "Add tests for the login form"),
        ("Draft option A", "Draft option B"),
    ],
)
def test_opposites_and_different_versions_never_merge(one, other):
    assert not merge(task(one), task(other))
    assert not merge(task(other), task(one))


def test_close_items_of_a_to_do_list_stay_apart():
    one, other = (task(label, prefix="") for label in ("Update cart page", "Update cart page logo"))
    assert not merge(one, other)
