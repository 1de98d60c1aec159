"""The model pass in this process, through real litellm, against a scripted provider."""

import json
from pathlib import Path

from tests.support.memory import ask
from tests.support.provider import says
from tests.support.reader import answer
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.llm.client import Client
from tokenmizer_lsp.llm.enrichment import ModelReader, due_sessions, enrich
from tokenmizer_lsp.llm.ledger import Ledger

MODEL = "gpt-4o-mini"
# Too plain for the local extractor to take for a decision.
SAID = "The ledger lives in one parquet file per month, as that is what the auditors read."
LABEL = "One parquet file per month for the ledger"
DECLARED = "Decision: integer cents for prices, because floats drift."


def configure(provider, **settings):
    settings = {"model": MODEL, "modelApiBase": provider.url, **settings}
    path = Path(locations.settings_file())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in settings.items()))


def fact(best=SAID, statement=LABEL, **fields):
    return {"statement": statement, "best": best, **fields}


def finds(*facts, **options):
    def reply(handler, body):
        says(json.dumps(answer(shown(body), *facts)), **options)(handler, body)

    return reply


def read(folder, waits=None):
    """What `enrich --yes` does, with each wait noted in `waits` and not slept."""
    ask(folder, "ingest")
    memory = Memory(folder)
    client = Client(memory.settings, Ledger(memory.store), ([] if waits is None else waits).append)
    try:
        return enrich(ModelReader(memory.store, client), due_sessions(memory.store))
    finally:
        memory.store.close()


def shown(request):
    """What a request shows the model, beside the instructions."""
    return request["messages"][1]["content"]
