"""Every command's name and parameters. The CLI starts from this, so it imports nothing heavy."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from tokenmizer_lsp.base.errors import BadArgument

Result = dict[str, Any]
"""JSON. Every result but a JSON export has `text`, the same answer for a person to read."""

MAX_TEXT_CHARS = 10_000
MAX_OUTPUT_CHARS = 16_000_000


class Parameter(NamedTuple):
    name: str
    kind: type
    """str, int, bool, or list (of strings)."""
    help: str
    positional: bool = False
    required: bool = False
    choices: tuple[str, ...] = ()
    minimum: int = 0
    max_chars: int = MAX_TEXT_CHARS
    is_json: bool = False
    """A string that holds a JSON object, which may be given as the object itself."""


class Spec(NamedTuple):
    module: str
    """The module of `handlers` that has a function with the command's name."""
    help: str
    parameters: tuple[Parameter, ...] = ()
    reads_memory: bool = True
    """With no server running, unread transcripts are imported first."""


_LEVEL = Parameter("level", str, "100, 300 or 600 tokens", choices=("critical", "standard", "full"))
_SESSION = Parameter("session", str, "a session's id, or the start of it")
_URI = Parameter("uri", str, "a file, as a URI or a path")
_LINE = Parameter("line", int, "a line of that file, from 0 (from 1 in the shell)")
_LIMIT = Parameter("limit", int, "the most results to give", minimum=1)
_SINCE = Parameter("since", str, "the first day: 2026-05-13, monday, yesterday, 3 days ago")
_UNTIL = Parameter("until", str, "the last day, in the same forms")
_ID = Parameter("id", str, "a node's id", positional=True, required=True)
_IDS = Parameter("ids", list, "the nodes' ids", positional=True, required=True)
_UNDO = Parameter("undo", bool, "take it back")

