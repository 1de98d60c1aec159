"""The commands by which any model reads the history."""

from __future__ import annotations

from tokenmizer_lsp.base.dates import period
from tokenmizer_lsp.base.display import counted
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.llm import prompt, reading
from tokenmizer_lsp.llm.reading import Workload, unread_sessions, workload
from tokenmizer_lsp.llm.sheets import MAX_BYTES
from tokenmizer_lsp.store import readings


def unread(
    memory: Memory, *, since: str = "", session: str = "", max_bytes: int = MAX_BYTES
) -> Result:
    store, start = memory.store, period("unread", since, "")[0]
    due = unread_sessions(store, since=start, session=session and memory.session(session).id)
    sheet = reading.hand_out(store, due, start, max_bytes)
    result: Result = {"instructions": prompt.INSTRUCTIONS, "schema": prompt.SCHEMA}
    if sheet is None:
        left = workload(due, max_bytes)
        busy = f"Other readers have what is unread: {_amount(left)}. Try again in 15 minutes."
        text = busy if due else "Nothing is left to read."
        return result | {"id": None, "lines": [], **_left(left), "text": text}
    rest = (d._replace(size=d.size - sheet.size) if d.session == sheet.session else d for d in due)
    after = (d for d in rest if d.session != sheet.session or d.turns > sheet.turns)
    return result | {
        "id": sheet.id,
        "lines": [
            {"n": n, "kind": line.kind, "text": line.text} for n, line in enumerate(sheet.lines, 1)
        ],
        **_left(workload(after, max_bytes)),
        "text": f'{prompt.INSTRUCTIONS}\n\nThis stretch has the id "{sheet.id}".\n'
        + prompt.fenced_lines(sheet),
    }


def annotate(memory: Memory, *, id: str, answer: str = "", release: bool = False) -> Result:
    store = memory.store
    if bool(answer) == release:
        raise BadArgument("annotate: give either answer or release")
    counts = {"decisions": 0, "changes": 0, "retired": 0}
    try:
        if release:
            readings.release(store, reading.sheet_named(store, id).id)
            told = "The stretch will be offered again."
        else:
            found = reading.take_answer(store, id, answer)
            own = {decision.id for decision in found.decisions}
            replacing = sum(bool(set(one.replaces) - own or one.ends) for one in found.decisions)
            retired = replacing + sum(one.status != "active" for one in found.decisions)
            decisions, changes = len(found.decisions), len(found.changes)
            counts = {"decisions": decisions, "changes": changes, "retired": retired}
            told = f"Kept {counted(decisions, 'decision')} and {counted(changes, 'change')}."
    except BadArgument as error:
        raise BadArgument(f"annotate: nothing was stored: {error}") from None
    left = workload(unread_sessions(store))
    rest = f"Left to read: {_amount(left)}." if left.stretches else "Nothing is left to read."
    return {**counts, **_left(left), "text": f"{told} {rest}"}


def backlog(memory: Memory) -> Result:
    """For `status` and `summary`. With nothing to read, the text is empty."""
    left = workload(unread_sessions(memory.store))
    text = _amount(left) if left.stretches else ""
    return {"stretches": left.stretches, "tokens": left.tokens, "text": text}


def _left(left: Workload) -> Result:
    return {"left": left.stretches, "tokens": left.tokens}


def _amount(left: Workload) -> str:
    stretches = "1 stretch" if left.stretches == 1 else f"{left.stretches:,} stretches"
    return f"{stretches}, about {round(left.tokens, -2):,} tokens"
