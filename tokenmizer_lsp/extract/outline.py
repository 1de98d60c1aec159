"""What an edit declared: the few added lines worth remembering, and its telling names.

An outline's entry is `KIND NAME`, and for a dependency or a runtime `KIND NAME VERSION`.
"""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice

from tokenmizer_lsp.base.events import Hunk
from tokenmizer_lsp.checks.coverage import is_test_file
from tokenmizer_lsp.extract.manifests import declared_in_manifest, is_manifest
from tokenmizer_lsp.prose.words import terms

MAX_NAMES = 12
MAX_WORDS = 30
_MAX_PER_KIND = {"api": 3, "schema": 4, "endpoint": 6, "variable": 3, "import": 6}
_MAX_OF_OTHER_KINDS = 20
_MAX_LINES = 1500
_MAX_NAMED_CHARS = 6000
_MAX_LINE_CHARS = 300
_MAX_WORD_CHARS = 60

_IDENTIFIER = re.compile(r"\b[A-Za-z][a-z0-9]*+[A-Z_]\w{2,60}")
_WORD_BYTES = bytes(b if chr(b).isalnum() or b > 127 or b == ord("_") else 32 for b in range(256))
_KEYWORDS = frozenset(
    terms(
        """abstract and assert async await bool boolean break case catch char class const continue
        def default defer div elif else end enum err except export extends false final finally float
        fmt fn func function impl implements import int interface len masked mut namespace new nil
        none not null number override package pass private protected pub public raise readonly
        require return self static str string struct super switch throw throws true try type typeof
        undefined use val var void yield"""
    )
)
_LANGUAGES = {
    **dict.fromkeys(("js", "jsx", "ts", "tsx", "mjs", "cjs", "mts"), "script"),
    **dict.fromkeys(("java", "kt", "cs"), "java"),
    **{name: name for name in ("py", "go", "rs", "rb", "sql", "prisma", "proto", "graphql")},
}
_METHOD = r"(?P<method>get|post|put|patch|delete)"
_ROUTE = r"""\(\s*["'`](?P<name>/[^"'`\s]*)["'`]"""
_TABLE = (
    r"""(?i:(?:create|alter) table (?:if not exists )?)["`\[]?(?P<name>[\w.]+)["`\]]? *"""
    r"(?:\(|$|(?i:add|drop|rename)\b)"
)
_VARIABLE = r"(?P<name>[A-Z][A-Z0-9]*_[A-Z0-9_]+)"

_CUES = {
    "endpoint": ('"/', "'/", "`/", "handle"),
    "schema": ("table ", "table("),
    "variable": ("env",),
    "import": ("from ",),
}
"""Text without one of these is not worth searching with a rule that is not anchored."""

# The first rule to match a line wins. A rule that starts with `^` declares at the top level.
_RULES: dict[str, tuple[tuple[str, str], ...]] = {
    "py": (
        ("endpoint", rf"@\w+\.(?:{_METHOD}|route){_ROUTE}"),
        ("schema", r"^class (?P<name>[A-Z]\w+)\((?:\w+\.)?(?:Base|Model|BaseModel|SQLModel)[,)]"),
        ("schema", _TABLE),
        ("api", r"^(?:class|(?:async )?def) (?!main\b)(?P<name>[A-Za-z]\w+)"),
        ("variable", rf"""(?:environ(?:\.get)?|getenv)[(\[]["']{_VARIABLE}"""),
        ("import", r"^(?:from|import) (?P<name>[a-z]\w+)"),
    ),
    "script": (
        ("endpoint", rf"\b(?:app|\w*[rR]outer|server|fastify|routes)\.{_METHOD}{_ROUTE},"),
        ("schema", r"""\b(?:pg|sqlite|mysql)Table\(["'](?P<name>\w+)"""),
        ("schema", r"^export const (?P<name>\w+) = (?:z\.object|new (?:mongoose\.)?Schema)\("),
        ("schema", _TABLE),
        ("api", r"^export (?:default )?(?:abstract |async )?(?:class|function) (?P<name>\w+)"),
        ("variable", rf"\benv\.{_VARIABLE}"),
        ("import", r"""\bfrom ["'](?P<name>(?:@[\w.-]+/)?\w[\w.-]*)["'/]"""),
    ),
    "go": (
        ("endpoint", r'\.Handle(?:Func)?\("(?:(?P<method>[A-Z]+) )?(?P<name>/[^"]*)"'),
        ("endpoint", rf"\.(?=[A-Z])(?i:{_METHOD}){_ROUTE},"),
        ("schema", _TABLE),
        ("api", r"^(?:func|type) (?P<name>[A-Z]\w+)"),
        ("variable", rf'os\.(?:Getenv|LookupEnv)\("{_VARIABLE}'),
        ("import", r'^(?:import |\t)(?:\w+ )?"(?P<name>\w+\.\w+/[^"]+)"$'),
    ),
    "rs": (
        ("endpoint", rf"#\[{_METHOD}{_ROUTE}"),
        ("endpoint", rf"\.route{_ROUTE}, {_METHOD}"),
        ("schema", _TABLE),
        ("api", r"^pub (?:async )?(?:fn|struct|enum|trait) (?P<name>\w+)"),
        ("variable", rf'env::var(?:_os)?\("{_VARIABLE}'),
        ("import", r"^use (?!(?:std|crate|super|self)\b)(?P<name>\w+)"),
    ),
    "java": (
        ("endpoint", rf"@(?i:{_METHOD})Mapping{_ROUTE}"),
        ("schema", r'@Table\(name ?= ?"(?P<name>\w+)'),
        ("api", r"^public (?:\w+ )?(?:class|interface|enum|record) (?P<name>\w+)"),
        ("variable", rf'getenv\("{_VARIABLE}'),
    ),
    "rb": (
        ("endpoint", rf"""^ *{_METHOD} ["'](?P<name>/[^"']*)"""),
        ("schema", r"""create_table[ (][:"'](?P<name>\w+)"""),
        ("api", r"^(?:class|module) (?P<name>[A-Z][\w:]+)"),
        ("variable", rf"""ENV(?:\.fetch)?[(\[]["']{_VARIABLE}"""),
    ),
    "sql": (("schema", _TABLE),),
    "prisma": (("schema", r"^model (?P<name>\w+)"),),
    "proto": (("schema", r"^message (?P<name>\w+)"), ("api", r"^ *rpc (?P<name>\w+)")),
    "graphql": (("schema", r"^(?:type|input) (?P<name>\w+)"),),
}


