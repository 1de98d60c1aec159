"""Every setting, declared once, and the layers that they are read from.

pydantic takes 0.2 s and 12 MB to load, so it is loaded only to check a value that is no default.
"""

from __future__ import annotations

import re
import stat
import tomllib
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, field, fields
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeVar, get_type_hints

from tokenmizer_lsp.base import locations
from tokenmizer_lsp.base.decoding import decode, with_line_feeds

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")
PathTest = Callable[[str], bool]

PROJECT_FILE = ".tokenmizer.toml"
MAX_FILE_BYTES = 100_000
_MAX_WILDCARDS = 8
_PRIVACY = ("enabled", "disabled_repositories", "exclude_paths", "exclude_assistants")
# tomllib's time and memory grow with the square of a dotted key's length.
_DEEP_KEY = r"""(?:\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+){50}"""


def _setting(default: T, description: str, *, user_only: bool = False, **bounds: float) -> T:
    """A `user_only` setting can reach the network or other folders, so no repository may set it."""
    about = {"description": description, "userOnly": user_only, "bounds": bounds}
    return field(default_factory=lambda: copy(default), metadata=about)


@dataclass(frozen=True)
class Settings:
    enabled: bool = _setting(True, "Whether anything is read or served here.")
    disabled_repositories: list[str] = _setting(
        [], "Folders in and under which the memory is off.", user_only=True
    )
    exclude_paths: list[str] = _setting(
        [], "Files that are never remembered, as .gitignore patterns."
    )
    exclude_assistants: list[str] = _setting(
        [], "Assistants whose transcripts are not read, such as `cursor`."
    )
    transcript_folders: list[str] = _setting(
        [], "More folders to search for transcripts of any known format.", user_only=True
    )
    hover: Literal["change", "file", "line", "off"] = _setting(
        "change",
        "`change` shows the story of the line under the cursor, the confirmed decisions that name "
        "its file, and on the first line all the file's decisions. `file` shows a file's decisions "
        "anywhere in it; `line` shows only what belongs to the line or name under the cursor.",
    )
    diagnostics: bool = _setting(True, "Show open errors as diagnostics.")
    code_lens: bool = _setting(True, "Show a code lens on files with a history.")
    checkpoint_at: float = _setting(
        0.85, "Share of a context window that takes a checkpoint.", gt=0, lt=1
    )
    context_window: int = _setting(0, "The effective context window in tokens; 0 detects it.", ge=0)
    ask_for_decisions: bool = _setting(
        True, "Have the session hook ask for choices as `Decision: X, because Y`."
    )
    reminders: bool = _setting(
        True, "Have tool hooks remind an assistant of confirmed decisions and of earlier fixes."
    )
    originals_hours: float = _setting(
        24, "How long the original of a compacted output is kept.", ge=0
    )
    neural_compression: bool = _setting(
        False,
        "Let `compact` use LLMLingua on long prose. Downloads models on first use.",
        user_only=True,
    )
    model: str = _setting(
        "",
        "The litellm model for the model pass and written answers. Empty is off.",
        user_only=True,
    )
    model_api_base: str = _setting("", "The address of that model's server.", user_only=True)
    model_daily_tokens: int = _setting(
        200_000,
        "The most tokens that the model may use in a day, in one repository.",
        ge=0,
        user_only=True,
    )
    model_timeout_seconds: float = _setting(
        120, "How long to wait for one reply from the model.", gt=0, user_only=True
    )
    semantic_cache: bool = _setting(
        False,
        "Also reuse model replies to paraphrases. Downloads MiniLM on first use.",
        user_only=True,
    )
    unreadable: str = ""
    """Not a setting: why a privacy setting could not be read. The memory is then off."""

    def enabled_in(self, *roots: str) -> bool:
        """For a worktree, give its main checkout's root too: either can turn the memory off."""
        folders = (Path(name).expanduser().resolve() for name in self.disabled_repositories)
        disabled = any(Path(root).is_relative_to(folder) for folder in folders for root in roots)
        return self.enabled and not self.unreadable and not disabled

    def exclusions(self) -> PathTest:
        """Tells whether `excludePaths` covers a path, which is relative to the root."""
        if not self.exclude_paths:
            return lambda path: False
        import pathspec

        return lru_cache(maxsize=4096)(
            pathspec.GitIgnoreSpec.from_lines(self.exclude_paths).match_file
        )


def _public(name: str) -> str:
    return re.sub("_(.)", lambda found: found[1].upper(), name)


_ABOUT = {one.name: one.metadata for one in fields(Settings) if one.metadata}
_FIELDS = {spelling: name for name in _ABOUT for spelling in (name, _public(name))}
_DEFAULTS = vars(Settings())


def schemas() -> dict[str, dict[str, Any]]:
    """Each setting's JSON schema, by its public name."""
    return {
        _public(name): _adapter(name).json_schema()
        | {"default": _DEFAULTS[name], "description": about["description"]}
        | {"userOnly": about["userOnly"]}
        for name, about in _ABOUT.items()
    }


def _adapter(name: str) -> TypeAdapter[Any]:
    from pydantic import Field, TypeAdapter

    kind: Any = get_type_hints(Settings)[name]
    return TypeAdapter(Annotated[kind, Field(**_ABOUT[name]["bounds"])])


def load_settings(
    root: Path, from_editor: Mapping[str, Any] | None = None
) -> tuple[Settings, list[str]]:
    """The user's file, then the repository's, then the editor's, and what was wrong in them.

    A wrong value is left out and the rest apply. Whatever one layer excludes or turns off stays
    so: a repository cannot undo the user's privacy settings, nor an editor the repository's.
    A file or a privacy setting that cannot be read turns the memory off until it is mended.
    """
    problems: list[str] = []
    user_file, project_file = Path(locations.settings_file()), root / PROJECT_FILE
    layers = (
        (user_file, _read(user_file, problems)),
        (project_file, _read(project_file, problems)),
        ("editor settings", from_editor or {}),
    )
    merged: dict[str, Any] = {"unreadable": problems[0]} if problems else {}
    for source, given in layers:
        for key, value in given.items():
            name = _FIELDS.get(key)
            trusted = source is not project_file
            if fault := _fault(name, value, trusted=trusted):
                problems.append(f"{source}: {key}: {fault}")
                meant = name or _nearest(key)
                if meant in _PRIVACY and (trusted or not _ABOUT[meant]["userOnly"]):
                    merged.setdefault("unreadable", problems[-1])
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


def _nearest(key: str) -> str:
    """The setting of which this is a misspelling, if any."""
    from difflib import get_close_matches

    return next((_FIELDS[near] for near in get_close_matches(key[:100], _FIELDS, 1, 0.8)), "")


def _fault(name: str | None, value: object, *, trusted: bool) -> str:
    if name is None:
        return "there is no such setting"
    if _ABOUT[name]["userOnly"] and not trusted:
        return "a repository cannot set this; put it in your own settings"
    if type(value) is type(_DEFAULTS[name]) and value == _DEFAULTS[name]:
        return ""
    from pydantic import ValidationError

    try:
        _adapter(name).validate_python(value, strict=True)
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
