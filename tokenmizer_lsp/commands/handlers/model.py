"""What other commands add when a model is configured. None of it loads litellm here."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec.structs import asdict

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.display import counted, iso
from tokenmizer_lsp.base.errors import UserError
from tokenmizer_lsp.commands.memory import Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.llm import conversations
from tokenmizer_lsp.llm.failures import ModelError
from tokenmizer_lsp.llm.ledger import Ledger, Spending
from tokenmizer_lsp.llm.reading import unread_sessions
from tokenmizer_lsp.store import model_statements, readings


def require_model(memory: Memory) -> None:
    if not memory.settings.model:
        raise UserError(
            'No model is configured: set `model`, such as `model = "ollama_chat/qwen3"`, in '
            f"{locations.settings_file()}."
        )


def written_answer(memory: Memory, why_result: Result, query: str) -> Result:
    """The result of `why` with a short answer on top. If the model fails, it has a warning."""
    if not (why_result["answers"] or why_result["origin"]):
        return why_result
    require_model(memory)
    from tokenmizer_lsp.llm import answers

    sources = answers.sources_in(why_result)
    question = query.strip() or "Why is this code the way it is?"
    try:
        written = answers.write(memory.folder, memory.settings, question, sources)
    except ModelError as error:
        return why_result | {"warning": f"no answer was written: {error}"}
    if not written.cited:
        return why_result | {"warning": "the model found no answer in this evidence"}
    citations = [sources[number - 1] for number in written.cited]
    notes = [f"[{n}] {source.citation}" for n, source in zip(written.cited, citations, strict=True)]
    byline = f"Written by {memory.settings.model} from this evidence:"
    return why_result | {
        "text": "\n".join([written.text, "", byline, *notes]),
        "written": {
            "text": written.text,
            "model": memory.settings.model,
            "cached": written.cached,
            "citations": [
                {"number": number, "id": source.id}
                for number, source in zip(written.cited, citations, strict=True)
            ],
        },
    }


def usage(memory: Memory) -> Result:
    """For `status` and `doctor`. With no model, the text is empty."""
    model, ledger = memory.settings.model, Ledger(memory.store)
    if not model:
        return {"model": None, "text": "", "problems": []}
    today, total, budget = ledger.today(), ledger.total(), memory.settings.model_daily_tokens
    read = readings.turns_read(memory.store) + model_statements.turns_read_singly(memory.store)
    failed = sum(due.turns for due in unread_sessions(memory.store) if ledger.is_unreadable(due))
    problems = []
    if (failure := ledger.failure()) and failure.model == model:
        is_over = failure.kind == "budget" and not today.tokens and failure.at < _midnight()
        problems += [] if is_over else [f"{model}, {iso(failure.at)}: {failure.message}"]
    if failed:
        problems.append(
            f"{model} could not read {counted(failed, 'turn')}, where the local result stands; "
            "`tokenmizer-lsp enrich` tries again"
        )
    return {
        "model": model,
        "text": f"{model}, {counted(read, 'turn')} read; today {today.tokens:,} of {budget:,} "
        f"tokens, {cost_text(today)}; in all {total.tokens:,} tokens, {cost_text(total)}",
        "problems": problems,
        "turnsRead": read,
        "turnsFailed": failed,
        "dailyTokens": budget,
        "today": asdict(today),
        "total": asdict(total),
    }


def _midnight() -> float:
    from datetime import date, datetime, time

    return datetime.combine(date.today(), time()).timestamp()


def cost_text(spent: Spending) -> str:
    if spent.unpriced and spent.unpriced == spent.calls:
        return "price unknown"
    amount = f"${spent.cost:.4f}" if 0 < spent.cost < 0.1 else f"${spent.cost:,.2f}"
    return f"at least {amount}" if spent.unpriced else amount


def forget_copies(memory: Memory, sessions: Iterable[str] | None) -> None:
    """Remove the words of these sessions, or of all, from the proxy's transcripts.

    The journal has all that is to stay, so a transcript loses every word and not only the
    forgotten ones, which its tool calls and outputs may repeat in any form.
    """
    repository = memory.checkout.repository_id
    paths = conversations.conversations_of(repository)
    if sessions is not None:
        named = {conversations.conversation_path(repository, session) for session in sessions}
        paths = [path for path in paths if path in named]
    sizes = {path: path.stat().st_size for path in paths}
    if sessions is not None:
        memory.importer().update(paths)
    with memory.store.writing():
        # A provider's error message can quote the request.
        Ledger(memory.store).clear_failure()
        for path, size in sizes.items():
            conversations.blank(path, size)
