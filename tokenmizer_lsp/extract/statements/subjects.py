"""What a plain fact is about, in a form that does not depend on how it was worded."""

from __future__ import annotations

import re
from typing import NamedTuple

from tokenmizer_lsp.extract.statements.likeness import stems
from tokenmizer_lsp.prose.words import stem, terms

# In order of precedence: a "time limit of 3 retries" is about retries.
_ATTRIBUTES = {
    "port": "port listen",
    "version": "version upgrade downgrade",
    "region": "region",
    "command": "command",
    "owner": "owner maintainer",
    "timeout": "timeout",
    "retries": "retry",
    "retention": "retention retain kept",
    "lifetime": "lifetime ttl expire expiry expiration valid lifespan",
    "interval": "interval every frequency",
    "minimum": "minimum min",
    "limit": "limit cap capped max maximum ceiling quota allow accept",
    "threshold": "threshold",
    "size": "size",
    "address": "url uri address host hostname",
}
_ATTRIBUTE_OF = {stem(word): name for name, words in _ATTRIBUTES.items() for word in words.split()}
# Attributes that may be one thing: "the upload size" is often its limit.
_BOUNDS = ({"threshold", "minimum"}, {"threshold", "limit"}, {"size", "limit"})
_PHRASES = (
    (re.compile(r"(?i)\btim(?:es?|ed|ing)[ -]out\b"), "timeout"),
    (re.compile(r"(?i)\b(?:at most|no more than|(?<=\bbe )up to)\b"), "max"),
    (re.compile(r"(?i)\bkeeps?\b(?=.* for\s*$)"), "retain"),
    (re.compile(r"(?i)\bat least\b"), "min"),
)
CHANGING = stems(
    """set change move switch bump raise lower increase decrease reduce update upgrade downgrade
    migrate cut drop extend shorten double halve revert restore put pin make made configure rename
    relocate go went gone roll adjust tighten relax become became point push postpone"""
)
_STATING = stems(
    """run serve live sit use stay remain keep host deploy expose bind bound start require need
    target locate hold last give get got reach work available store"""
)
_PADDING = stems(
    """actually currently still back instead today yesterday recently already anymore longer new
    current note remember fyi ok okay correction sorry wait yes btw way record going forward week
    right exactly only please number value setting one down over per each thing reminder decided
    noted understood heads update done meant mean know failed reference again finally ahead
    morning"""
)
# "The billing service" and "billing" are one thing, and "our app" is the project itself.
_GENERIC = stems(
    """server service site app application project repo repository codebase system suite default
    aws gcp"""
)
_ALIASES = {
    "db": "databas", "postgresql": "postgr", "pg": "postgr", "nodejs": "nod", "golang": "go",
    "prod": "production", "development": "dev", "k8s": "kubernet", "js": "", "fil": "",
    "authentication": "auth", "deployment": "deploy", "linter": "lint",
}  # fmt: skip
# A word that makes a sibling of a thing, and not a fuller name for it.
_QUALIFIERS = stems(
    """admin staging production dev local test internal external public private legacy old backup
    replica read write debug metrics health mock preview sandbox secondary fallback connect idle
    free paid premium anonymous guest refresh mobile integration e2e unit docs ci proxy"""
)
_WORD = re.compile(r"[^\W_][\w+#./-]*(?<![./-])")
MAX_NAME_WORDS = 4


class Subject(NamedTuple):
    attribute: str
    """One of a few common ones, such as `port`, or empty."""
    owner: frozenset[str]
    """The terms that say whose it is."""
    shown: str = ""

    @property
    def key(self) -> str:
        return f"{' '.join(sorted(self.owner))}/{self.attribute}"

    @classmethod
    def of_key(cls, key: str) -> Subject:
        owner, _, attribute = key.rpartition("/")
        return cls(attribute, frozenset(owner.split()))

    def within(self, other: Subject) -> bool:
        """It says nothing that the other does not."""
        bounds = {self.attribute, other.attribute} in _BOUNDS
        return self.owner <= other.owner and (self.attribute in ("", other.attribute) or bounds)

    def abbreviates(self, other: Subject) -> bool:
        """As "the rate limit" does "the API's rate limit", but not "the admin rate limit"."""
        return self.within(other) and not (other.owner - self.owner) & _QUALIFIERS


def subject_of(words: str, implied: str = "") -> Subject | None:
    """The subject named by the words around a value. None if they say too much to be a name."""
    for pattern, word in _PHRASES:
        words = pattern.sub(word, words)
    written = _WORD.findall(re.sub(r"'s\b", "", words))
    named = {_ATTRIBUTE_OF.get(stem(word.lower())) for word in written}
    attribute = implied or next((name for name in _ATTRIBUTES if name in named), "")
    kept = [word for word in written if _names_something(word, attribute)]
    if len(kept) > MAX_NAME_WORDS:
        return None
    found = [term for word in kept for term in terms(word)]
    owner = frozenset(_ALIASES.get(term, term) for term in found) - _GENERIC - {""}
    name = "TTL" if "ttl" in words.lower().split() else attribute
    return Subject(attribute, owner, " ".join([*kept, name]).strip())


def _names_something(word: str, attribute: str) -> bool:
    root = stem(word.lower())
    if word == "defaults":
        return False
    if word in ("Go", "site") or (attribute == "command" and root in ("deploy", "start", "migrat")):
        return True
    absorbed = _ATTRIBUTE_OF.get(root) in (attribute, "limit", "size") and bool(attribute)
    return bool(terms(word)) and not (
        absorbed or root in CHANGING or root in _STATING or root in _PADDING
    )
