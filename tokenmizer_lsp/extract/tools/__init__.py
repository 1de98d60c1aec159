"""Facts from tool records alone: files, to-dos, runs, errors, and what the edits declared."""

from __future__ import annotations

from tokenmizer_lsp.base.facts import Fact
from tokenmizer_lsp.base.turns import Window
from tokenmizer_lsp.extract.tools.declarations import declared_facts
from tokenmizer_lsp.extract.tools.files import file_facts
from tokenmizer_lsp.extract.tools.runs import run_facts
from tokenmizer_lsp.extract.tools.work import work_facts


def tool_facts(window: Window) -> list[Fact]:
    return [*work_facts(window), *file_facts(window), *run_facts(window), *declared_facts(window)]
