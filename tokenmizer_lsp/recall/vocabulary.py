"""What recall knows about English. None of it belongs to any one project or subject."""

from __future__ import annotations

from tokenmizer_lsp.text.words import stem, terms

ASKING = frozenset(
    terms(
        """decide decision choose chose chosen choice pick settle agree reason rationale happen
        cause made make go went gone going get got gets use instead rather not no ever still
        actually really exactly currently anymore again many far come came end thing things way
        tell told explain remind remember know think said say whether who whom whose versus vs
        only without like anything something one own any else"""
    )
)
"""Words that frame a question and say nothing of its subject."""

PLAIN = frozenset(
    terms(
        """accept add affect allow always appear apply ask assume back become begin behave best
        better big break bring broke build call case change check consider contain cover create
        current day deal define depend different disappear display drop each early enough every
        exist expect fail find first fix follow found full gain give good handle help hold
        implement include inside introduce keep kept kind large last late later latest lead leave
        left less live long look lose lost mean meant miss move name need never new next normal
        often old open part pass place plain point prefer prevent produce provide pull put reach
        real remove replace report require rid right run ran same see seem send set several show
        simple single small sort spot start stay stop support switch take time took try turn two
        under until update want whole work write wrong"""
    )
)
"""Everyday words, for which an answer may well use another."""

_ALIKE = (
    "remove delete drop rid",
    "show display render",
    "disable off",
    "fail failure error broke break",
    "fast faster quick speed",
    "maximum max limit cap",
    "minimum min",
    "repository repo",
    "database db",
    "directory folder dir",
    "subdirectory subfolder",
    "environment env",
    "variable var",
    "configuration config setting",
    "documentation doc",
    "authentication auth",
    "library package crate dependency",
    "parameter param argument",
    "flag option",
    "memory ram",
    "hide hidden",
    "keep kept",
    "write wrote written",
    "build built",
    "send sent",
    "run ran",
    "upgrade bump",
    "flaky intermittent",
    "postgres postgresql",
    "kubernetes k8s",
)
SYNONYMS: dict[str, tuple[str, ...]] = {
    stem(word): tuple(stem(other) for other in group.split() if other != word)
    for group in _ALIKE
    for word in group.split()
}

_ENDINGS = ("", "ion", "ation", "at", "ment", "er", "or", "ly", "al", "abl", "ity", "iz", "ur")
_RELATIVE_FIT = 0.8


def relatives(word: str) -> dict[str, float]:
    """Stems that may share this one's root, as `compil`, `compiler` and `compilation` do."""
    if not word.isalpha():
        return {}
    roots = {word.removesuffix(ending) for ending in _ENDINGS}
    forms = (root + ending for root in sorted(roots) if len(root) >= 5 for ending in _ENDINGS)
    return dict.fromkeys(forms, _RELATIVE_FIT)


ROUTINE = frozenset(
    terms(
        """ok okay k yes yeah yep yup sure no nope right good great perfect excellent nice cool fine
        thanks thank sounds looks lgtm agreed approve approved alright got hi hello hey done
        go going ahead proceed continue carry keep resume next retry try make do implement apply
        execute start finish finished complete completed following plan option one two first second
        last commit committed push pushed pull request pr open opened create created stage staged
        merge rebase amend branch main master origin remote description message meaningful
        separate logical change changes file files everything work working works run rerun test
        tests lint build typecheck check checks pass passed passing green clean success successful
        successfully summary status update give put write short new want need like think maybe
        left anything else what here fix fixed tree worktree verification verified validation"""
    )
)
"""Words of approving, committing and reporting success, which say nothing of the work itself."""
