"""The commits that a command line made, with their messages and the hashes that git printed."""

from __future__ import annotations

import re
from collections.abc import Sequence

from tokenmizer_lsp.base.events import Command, Commit, Event
from tokenmizer_lsp.checks import Locate, within
from tokenmizer_lsp.checks.shell import ShellCommand, commands

MAX_MESSAGE_CHARS = 20_000
_MAX_COMMITS = 50
_RECEIPT = re.compile(r"^\[(\S+) (?:[^\]\n]{1,40} )?([0-9a-f]{7,64})\] (.*?)\r?$", re.MULTILINE)
_LOG_ROW = re.compile(r"^(?:\* )?([0-9a-f]{7,64}) (?:\([^)\n]*\) (?=.))?(.+?)\r?$", re.MULTILINE)
_BARE_HASH = re.compile(r"^([0-9a-f]{7,64})\r?$", re.MULTILINE)
_MESSAGE_OPTION = re.compile(r"-[aqnsv]*([mF])(.*)|--(message|file)(?:=(.*))?", re.DOTALL)
_REFUSED = re.compile(
    r"^(?:nothing (?:added )?to commit(?!, working)|no changes added|Aborting commit|fatal: "
    r"|husky - .*(?:failed|exited)|error: (?:gpg|pathspec))",
    re.MULTILINE,
)


def commits_of(event: Event) -> tuple[Commit, ...]:
    """The commits of a journalled event. Format 1 kept only the command and git's receipt."""
    body = event.body
    if not isinstance(body, Command) or "commit" not in body.command or event.cwd == "..":
        return ()
    return body.commits or commits_made(body, commands(body.command), lambda path: path)


def commits_made(body: Command, line: Sequence[ShellCommand], place: Locate) -> tuple[Commit, ...]:
    if "commit" not in body.command:
        return ()
    calls = [
        at
        for at, command in enumerate(line)
        if command.git_subcommand == "commit" and "--dry-run" not in command.argv
    ][:_MAX_COMMITS]
    receipts = _RECEIPT.findall(body.output)[:_MAX_COMMITS] if calls else []
    made = []
    for at in calls:
        command = line[at]
        message = _message(command, line[:at])
        # Git prints the first paragraph as one line.
        subject = " ".join(message.partition("\n\n")[0].split())
        matching = [each for each in receipts if " ".join(each[2].split()) == subject]
        branch, name = "", ""
        if matching or (receipts and (len(calls) == 1 or not subject or "$" in subject)):
            receipts.remove(receipt := (matching or receipts)[0])
            branch, name, printed = receipt
            message = message if matching else "\n\n".join([printed, *message.split("\n\n")[1:]])
        elif not (name := _logged_hash(body.output, subject)):
            if not _worked(body, line[at:]):
                continue
            name = _shown_head(body.output, line[at:]) if len(calls) == 1 else ""
        if within(command.cwd, place)(_git_folder(command)) is not None:
            branch = "" if branch == "detached" else branch
            made.append(
                Commit(message[:MAX_MESSAGE_CHARS], name, branch, "--amend" in command.argv)
            )
    return tuple(made)


def _message(command: ShellCommand, earlier: Sequence[ShellCommand]) -> str:
    paragraphs = []
    words = iter(command.argv[command.argv.index("commit") + 1 :])
    for word in words:
        if option := _MESSAGE_OPTION.fullmatch(word):
            value = option[2] or option[4] or next(words, "")
            if (option[1] or option[3]) in ("F", "file"):
                written = (each.stdin for each in reversed(earlier) if value in each.writes)
                piped = earlier[-1].stdin if earlier and earlier[-1].piped else ""
                value = (command.stdin or piped) if value == "-" else next(written, "")
            elif value.startswith("$("):
                value = "".join(inner.stdin for inner in commands(value[2:]))
            paragraphs.append(value.replace("\r\n", "\n").strip())
    return "\n\n".join(paragraphs)


def _worked(body: Command, rest: Sequence[ShellCommand]) -> bool:
    """For a commit that printed no receipt, as with `-q` or behind `tail`."""
    if body.exit_code != 0:
        return False
    shows_in_exit_code = all(command.joiner in ("&&", "") for command in rest)
    if shows_in_exit_code or re.search(r"^ \d+ files? changed", body.output, re.MULTILINE):
        return True
    is_quiet = any(re.fullmatch(r"-[ansv]*q[ansvmF]*|--quiet", word) for word in rest[0].argv)
    return is_quiet and not _REFUSED.search(body.output)


def _logged_hash(output: str, subject: str) -> str:
    rows = _LOG_ROW.findall(output[-20_000:]) if subject else []
    return next((name for name, said in rows if said == subject), "")


def _shown_head(output: str, rest: Sequence[ShellCommand]) -> str:
    asked = any(each.git_subcommand == "rev-parse" and each.argv[-1] == "HEAD" for each in rest)
    names = set(_BARE_HASH.findall(output)) if asked else set()
    return names.pop() if len(names) == 1 else ""


def _git_folder(command: ShellCommand) -> str:
    own = command.argv[: command.argv.index("commit")]
    return own[own.index("-C") + 1] if "-C" in own[:-1] else "."
