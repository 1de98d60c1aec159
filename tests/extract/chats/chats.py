"""Conversations as events, for tests of extraction alone."""

from tokenmizer_lsp.base.events import Event, Prompt, Prose
from tokenmizer_lsp.base.turns import split_turns, windows
from tokenmizer_lsp.extract.statements import stated_facts


def chat(*messages, session="one"):
    """The user and the assistant speak in turn."""
    bodies = [(Prose if n % 2 else Prompt)(text) for n, text in enumerate(messages)]
    return [Event(f"{session} {n}", "chat", session, n, n, body) for n, body in enumerate(bodies)]


def stated(events):
    return [fact for window in windows(split_turns(events)) for fact in stated_facts(window)]


def newest(events, *types):
    """Each label's latest status."""
    facts = sorted(stated(events), key=lambda fact: fact.when)
    return {fact.label: fact.status for fact in facts if fact.label and fact.type in types}
