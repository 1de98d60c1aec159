"""The only words that the models can see: general English, in classes.

Any other word is seen as its shape alone, so no project's vocabulary can become a feature.
"""

from __future__ import annotations

import re
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from tokenmizer_lsp.prose.words import stem

_VERBS = {
    "choose": """use choose pick select opt adopt prefer settle decide standardize standardise
        rely reuse stick favor favour base recommend suggest propose go""",
    "swap": """switch replace swap rename move migrate convert change revert restore undo raise
        lower bump increase reduce shorten promote demote upgrade downgrade flip turn""",
    "keep": "keep leave preserve retain stay remain maintain continue honor honour respect",
    "drop": """remove drop delete strip skip omit avoid exclude disable hide ignore trim cut prune
        stop suppress discard eliminate defer postpone abandon deprecate forbid ban""",
    "shape": """make treat split separate merge combine extract wrap gate scope limit restrict cap
        pin isolate expose store persist cache derive compute normalize normalise group sort order
        put place route centralize consolidate unify inline model define name call introduce
        default align collapse fold thread delegate enforce require allow accept reject guard
        deduplicate simplify narrow tighten harden clamp serialize encode share generate enable
        support center reserve set represent map embed bundle decouple propagate mirror
        throttle debounce truncate round hash sign encrypt escape batch
        queue buffer compress stream shard
        memoize stamp prefix vendor sanitize mask redact""",
    "act": """return show display render emit log warn throw send pass read load fetch save include
        fall retry handle take give get open close start mark carry resolve apply parse validate
        detect track list appear report trigger receive contain become hold own match point filter
        count copy import export register inject serve consume abort exit block ask attach
        compare come sync refresh reload print catch redirect expire listen connect paginate
        upload download submit prompt respond accumulate append insert assign reset clear""",
    "add": "add create implement build write extend provide install configure scaffold wire",
    "edit": """update edit modify patch adjust fix tweak rewrite refactor rework clean address
        correct redesign restructure improve document finish complete do plumb""",
    "look": """check look see inspect examine review explore investigate search find trace scan
        grep understand confirm verify figure analyze analyse locate identify debug notice
        reread recheck dig diagnose reproduce sample try research""",
    "run": "run rerun test compile lint format wait poll restart rebuild launch execute retest",
    "ship": "commit push stage stash rebase amend pull checkout publish deploy release tag land",
    "talk": """explain describe summarize summarise tell say mention note clarify discuss answer
        sketch outline draft help know remember guess wonder feel seem sound""",
    "think": "think believe consider lean agree like want need plan",
    "effect": """ensure prevent guarantee mean let cause lead break fail work happen exist matter
        depend affect cost""",
}
_OTHERS = {
    "we": "i we i've we've",
    "doing": "i'm we're",
    "will": "i'll we'll will going gonna shall",
    "would": "i'd we'd would",
    "you": "you your you're you'll you'd you've",
    "must": "should must ought shouldn't mustn't",
    "may": "could might may maybe perhaps probably possibly likely potentially",
    "not": "not no don't doesn't isn't aren't won't cannot can't dont nothing none neither nor",
    "didn't": "didn't wasn't weren't haven't hasn't couldn't wouldn't",
    "always": "never always only every everywhere anymore longer entirely exactly strictly",
    "instead": "instead rather over versus vs",
    "because": "because since therefore hence thus otherwise reason why",
    "unless": "unless when whenever except until while regardless even once",
    "but": "but however though although whereas",
    "today": "currently today already previously originally existing current old legacy yet",
    "deliberately": "intentionally deliberately explicitly explicit directly automatically",
    "each": "all each both any single one same shared separately dedicated",
    "this": "this that these those it they them that's it's",
    "here": "here here's there there's below above following",
    "what": "what how where which who whether what's",
    "be": "is are be being",
    "was": "was were been had",
    "have": "have has",
    "the": "the its their our my",
    "a": "a an another some",
    "then": "then next first finally also after before again",
    "yes": """yes yeah yep ok okay sure good great perfect fine cool right agreed got done thanks
        understood excellent nice alright""",
    "better": """better best simpler simplest cleaner cleanest safer safest easier faster cheaper
        clearer simple safe cheap consistent enough sufficient minimal small reliable robust
        portable readable efficient""",
    "worse": """worse slow expensive brittle fragile confusing misleading ambiguous risky complex
        unnecessary redundant overkill stale silently too wrong noisy""",
    "choice": """decision decisions choice approach strategy design option options recommendation
        solution rule rules policy convention contract behavior behaviour assumption assumptions
        goal principle tradeoff proposal""",
    "problem": """issue issues problem bug error errors failure failures regression root finding
        findings missing broken warning warnings""",
    "chore": """tests suite suites typecheck linting linter verification coverage assertion
        assertions green passing pr diff status ci formatting imports unused compilation fixture
        fixtures testing""",
    "docs": "docs doc documentation readme changelog comment comments description",
    "summary": """summary changes files steps step overview context background result results
        implementation task tasks phase line lines example examples""",
    "code": """file function method helper type field flag parameter class module interface
        component config command api library dependency dependencies package logic code""",
    "fallback": "fallback optional backward backwards compatibility unchanged untouched intact",
}
_PLAIN = """now so if to for with without in on at of from by as into via per through under and or
    can please let's me us just still actually new more less than up out back about like"""