COMMANDS: dict[str, Spec] = {
    "resume": Spec(
        "recall",
        "what a new session needs in order to carry on",
        (
            _LEVEL,
            Parameter("budget", int, "the most tokens to use, instead of a level", minimum=1),
            _SESSION,
            Parameter("focus", str, "a file or topic to favour"),
        ),
    ),
    "why": Spec(
        "why",
        "look up a decision, or the story of a file, its lines or a commit",
        (
            Parameter("query", str, "words, a commit, an id or PATH[:N[-M]]", positional=True),
            _URI,
            _LINE,
            Parameter("write", bool, "have the configured model write a short answer"),
        ),
    ),
    "search": Spec(
        "recall",
        "find nodes; with no query, list the newest",
        (
            Parameter("query", str, "words to look for", positional=True),
            Parameter("types", list, "node types to include"),
            Parameter("statuses", list, "statuses to include"),
            _SINCE,
            _UNTIL,
            _LIMIT,
        ),
    ),
    "decisions": Spec(
        "browse",
        "list the decisions, filtered and in groups",
        (
            Parameter("query", str, "words that each must hold", positional=True),
            Parameter(
                "only",
                str,
                "default: all current",
                choices=("confirmed", "inferred", "gone", "past"),
            ),
            Parameter("group", str, "what to group by", choices=("area", "file", "change")),
            Parameter("within", str, "the key of the one group to list"),
            Parameter("offset", int, "how many to pass over"),
            _LIMIT._replace(minimum=0),
        ),
    ),
    "tasks": Spec("browse", "the open tasks of this branch's recent sessions"),
    "revision": Spec(
        "browse",
        "a file as a commit had it, for an editor's diff",
        (
            _URI._replace(positional=True, required=True),
            Parameter("commit", str, "a hash, or any name that git knows", required=True),
        ),
        reads_memory=False,
    ),
    "file": Spec(
        "code",
        "a file's decisions, errors and edits",
        (_URI._replace(positional=True, required=True),),
    ),
    "files": Spec("code", "the files that have decisions or open errors"),
    "errors": Spec("code", "the open errors, at their present places"),
    "blame": Spec(
        "code",
        "the change that wrote each part of a file",
        (_URI._replace(positional=True, required=True),),
    ),
    "review": Spec(
        "changes",
        "the intent behind a diff, as Markdown for a pull request",
        (
            Parameter(
                "range",
                str,
                "such as main..HEAD; default: this branch, committed or not",
                positional=True,
            ),
        ),
    ),
    "log": Spec(
        "changes",
        "the changes by day, newest first",
        (_URI._replace(help="only this file or folder", positional=True), _SINCE, _UNTIL, _LIMIT),
    ),
    "turn": Spec(
        "changes",
        "the turn of the conversation behind a node, a change or an event",
        (_ID._replace(help="the id of a node, a change or an event"),),
    ),
    "session": Spec(
        "changes",
        "a whole conversation, and the command that reopens it",
        (_ID._replace(help="a session's id or its start, or any id that `turn` takes"),),
    ),
    "sessions": Spec("recall", "the sessions that are remembered", (_LIMIT,)),
    "summary": Spec("recall", "counts of decisions, open tasks and open errors, for a status line"),
    "ingest": Spec(
        "sources",
        "import transcripts; with no paths, all that is unread",
        (
            Parameter("paths", list, "transcripts, or folders of them", positional=True),
            Parameter("rebuild", bool, "derive the graph again from the journal"),
        ),
        reads_memory=False,
    ),
    "adopt": Spec(
        "sources",
        "take a former folder's sessions and memory; with none, list the candidates",
        (
            Parameter("folder", str, "where this repository once was", positional=True),
            Parameter("dryRun", bool, "say what would happen, and take nothing"),
        ),
    ),
    "export": Spec(
        "export",
        "the whole graph",
        (
            Parameter(
                "format", str, "default: json", choices=("json", "markdown", "mermaid", "html")
            ),
        ),
    ),
    "remember": Spec(
        "corrections",
        "record a decision",
        (
            Parameter("text", str, "the decision", positional=True, required=True),
            Parameter("because", str, "its reason"),
            _URI,
            _LINE,
            Parameter("replaces", str, "the id of the decision that it replaces"),
            Parameter("by", str, "who is speaking; default: user", choices=("user", "assistant")),
        ),
    ),
    "forget": Spec(
        "forget",
        "erase one thing, a piece of text, a session or everything, for good",
        (
            _ID._replace(help="any id that was shown", required=False),
            Parameter("text", str, "words to erase wherever they are, such as a secret"),
            _SESSION,
            Parameter("all", bool, "everything about this repository"),
            Parameter("dryRun", bool, "say what would go, and erase nothing"),
        ),
    ),
    "pin": Spec(
        "corrections", "keep a node in resume blocks", (_ID, Parameter("off", bool, "unpin it"))
    ),
    "resolve": Spec(
        "corrections", "close an error or a task, or settle a contested decision", (_ID,)
    ),
    "confirm": Spec("corrections", "vouch for decisions, and make them current", (_IDS, _UNDO)),
    "retire": Spec("corrections", "move decisions or other nodes into history", (_IDS, _UNDO)),
    "passed": Spec(
        "terminal",
        "close the errors that a check, just passed in a terminal, covers",
        (
            Parameter("command", str, "the command line", positional=True, required=True),
            Parameter("cwd", str, "the folder that it ran in"),
        ),
    ),
    "checkpoint": Spec(
        "checkpoints",
        "save the resume blocks and what changed since last time",
        (
            _SESSION,
            Parameter(
                "reason", str, "default: request", choices=("request", "compaction", "context")
            ),
        ),
    ),
    "checkpoints": Spec(
        "checkpoints",
        "list checkpoints, or show what changed in one",
        (_ID._replace(help="a checkpoint's id", required=False), _SESSION),
    ),
    "compact": Spec(
        "compaction",
        "shorten a command's output, or long text",
        (
            Parameter("command", str, "the command that printed it", max_chars=1_000_000),
            Parameter("output", str, "the text", max_chars=MAX_OUTPUT_CHARS),
            Parameter("exitCode", int, "the command's exit status", minimum=-(2**31)),
            Parameter("uri", str, "a file to compact, or whose name tells the text's kind"),
            Parameter("budget", int, "the most tokens for a file's digest", minimum=1),
            Parameter("query", str, "what the reader is looking for"),
            Parameter("stripComments", bool, "remove comments from code"),
        ),
        reads_memory=False,
    ),
    "original": Spec(
        "compaction",
        "the whole of an output that was compacted",
        (_ID._replace(help="the id given in the compacted output"),),
        reads_memory=False,
    ),
    "unread": Spec(
        "reading",
        "reserve the next stretch of history for a model to read",
        (
            _SINCE,
            _SESSION,
            Parameter("maxBytes", int, "the largest text to give; default: 32000", minimum=8_000),
        ),
    ),
    "annotate": Spec(
        "reading",
        "store what a model found in a stretch",
        (
            _ID._replace(help="the stretch's id"),
            Parameter("answer", str, "its decisions and changes", max_chars=200_000, is_json=True),
            Parameter("release", bool, "give the stretch back unread"),
        ),
        reads_memory=False,
    ),
    "share": Spec(
        "share",
        "write decisions into the repository as Markdown records",
        (
            Parameter("ids", list, "the decisions' ids", positional=True),
            Parameter("pinned", bool, "all pinned decisions"),
            Parameter("folder", str, "which of the usual folders, such as docs/adr"),
        ),
    ),
    "backup": Spec(
        "sources",
        "save the journal and the corrections to a file",
        (Parameter("path", str, "the file to write", positional=True, required=True),),
    ),
    "restore": Spec(
        "sources",
        "merge a backup into this repository's memory",
        (Parameter("path", str, "the backup", positional=True, required=True),),
        reads_memory=False,
    ),
    "status": Spec("status", "the sources found, counts, problems, and where the data is"),
}

