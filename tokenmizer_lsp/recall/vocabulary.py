"""What recall knows about English. None of it belongs to any one project or subject."""

from __future__ import annotations

from tokenmizer_lsp.prose.words import stem, terms

ASKING = frozenset(
    terms(
        """decide decision choose chose chosen choice pick settle agree reason rationale happen
        cause made make go went gone going get got gets use instead rather not no ever still
        actually really exactly currently anymore again many often far come came end thing things
        way tell told explain remind remember know think said say whether who whom whose versus vs
        only without unless like others anything something one own any else
        try tried attempt consider already"""
    )
)
"""Words that frame a question and say nothing of its subject."""

PLAIN = frozenset(
    terms(
        """able above accept achieve across actual add additional address adopt affect ahead allow
        almost alone along already although always among another anyway apart appear apply approach
        around arrive ask assume attempt available avoid away back bad based become begin behave
        behind below best better between beyond big bother break bring broke build call care carry
        case certain change check clear close common complete consider contain continue correct
        count cover create current day deal define depend describe despite detail determine
        different disappear discover discuss display down drop during each earlier early easy either
        enough ensure entire especially even every exist expect extra fail fall feel few figure
        final find fine finish first fit fix follow forever found full further gain general give
        given good great half handle hard help high hit hold idea ignore important include inside
        intend introduce involve issue keep kept kind large last late later latest lead learn least
        leave led left less little live long look lose lost lot low main manage matter maybe mean
        meant mention might miss move name near need never new next nobody normal notice obvious
        occur off offer old onto open opt ordinary original outside overall part particular
        pass per perform place plain point possible prefer present pretty prevent previous problem
        produce proper propose provide pull purpose put quite reach real receive recent recommend
        regular reject rely remain remove replace report require result return rid right run ran
        same saw see seem seen send sent separate serve set several share short show similar simple
        since single small solve soon sort specific split spot stand start stay step stick stop
        suggest suppose support sure switch take taken talk time today together took toward treat
        tried try turn two under until update upon usual various via want well whatever whenever
        whole wide within work worth write wrong wrote yet"""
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
    "size big large",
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
_PLAINEST_ENDINGS = ("", "er", "ly")
_RELATIVE_FIT = 0.8


def relatives(word: str) -> dict[str, float]:
    """Stems that may share this one's root, as `compil`, `compiler` and `compilation` do."""
    if not word.isalpha():
        return {}
    forms = []
    for endings, shortest_root in ((_ENDINGS, 5), (_PLAINEST_ENDINGS, 4)):
        roots = sorted({word.removesuffix(ending) for ending in endings})
        forms += [root + end for root in roots if len(root) >= shortest_root for end in endings]
    return dict.fromkeys(forms, _RELATIVE_FIT)