_IRREGULAR = {
    "kept": "keep", "left": "leave", "made": "make", "chose": "choose", "chosen": "choose",
    "went": "go", "built": "build", "wrote": "write", "written": "write", "ran": "run",
    "rewrote": "rewrite", "rewritten": "rewrite", "found": "find", "saw": "see", "sent": "send",
    "took": "take", "gave": "give", "hid": "hide", "hidden": "hide", "shown": "show",
    "stuck": "stick", "fell": "fall", "held": "hold", "broke": "break", "did": "do",
    "doing": "do", "does": "do", "goes": "go", "tried": "try", "said": "say",
}  # fmt: skip

_VERB_OF = {stem(verb): (verb, name) for name, verbs in _VERBS.items() for verb in verbs.split()}
_CLASS_OF = {word: word for word in _PLAIN.split()} | {
    word: name for name, words in _OTHERS.items() for word in words.split()
}
GENERAL_VERBS = frozenset(
    key for key, (_, name) in _VERB_OF.items() if name in ("add", "edit", "choose", "keep")
)
"""The stems of the verbs that say least about which decision is meant."""
TOKEN = re.compile(r"-{0,2}[\w@$%~]+(?:[-./:'=]+\w+)*(?:\(\))?|[,:;(?\"→—]|->")
_EXTENSION = re.compile(r"\.[a-z]{1,4}(?::\d+|$)")


class Word(NamedTuple):
    name: str
    """The word's base form if it is listed here, else its shape."""
    group: str
    """Its class, with a verb's ending."""


class Verb(NamedTuple):
    base: str
    group: str
    ending: str


@lru_cache(maxsize=20_000)
def verb(token: str) -> Verb | None:
    lower = token.lower()
    if lower.startswith("re-"):
        lower = lower[3:]
    found = _VERB_OF.get(stem(_IRREGULAR.get(lower, lower)))
    if found is None:
        return None
    base, group = found
    if lower == base:
        return Verb(base, group, "")
    ending = next((end for end in ("ing", "s") if lower.endswith(end)), "ed")
    return (
        Verb(base, group, ending)
        if ending != "ed" or lower[-1] != "e" or lower in _IRREGULAR
        else None
    )


@lru_cache(maxsize=30_000)
def word(token: str) -> Word:
    lower = token.lower()
    if lower in _CLASS_OF:
        return Word(lower, _CLASS_OF[lower])
    if known := verb(lower):
        return Word(known.base, f"{known.group}+{known.ending}")
    shape = _shape(token)
    return Word(shape, shape)


# No token spans a space, and few runs between spaces are new, so this works a run at a time.
def words_of(text: str) -> tuple[Word, ...]:
    return tuple(chain.from_iterable(map(_run_words, text.split())))


@lru_cache(maxsize=30_000)
def _run_words(run: str) -> tuple[Word, ...]:
    return tuple(map(word, [run] if run.isalnum() or run == "-" else TOKEN.findall(run)))


@lru_cache(maxsize=10_000)
def names_in(run: str) -> tuple[str, ...]:
    return tuple(t.lower().removesuffix("()") for t in TOKEN.findall(run) if is_name(t))


def is_name(token: str) -> bool:
    """Whether a token looks like an identifier, a path, a flag or a number."""
    return word(token).name in ("<name>", "<path>", "<number>")


def _shape(token: str) -> str:
    if token in ("-", "—"):
        return "—"
    if token in ("->", "→"):
        return "→"
    if len(token) == 1 and not token.isalnum():
        return token
    if token[0].isdigit():
        return "<number>"
    if "/" in token or ("." in token and _EXTENSION.search(token)):
        return "<path>"
    if token[0] == "-" or (not token[1:].replace("-", "").replace("'", "").isalpha() and token[1:]):
        return "<name>"
    if token[1:] != token[1:].lower():
        return "<name>"
    return next((f"<{end}>" for end in ("ing", "ed", "ly", "s") if token.endswith(end)), "<word>")
