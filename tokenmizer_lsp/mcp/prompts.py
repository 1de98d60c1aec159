"""The prompt that a host offers as a slash command."""

from __future__ import annotations

from mcp import MCPError, types

from tokenmizer_lsp.assistants.parsing.reading_turns import OPENING

_STRETCHES, _MAX_STRETCHES = 5, 100

READ = types.Prompt(
    name="read",
    description="Read unread sessions into the memory, at up to 10,000 tokens a stretch",
    arguments=[
        types.PromptArgument(name="stretches", description=f"how many; default: {_STRETCHES}")
    ],
)


def prompt_for(asked: types.GetPromptRequestParams) -> types.GetPromptResult:
    if asked.name != READ.name:
        raise MCPError(types.INVALID_PARAMS, f"there is no prompt {asked.name!r}")
    count = (asked.arguments or {}).get("stretches", "").strip()
    # OpenCode asks with its own placeholder, and fills that in later.
    if count != "$1" and count not in ("", *map(str, range(1, _MAX_STRETCHES + 1))):
        wanted = f"a whole number from 1 to {_MAX_STRETCHES}"
        raise MCPError(types.INVALID_PARAMS, f"read: stretches must be {wanted}")
    limit = f"$1 ({_STRETCHES} if that is blank)" if count == "$1" else count or _STRETCHES
    text = (
        f"{OPENING} The most stretches to read: {limit}. For each, call the tool unread, read "
        "what it returns as its instructions say, and give your answer to the tool annotate. If "
        "annotate refuses an answer, mend it and call again. Stop early when nothing is left. Use "
        "no other tool, change no file, and do not repeat what you read. End by telling me how "
        "many stretches you read, how many are left, and about how many tokens those would take, "
        "as annotate last said."
    )
    message = types.PromptMessage(role="user", content=types.TextContent(text=text))
    return types.GetPromptResult(description=READ.description, messages=[message])