_KINDS = {str: "a string", int: "a whole number", bool: "true or false", list: "a list of strings"}


def checked(name: str, argument: object) -> dict[str, Any]:
    """A command's argument as its handler's keywords, in snake case and without nulls."""
    if name not in COMMANDS:
        raise BadArgument(f"there is no command {name!r}")
    # Lua cannot tell an empty object from an empty list.
    given = {} if argument is None or argument == [] else argument
    if not isinstance(given, dict):
        raise BadArgument(f"{name}: the argument must be one JSON object")
    values = checked_values(name, COMMANDS[name].parameters, given)
    return {"".join(f"_{c.lower()}" if c.isupper() else c for c in k): v for k, v in values.items()}


def checked_values(
    name: str, declared: tuple[Parameter, ...], given: Mapping[str, Any]
) -> dict[str, Any]:
    """The values of a command's or an MCP tool's parameters, without nulls."""
    parameters = {parameter.name: parameter for parameter in declared}
    for key in given.keys() - parameters.keys():
        known = ", ".join(parameters) or "none"
        raise BadArgument(f"{name}: unknown argument {key!r} (known: {known})")
    keywords = {}
    for key, parameter in parameters.items():
        value = given.get(key)
        if parameter.is_json and isinstance(value, dict | list):
            value = json.dumps(value, ensure_ascii=False)
        if fault := _fault(parameter, value):
            raise BadArgument(f"{name}: {key} {fault}")
        if isinstance(value, str):
            value = value.encode("utf-8", "replace").decode()
        if value is not None:
            keywords[key] = value
    return keywords


def _fault(parameter: Parameter, value: Any) -> str:
    is_blank = value == [] or (isinstance(value, str) and not value.strip())
    if value is None or (parameter.required and is_blank):
        return "is required" if parameter.required else ""
    items = value if isinstance(value, list) else ()
    if type(value) is not parameter.kind or not all(isinstance(item, str) for item in items):
        return f"must be {_KINDS[parameter.kind]}"
    if parameter.choices and value not in parameter.choices:
        return f"must be one of {', '.join(parameter.choices)}"
    if type(value) is int and not parameter.minimum <= value < 2**32:
        return f"must be from {parameter.minimum} to {2**32 - 1}"
    if isinstance(value, str) and len(value) > parameter.max_chars:
        return f"is longer than the limit of {parameter.max_chars:,} characters"
    return ""
