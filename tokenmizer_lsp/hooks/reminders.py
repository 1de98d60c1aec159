"""Telling an assistant of a confirmed decision that it is about to undo, or of an error's fix."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from zlib import crc32

from tokenmizer_lsp.assistants.catalog import AFTER_FAILURE, BEFORE_TOOL
from tokenmizer_lsp.base import locations
from tokenmizer_lsp.hooks import activity, hook_cache, tool_use
from tokenmizer_lsp.hooks.protocol import HookCall
from tokenmizer_lsp.store import for_hooks
from tokenmizer_lsp.store.for_hooks import Reminder
from tokenmizer_lsp.workspace import anchors
from tokenmizer_lsp.workspace.identity import Checkout

MAX_TOKENS = 60
_FENCE_TOKENS = 13
_TELLING_LINE_BYTES = 12
"""A shorter line, such as `return result`, may be anywhere in the file."""
_TELLING_MESSAGE_CHARS = 12
_MAX_OUTPUT_CHARS = 100_000
_FILLER = frozenset({"a", "the", "library", "package", "crate", "module", "gem", "dependency"})
# No tokenizer loads in time. Few of these pieces are more than one token.
_PIECE = r"[A-Z]?[a-z]{1,6}|[A-Z]{1,2}|[0-9]{1,2}| (?=[0-9])|[!-~]"


def reminder(call: HookCall, checkout: Checkout) -> str:
    """At most one, which this session has not had. Empty if there is none."""
    folder = locations.repository_folder(checkout.repository_id)
    # A sub-agent has a context of its own.
    listener = f"{call.session} {call.text('agent_id')}"
    for row, words, paths in _candidates(call, checkout, folder):
        knows = call.session in row["sessions"] and not call.text("agent_id")
        if knows or not activity.is_first_time(f"{listener} {row['id']}"):
            continue
        if _is_allowed(checkout, row, paths):
            from tokenmizer_lsp.hooks.fence import note

            return note(_fitted(words))
    return ""


def _candidates(
    call: HookCall, checkout: Checkout, folder: str
) -> Iterator[tuple[Reminder, str, list[str]]]:
    """Each row that the call touches, with what to say and the files that this concerns."""
    # A host that takes no context before a tool hears after it, ahead of its next step.
    has_earlier_hook = any(hook.moment == BEFORE_TOOL for hook in call.host.hooks)
    if call.moment == BEFORE_TOOL or not has_earlier_hook:
        packages = tool_use.installed_by(call.command)
        for rewrite in tool_use.rewrites(call.tool_input, call.folder):
            if path := _relative(rewrite.path, checkout.root):
                packages |= tool_use.added_by(rewrite)
                for row in _undone(rewrite, for_hooks.rows_for(folder, path)):
                    yield row, f"Decided earlier for these lines: {_decision(row)}", [path]
        for row in for_hooks.rows_for(folder, for_hooks.REJECTION) if packages else ():
            if rejected := next((one for one in row["rejected"] if _names(one) & packages), ""):
                yield row, f"Decided earlier against {rejected}: {_decision(row)}", []
    if call.moment != BEFORE_TOOL and call.command and (output := call.tool_output):
        output = " ".join(output[-_MAX_OUTPUT_CHARS:].replace("\\", "/").split())
        for row in for_hooks.rows_for(folder, for_hooks.FIX):
            if _recurs(row, call, output) and (fix := _fix(row, folder)):
                yield row, fix, [*row["files"], *(path for _, path in row["edits"])]


def _relative(path: str, root: str) -> str:
    real, inside = os.path.realpath(path), os.path.join(root, "")
    is_inside = os.path.normcase(real).startswith(os.path.normcase(inside))
    return real[len(inside) :].replace(os.sep, "/") if is_inside else ""


def _undone(rewrite: tool_use.Rewrite, rows: list[Reminder]) -> list[Reminder]:
    """The decisions that lose lines, those that lose the greatest share of theirs first."""
    if not rows:
        return []
    kept = b"".join(anchors.essences(rewrite.new))
    removed = {
        (len(line), crc32(line) & anchors.CHECKSUM_MASK): line
        for line in anchors.essences(rewrite.old)
        if len(line) >= _TELLING_LINE_BYTES
    }

    def share(row: Reminder) -> float:
        stretches = anchors.unpack(row["anchors"])
        own = {(one.length, one.checksum) for lines in stretches for one in lines if one.written}
        return sum(removed[key] not in kept for key in own & removed.keys()) / (len(own) or 1)

    shares = sorted(((share(row), row) for row in rows), key=lambda pair: -pair[0])
    return [row for lost, row in shares if lost]


def _names(alternative: str) -> set[str]:
    """The ways in which a package of this name may be spelled."""
    name = "-".join(word for word in alternative.lower().split() if word not in _FILLER)
    name = name.strip("`'\".")
    return {name, name.removesuffix(".js"), name.replace("_", "-"), name.replace("-", "_")}


def _decision(row: Reminder) -> str:
    label, reason = row["label"].rstrip("."), row["rationale"]
    return f"{_fitted(label, MAX_TOKENS - 22)}; why: {reason}" if reason else label


def _recurs(row: Reminder, call: HookCall, output: str) -> bool:
    """The same words from the same test or file, and not merely a log or a source that has them."""
    message = " ".join(row["message"].replace("\\", "/").split())
    if len(message) < _TELLING_MESSAGE_CHARS or message not in output:
        return False
    place = row["test"].rpartition(" > ")[2] or "".join(row["files"][:1]).rpartition("/")[2]
    programs = {one.split()[0].rpartition("/")[2] for one in row["programs"] if one.strip()}
    ran = call.moment == AFTER_FAILURE or bool(programs & {*re.split(r"[\s/;&|(]", call.command)})
    return ran and place in output


def _fix(row: Reminder, folder: str) -> str:
    """Empty unless we know more than that the failing file was edited, or that several were."""
    about = _long_words(" ".join([row["message"], row["test"].rpartition(":")[2]]))
    for event, path in row["edits"]:
        # One run may have had many errors, and one edit many purposes.
        reason = for_hooks.reason_for(folder, event, *row["failing"])
        if about & _long_words(reason):
            return f"This error was fixed before in {os.path.basename(path)}: {reason}"
    path, *others = {path for _, path in row["edits"]}
    return "" if others or path in row["files"] else f"This error was fixed before in {path}."


def _long_words(text: str) -> set[str]:
    """The longer words, less those that any error has."""
    words = {word.removesuffix("s") for word in re.findall(r"[^\W_]{5,}", text.lower())}
    return words - {"test", "error", "failed", "assert", "assertion", "expected"}


def _is_allowed(checkout: Checkout, row: Reminder, paths: list[str]) -> bool:
    settings = hook_cache.settings_if_any(checkout)
    if settings is None:
        return True
    if any(map(settings.exclusions(), paths)):
        return False
    hidden = set(settings.exclude_assistants).issuperset(row["assistants"])
    return (
        settings.reminders and settings.enabled_in(checkout.root, checkout.main_root) and not hidden
    )


def _fitted(words: str, tokens: int = MAX_TOKENS) -> str:
    words, room = " ".join(words.split()), tokens - _FENCE_TOKENS - 1
    for piece in re.finditer(rf"({_PIECE})|\S", words):
        room -= 1 if piece[1] else len(piece[0].encode("utf-8", "replace"))
        if room < 0:
            cut = words[: piece.start()]
            return (cut.rpartition(" ")[0] if " " in cut[-20:] else cut) + "…"
    return words
