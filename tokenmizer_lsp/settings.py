"""Every setting, declared once, and the layers that they are read from."""

from __future__ import annotations

import re
import stat
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from tokenmizer_lsp import locations
from tokenmizer_lsp.text.decoding import decode, with_line_feeds

PROJECT_FILE = ".tokenmizer.toml"
MAX_FILE_BYTES = 100_000
_MAX_WILDCARDS = 8
# tomllib's time and memory grow with the square of a dotted key's length.
_DEEP_KEY = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){50}"""
_USER_ONLY: dict[str, Any] = {"userOnly": True}


class Settings(BaseModel):
    """A `userOnly` setting can reach the network or other folders, so no repository may set it."""

    model_config = ConfigDict(
        alias_generator=to_camel, populate_by_name=True, extra="forbid", frozen=True, strict=True
    )

    enabled: bool = Field(default=True, description="Whether anything is read or served here.")
    disabled_repositories: list[str] = Field(
        default=[],
        description="Folders in and under which the memory is off.",
        json_schema_extra=_USER_ONLY,
    )
    exclude_paths: list[str] = Field(
        default=[], description="Files that are never remembered, as .gitignore patterns."
    )
    exclude_assistants: list[str] = Field(
        default=[], description="Assistants whose transcripts are not read, such as `cursor`."
    )
    transcript_folders: list[str] = Field(
        default=[],
        description="More folders to search for transcripts of any known format.",
        json_schema_extra=_USER_ONLY,
    )
    hover: Literal["file", "line", "off"] = Field(
        default="file",
        description="`file` shows a file's decisions anywhere in it; `line` shows only what "
        "belongs to the line or name under the cursor.",
    )
    diagnostics: bool = Field(default=True, description="Show open errors as diagnostics.")
    code_lens: bool = Field(default=True, description="Show a code lens on files with a history.")
    checkpoint_at: float = Field(
        default=0.85, gt=0, lt=1, description="Share of a context window that takes a checkpoint."
    )
    context_window: int = Field(
        default=0, ge=0, description="The effective context window in tokens; 0 detects it."
    )
    ask_for_decisions: bool = Field(
        default=True,
        description="Have the session hook ask for choices as `Decision: X, because Y`.",
    )
    originals_hours: float = Field(
        default=24, ge=0, description="How long the original of a compacted output is kept."
    )
    neural_compression: bool = Field(
        default=False,
        description="Let `compact` use LLMLingua on long prose. Downloads models on first use.",
        json_schema_extra=_USER_ONLY,
    )
    model: str = Field(
        default="",
        description="The litellm model for the model pass and written answers. Empty is off.",
        json_schema_extra=_USER_ONLY,
    )
    model_api_base: str = Field(
        default="", description="The address of that model's server.", json_schema_extra=_USER_ONLY
    )
    model_daily_tokens: int = Field(
        default=200_000,
        ge=0,
        description="The most tokens that the model may use in a day, in one repository.",
        json_schema_extra=_USER_ONLY,
    )
    model_timeout_seconds: float = Field(
        default=120,
        gt=0,
        description="How long to wait for one reply from the model.",
        json_schema_extra=_USER_ONLY,
    )
    semantic_cache: bool = Field(
        default=False,
        description="Also reuse model replies to paraphrases. Downloads MiniLM on first use.",
        json_schema_extra=_USER_ONLY,
    )

    def enabled_in(self, root: Path) -> bool:
        folders = (Path(name).expanduser().resolve() for name in self.disabled_repositories)
        return self.enabled and not any(root.is_relative_to(folder) for folder in folders)


_FIELDS = {
    spelling: name
    for name, field in Settings.model_fields.items()
    for spelling in (name, field.alias)
}


def is_user_only(name: str) -> bool:
    return Settings.model_fields[name].json_schema_extra == _USER_ONLY


def load_settings(
    root: Path, from_editor: Mapping[str, Any] | None = None
) -> tuple[Settings, list[str]]:
    """The user's file, then the repository's, then the editor's, and what was wrong in them.

    A wrong value is left out and the rest apply. Whatever one layer excludes or turns off stays
    so: a repository cannot undo the user's privacy settings, nor an editor the repository's.
    """
    problems: list[str] = []
    user_file, project_file = Path(locations.settings_file()), root / PROJECT_FILE
    merged: dict[str, Any] = {}
    for source, given in (
        (user_file, _read(user_file, problems)),
        (project_file, _read(project_file, problems)),
        ("editor settings", from_editor or {}),
    ):
        for key, value in given.items():
            name = _FIELDS.get(key)
            if fault := _fault(name, value, trusted=source is not project_file):
                problems.append(f"{source}: {key}: {fault}")
            elif name == "exclude_paths":
                # One mistyped pattern must not expose what the others exclude.
                wrong = [pattern for pattern in value if not _is_pattern(pattern)]
                problems += [f"{source}: {key}: {one!r} is not a usable pattern" for one in wrong]
                merged[name] = [*merged.get(name, []), *(one for one in value if one not in wrong)]
            elif name and isinstance(value, list):
                merged[name] = [*merged.get(name, []), *value]
            elif name and not (name == "enabled" and merged.get(name) is False):
                merged[name] = value
    return Settings(**merged), problems


def _fault(name: str | None, value: object, *, trusted: bool) -> str:
    if name is None:
        return "there is no such setting"
    if is_user_only(name) and not trusted:
        return "a repository cannot set this; put it in your own settings"
    try:
        Settings.model_validate({name: value})
    except ValidationError as error:
        return error.errors()[0]["msg"]
    return ""


def _is_pattern(text: str) -> bool:
    import pathspec

    try:
        pathspec.GitIgnoreSpec.from_lines([text])
    except (ValueError, re.error):
        return False
    # Each wildcard multiplies the time that a match can take.
    return len(re.findall(r"\*+", text)) <= _MAX_WILDCARDS


def _read(path: Path, problems: list[str]) -> dict[str, Any]:
    try:
        return tomllib.loads(_text(path))
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except RecursionError:
        problems.append(f"{path}: nested too deeply")
    except (OSError, ValueError) as error:
        problems.append(f"{path}: {getattr(error, 'strerror', None) or error}")
    return {}


def _text(path: Path) -> str:
    # A repository can link its file to a device or a pipe that never ends.
    if not stat.S_ISREG(path.stat().st_mode):
        raise ValueError("not a regular file")
    with path.open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"larger than {MAX_FILE_BYTES:,} bytes")
    text = with_line_feeds(decode(data))
    if re.search(_DEEP_KEY, text):
        raise RecursionError
    return text
