"""Same events, same graph: however they arrive."""

import itertools
import os
import random

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.transcripts import Claude, key_error
from tokenmizer_lsp.commands import dispatch
from tokenmizer_lsp.commands.memory import Memory

PROMPTS = [
    "Add discount codes to the cart total",
    "Use Redis for the session store.",
    "Switch from Redis to SQLite because there is no server to run.",
    "Decision: Redis for the session store, because it is fast.",
    "Decision: YAML for the config format, because it has comments.",
    "Decision: TOML for the config format, because it is simple.",
    "The API runs on port 8080.",
    "We moved the API to port 9090.",
    "Never add new dependencies.",
    "ok",
]
REPLIES = [
    "I'll store prices as integer cents instead of floats, because floats drift.",
    "I suggest keeping the rates in shop/discount.py. Shall I?",
    "The discount codes are done. Still to do: reject expired codes.",
]


def rewind(session, n):
    session.parent = session.prompted_after[n % len(session.prompted_after)]
    session.user(PROMPTS[n % len(PROMPTS)])


def prompt(session, n):
    session.prompted_after.append(session.parent)
    session.user(PROMPTS[n % len(PROMPTS)])


STEPS = [
    prompt,
    prompt,
    prompt,
    rewind,
    lambda session, n: session.say(REPLIES[n % len(REPLIES)]),
    lambda session, n: session.edit(
        "shop/discount.py", "RATES[code]", f"RATES[code.upper()] + {n}"
    ),
    lambda session, n: session.run("python3 check.py", key_error(session.cwd), 1),
    lambda session, n: session.run("python3 check.py", "ok"),
    lambda session, n: session.todos({"Reject expired codes": ("pending", "completed")[n % 2]}),
]
steps = st.lists(st.tuples(st.sampled_from(STEPS), st.integers(0, 29)), min_size=4, max_size=16)
numbers = itertools.count()


@settings(max_examples=25)
@given(scripts=st.lists(steps, min_size=1, max_size=3), seed=st.integers())
def test_line_by_line_in_any_order_equals_all_at_once(shop, tmp_path, scripts, seed):
    folder = tmp_path / str(next(numbers))
    chance = random.Random(seed)
    contents = {}
    for number, script in enumerate(scripts):
        path = folder / f"{number}.jsonl"
        # The sessions overlap in time, so that their facts interleave.
        session = Claude(shop, session=f"session-{number}", days=number / 3001, path=path)
        session.prompted_after = []
        for step, n in [(prompt, 0), *script]:
            step(session, n)
        contents[path] = path.read_bytes().splitlines(keepends=True)

    def opened(name):
        os.environ["TOKENMIZER_LSP_HOME"] = str(folder / name)
        return Memory(shop)

    def views(memory):
        asked = [("export", {}), ("resume", {"level": "full"}), ("why", {"query": "session store"})]
        return [dispatch.run(memory, name, argument) for name, argument in asked]

    at_once = opened("at once")
    at_once.ingest([str(path) for path in contents], False)
    expected = views(at_once)

    # Two memories stand for two processes, each reading whatever is new when its turn comes.
    processes = [opened("by line"), opened("by line")]
    arrivals = [path for path, lines in contents.items() for _ in lines]
    chance.shuffle(arrivals)
    for path in contents:
        path.write_bytes(b"")
    for path in arrivals:
        with path.open("ab") as file:
            file.write(contents[path].pop(0))
        chance.choice(processes).ingest([str(path)], False)
    assert views(processes[0]) == expected
    processes[1].ingest([], True)
    assert views(processes[1]) == expected
    for memory in (at_once, *processes):
        memory.store.close()


CORRECTIONS = [
    lambda node: ("pin", {"id": node["id"]}),
    lambda node: ("confirm", {"ids": [node["id"]]}),
    lambda node: ("retire", {"ids": [node["id"]]}),
    lambda node: ("forget", {"id": node["id"]}),
    lambda node: ("remember", {"text": "Redis for the session store", "replaces": node["id"]}),
    lambda node: ("remember", {"text": node["label"], "because": "it was agreed"}),
]
corrected_steps = st.lists(
    st.tuples(st.sampled_from(STEPS[:5]), st.integers(0, 29), st.sampled_from(CORRECTIONS)),
    min_size=4,
    max_size=9,
)


@settings(max_examples=15)
@given(script=corrected_steps)
def test_corrections_between_appends_equal_a_rebuild(shop, tmp_path, script):
    folder = tmp_path / str(next(numbers))
    os.environ["TOKENMIZER_LSP_HOME"] = str(folder)
    session, memory = Claude(shop, "session", path=folder / "0.jsonl"), Memory(shop)
    session.prompted_after = []
    prompt(session, 3)
    for step, n, correction in script:
        step(session, n)
        memory.ingest([str(session.path)], False)
        if decisions := memory.store.nodes(["decision"]):
            dispatch.run(memory, *correction(memory.as_json(decisions[n % len(decisions)])))
    expected = dispatch.run(memory, "export")
    memory.ingest([], True)
    assert dispatch.run(memory, "export") == expected
    memory.store.close()