def outline(path: str, hunks: Sequence[Hunk]) -> tuple[tuple[str, ...], ...]:
    """An edit's `outline`, `names` and `words`."""
    added: list[str] = []
    removed: list[str] = []
    for hunk in hunks:
        old, new = hunk.old.splitlines()[:_MAX_LINES], hunk.new.splitlines()[:_MAX_LINES]
        before, after = set(old), set(new)
        added += [line[:_MAX_LINE_CHARS] for line in new if line not in before]
        removed += [line[:_MAX_LINE_CHARS] for line in old if line not in after]
        if len(added) + len(removed) > 2 * _MAX_LINES:
            break
    if is_manifest(path):
        entries = declared_in_manifest(path, hunks)
    else:
        entries = list(dict.fromkeys(_declared(path, added)))
        # A changed signature declares nothing new.
        known = set(_declared(path, removed)) if entries else set()
        entries = [entry for entry in entries if entry not in known]
    seen = Counter[str]()
    kept = []
    for entry in entries:
        seen[kind := entry.partition(" ")[0]] += 1
        if seen[kind] <= _MAX_PER_KIND.get(kind, _MAX_OF_OTHER_KINDS):
            kept.append(entry)
    declared = [entry.partition(" ")[2] for entry in entries if entry.startswith(("api", "schema"))]
    text = "\n".join(added)[:_MAX_NAMED_CHARS]
    words = Counter(text.encode("utf-8", "replace").translate(_WORD_BYTES).split()).most_common()
    telling = islice(filter(None, (_identifier(word) for word, _ in words)), MAX_NAMES)
    names = dict.fromkeys([*declared[: MAX_NAMES // 2], *telling])
    return tuple(kept), tuple(names)[:MAX_NAMES], _frequent_terms(words[: 2 * MAX_WORDS])


def _frequent_terms(words: Sequence[tuple[bytes, int]]) -> tuple[str, ...]:
    counts: dict[str, int] = {}
    for word, count in words:
        for term in _telling_terms(word):
            counts[term] = counts.get(term, 0) + count
    return tuple(sorted(counts, key=counts.__getitem__, reverse=True)[:MAX_WORDS])


@lru_cache(maxsize=20_000)
def _identifier(word: bytes) -> str:
    found = _IDENTIFIER.search(word.decode())
    return found[0] if found else ""


@lru_cache(maxsize=20_000)
def _telling_terms(word: bytes) -> tuple[str, ...]:
    return tuple(
        term
        for term in terms(word.decode()[:_MAX_WORD_CHARS])
        if len(term) > 1 and term not in _KEYWORDS and not term[0].isdigit()
    )


@cache
def _compiled(language: str) -> list[tuple[str, re.Pattern[str]]]:
    return [(kind, re.compile(source, re.MULTILINE)) for kind, source in _RULES[language]]


def _declared(path: str, lines: Sequence[str]) -> Iterator[str]:
    language = _LANGUAGES.get(posixpath.splitext(path)[1][1:])
    if not language or is_test_file(path):
        return
    text = "\n".join(line for line in lines if not line.lstrip().startswith(("//", "# ", "* ")))
    taken: set[int] = set()
    lowered = text.lower()
    for kind, rule in _compiled(language):
        if rule.pattern[0] != "^" and not any(cue in lowered for cue in _CUES[kind]):
            continue
        for match in rule.finditer(text):
            if match.start() not in taken:
                taken.add(match.start())
                method = (match.groupdict().get("method") or "").upper()
                yield " ".join(filter(None, (kind, method, match["name"])))
