"""The lines of a resume block, in the order in which they are shown."""

from __future__ import annotations

from tokenmizer_lsp.recall.token_budget import Section

HEADER = Section("", " · ")
REQUEST = Section("Last request")
AGREED = Section("Then agreed to")
RESULT = Section("Result")
STOPPED = Section("Stopped at")
QUESTION = Section("Then asked")
ASKED = Section("Asked you")
GOAL = Section("Goal")
NEXT = Section("Next")
UNTICKED = Section("Left on an earlier to-do list")
FAILING = Section("Failing")
UNVERIFIED = Section("Failed, not rerun since")
NOTED = Section("Noted")
GIT = Section("Git", "; ")
RULES = Section("Rules")
PINNED = Section("Pinned")
DECIDED = Section("Decided")
INFERRED = Section("Seems decided (inferred)")
CONTESTED = Section("Unsettled")
DROPPED = Section("Dropped")
FACTS = Section("Facts")
BEFORE = Section("Before that")
DONE = Section("Done earlier")
OTHERS = Section("Other sessions")
FILES = Section("Files", ", ")

SECTIONS = (
    HEADER, REQUEST, AGREED, QUESTION, RESULT, STOPPED, ASKED, GOAL, NEXT, FAILING, UNVERIFIED,
    NOTED, GIT, UNTICKED, RULES, PINNED, DECIDED, INFERRED, CONTESTED, DROPPED, FACTS, BEFORE,
    DONE, OTHERS, FILES,
)  # fmt: skip
