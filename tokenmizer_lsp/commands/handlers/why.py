"""`why`: about lines, a commit, a change or a node, or else a question in words."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tokenmizer_lsp.base.display import clip, counted, day, one_line
from tokenmizer_lsp.base.errors import BadArgument
from tokenmizer_lsp.commands.handlers.code import why_between, why_here
from tokenmizer_lsp.commands.memory import GIT_PATIENCE_S, Memory
from tokenmizer_lsp.commands.table import Result
from tokenmizer_lsp.recall import answers, referee, reports, review
from tokenmizer_lsp.recall.question import read_question
from tokenmizer_lsp.recall.why import answer
from tokenmizer_lsp.recall.wording import NOTHING_YET
from tokenmizer_lsp.workspace.commits import GitCommit
from tokenmizer_lsp.workspace.revisions import find_commit, span_of_commit

_LINES = re.compile(r"(.+?):(\d{1,9})(?:-(\d{1,9})|:\d+)?")
_FILE_NAME = re.compile(r"\S*[^\W\d][\w-]*\.[A-Za-z]\w*")
_HASH = re.compile(r"[0-9a-fA-F]{7,64}")
_RELATIVE_COMMIT = re.compile(r"HEAD|[\w./@-]+(?:[~^]\d*)+")


def why(memory: Memory, *, query: str = "", uri: str = "", line: int | None = None) -> Result:
    if uri:
        return why_here(memory, uri, line)
    if line is not None:
        raise BadArgument("why: line needs a uri")
    if not (query := query.strip()):
        raise BadArgument("why: give a query or a uri")
    return _about_lines(memory, query) or _about_id(memory, query) or _about_words(memory, query)


def _about_lines(memory: Memory, query: str) -> Result | None:
    if not (found := _LINES.fullmatch(query)):
        return None
    name, first = found[1], int(found[2])
    path = memory.tree.relative(name)
    if not (path and memory.tree.locate(path)):
        # `example.com:8080` is a question, but `gone.py:3-9` and `src/gone.py:3` are mistakes.
        is_path = found[3] or ("/" in name and "://" not in name)
        if not (is_path and _FILE_NAME.fullmatch(name)):
            return None
    if not first:
        raise BadArgument(f"why: lines count from 1, so there is no {clip(query, 200)}")
    if found[3]:
        return why_between(memory, name, first - 1, int(found[3]) - 1)
    return why_here(memory, name, first - 1)


def _about_id(memory: Memory, query: str) -> Result | None:
    """None if the query is no commit's name and no id, and may be an ordinary word or number."""
    is_hash = bool(_HASH.fullmatch(query))
    if not is_hash and not _RELATIVE_COMMIT.fullmatch(query):
        return None
    if changes := memory.store.changes(id=query):
        return _told(memory, [], [review.Part(changes[0])])
    lookup = memory.lookup(GIT_PATIENCE_S)
    if node := memory.store.node(query):
        behind = answers.changes_behind(lookup, [node])
        said = answers.answer_text(lookup, [memory.present(node)])
        return _told(memory, [said], list(map(review.Part, behind))) | {
            "answers": [memory.as_json(node)]
        }
    if commit := find_commit(memory.tree, query):
        return _about_commit(memory, commit)
    if is_hash and (changes := review.printing(lookup, [query.lower()])):
        head = f"{query} is not in this repository, but a session made it."
        return _told(memory, [head], [review.Part(change) for change in reversed(changes)])
    if is_hash and len(query) < 12 and (query.isalpha() or query.isdigit()):
        return None
    missing = f"there is no commit, change or node {clip(query, 80)!r}"
    if is_hash:
        # Hexadecimal text need not be meant as a commit, so it is no mistake.
        return _told(memory, [f"No record: {missing}."], [])
    raise BadArgument(f"why: {missing}")


def _about_commit(memory: Memory, commit: GitCommit) -> Result:
    lookup, span = memory.lookup(), span_of_commit(memory.tree, commit)
    parts, unexplained = review.explain(lookup, span)
    head = f"{commit.hash[:7]} {commit.subject} ({day(commit.at, lookup.newest_at)})"
    if not parts:
        head = f"No record of the work behind {head}."
    elif left := len({each.path for each in unexplained}):
        head += f"\nNo session explains some of the lines in {counted(left, 'file')}."
    paths = [diff.path for diff in span.diffs]
    for node in memory.store.nodes(["decision"], files=paths) if paths else ():
        found = referee.verdict(lookup, node, GIT_PATIENCE_S)
        if found.code == "gone" and found.commit and found.commit.hash == commit.hash:
            head += f"\nIt removed the code of: {one_line(node.label)} [{node.id}]"
    return _told(memory, [head], parts)


def _told(memory: Memory, opening: list[str], parts: Sequence[review.Part]) -> Result:
    lookup = memory.lookup(GIT_PATIENCE_S)
    changes = [memory.change_json(part.change) for part in parts]
    told = [reports.change_text(lookup, part.change, part.lines) for part in parts]
    return {
        "text": "\n\n".join([*opening, *told]),
        "answers": list({n["id"]: n for each in changes for n in each["decisions"]}.values()),
        "origin": None,
        "changes": changes,
    }


def _about_words(memory: Memory, query: str) -> Result:
    with memory.store.snapshot():
        index = memory.lookup().index()
        question = read_question(query, index)
        found = answer(question, memory.store, index)
    asks_git = question.about_the_past or any(node.edits for node in found)
    lookup = memory.lookup(GIT_PATIENCE_S if asks_git else 0)
    nodes = [memory.present(node) for node in found]
    changes = answers.changes_behind(lookup, nodes)
    lines = [answers.answer_text(lookup, nodes)]
    if nodes and (unknown := question.unknown_words):
        words = " or ".join(f'"{clip(word, 40)}"' for word in unknown[:3])
        lines.append(f"Nothing remembered mentions {words}; this is the nearest.")
    if question.about_the_past:
        changes += [each for each in answers.changes_about(lookup, question) if each not in changes]
        lines.append(answers.story_text(lookup, nodes, changes, GIT_PATIENCE_S))
    nothing = f'No record of "{clip(query, 200)}".' + ("" if index.size() else f" {NOTHING_YET}")
    return {
        "text": "\n".join(filter(None, lines)) or nothing,
        "answers": [memory.as_json(node) for node in found],
        "origin": None,
        "changes": [memory.change_json(change) for change in changes],
    }
