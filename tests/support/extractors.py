"""Stand-ins for the decision readers of other releases."""

from tokenmizer_lsp.base.events import Prompt, Prose
from tokenmizer_lsp.base.facts import Evidence, Fact
from tokenmizer_lsp.extract.pipeline import read_stretch
from tokenmizer_lsp.store import foreseen


def _other_words(stretch, _):
    """Finds most sentences, quotes less of each, and shares no key or label with today's."""
    for event in (event for turn in stretch.turns for event in turn.events):
        if isinstance(event.body, Prompt | Prose) and len(words := event.body.text.split()) > 5:
            speaker = "user" if isinstance(event.body, Prompt) else "assistant"
            quote = " ".join(words[1:]).partition(",")[0]
            label = " ".join(reversed(quote.split())).upper()
            yield Fact("decision", label, label, Evidence.of(event, speaker, quote))


READERS = {
    "today's": lambda _, found: found,
    "other words": _other_words,
    "finds nothing": lambda _, found: [],
}


def use_reader(monkeypatch, name):
    def read(stretch):
        findings = read_stretch(stretch)
        return findings._replace(decisions=list(READERS[name](stretch, findings.decisions)))

    monkeypatch.setattr(foreseen, "read_stretch", read)
