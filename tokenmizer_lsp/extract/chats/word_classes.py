"""Classes of English words, which let the clause model read a word that it never saw."""

from __future__ import annotations

from tokenmizer_lsp.prose.words import stem

_CLASSES = {
    "finish": """finish complete done ship land merge deliver deploy release accomplish achieve
        conclude finalize finalise wrap nail knock tick cross ready live handle sort polish close
        tackle square clear dust""",
    "make": """add build built create write wrote written implement introduce configure install
        wire hook integrate draft generate develop assemble set put make made""",
    "alter": """update edit modify change touch tweak rewrite rewrote rewritten rework refactor
        rename move migrate remove delete replace split extract convert upgrade bump clean port
        document adjust revise simplify reduce enable disable improve extend optimize optimise""",
    "mend": "fix resolve solve patch repair correct cure squash eliminate address remedy mend gone",
    "remain": """remain remaining pending outstanding left todo backlog queue unfinished incomplete
        undone untouched unstarted owe await wait overdue roadmap agenda radar list plate docket
        upcoming ahead""",
    "defer": """defer postpone park shelve punt delay slip revisit procrastinate slate schedule
        earmark pencil plan intend hope aim remind remember""",
    "later": """later tomorrow next soon eventually afterwards afterward someday sometime future
        yet shortly subsequently sprint""",
    "earlier": "yesterday earlier already ago finally just morning overnight successfully",
    "must": "need must should ought gotta require",
    "will": "will 'll gonna shall",
    "may": "might may could would 'd maybe perhaps possibly probably wonder",
    "if": "if unless suppose imagine assuming whenever hypothetically whether",
    "not": "not n't no never nothing nobody none without cannot neither",
    "be": "is are 's 're am 'm be",
    "was": "was were been",
    "have": "have has had 've",
    "we": "i we",
    "the": "the a an our my",
    "start": "start begin began begun underway ongoing progress halfway midway partway busy wip",
    "cancel": "cancel cancelled scrap abandon ditch skip scratch axe descope drop nix forget",
    "choose": """choose chose chosen choice pick select selection decide decision opt adopt settle
        agree prefer preference favor favour vote verdict lean recommend suggest propose
        standardize standardise stick stuck win won winner consensus bet embrace elect prevail""",
    "use": "use rely switch try",
    "apt": """best better right sensible fit suit sense simplest safest cleanest natural ideal
        preferable appropriate suitable wise smart worth pragmatic""",
    "weigh": """weigh compare consider evaluate debate deliberate option alternative candidate
        tradeoff trade-off contender approach route""",
    "meet": """hit see saw seen notice spot find found discover encounter observe detect catch
        caught uncover stumble face experience report flag reveal expose show""",
    "emerge": "appear surface emerge crop pop creep crept arise arose recur occur happen sneak",
    "struggle": """fight battle chase debug investigate plague bite bitten haunt suffer wrestle
        struggle block blocker annoy hurt bother grapple contend""",
    "alas": """unfortunately sadly annoyingly ugh oddly weirdly strangely suddenly somehow
        worryingly frustratingly mysteriously unexpectedly nasty bad""",
    "problem": """problem issue trouble snag hiccup wrinkle setback headache pain grief obstacle
        roadblock gotcha glitch complication culprit mess nuisance incident""",
    "fault": """error bug fail failure crash exception panic segfault deadlock leak hang hung
        freeze froze broke broken break regression flaky corrupt corruption overflow race timeout
        outage fault defect die dead wrong incorrect invalid stale mismatch conflict collision
        missing duplicate lost loss denied refused unhandled unbounded infinite exhaust exhaustion
        starve oom nan null nil vulnerability injection spike slow drift skew throw threw stall
        intermittent garbled inconsistent excessive unreachable unresponsive violation""",
    "prevent": "prevent avoid guard protect ensure",
}
_CLASS_OF = {stem(word): name for name, words in _CLASSES.items() for word in words.split()}
_IRREGULAR_PAST = frozenset(
    """been began begun bitten broke broken brought built came caught chose chosen crept did done
    fell felt found froze gave given gone got gotten held hung kept left lost made ran rewrote
    rewritten said saw seen sent spent spun stood stuck taken threw took went won written
    wrote""".split()  # noqa: SIM905
)
_FAULT_ENDINGS = ("Error", "Exception", "Fault", "Panic", "Killed")


def word_class(word: str) -> str:
    """The class of a word as written, or nothing."""
    if len(word) > 6 and word.endswith(_FAULT_ENDINGS):
        return "fault"
    if len(word) == 3 and word.isdigit() and word[0] in "45" and word[1] in "012":
        return "fault"
    return _CLASS_OF.get(stem(word.lower()), "")


def inflection(word: str) -> str:
    """Which ending a lower-case word has: `ed` for any past form, `ing`, `ly`, `s` or none."""
    if word in _IRREGULAR_PAST or (len(word) > 4 and word.endswith("ed") and word[-3] != "e"):
        return "ed"
    endings = ("ing", "ly", "s") if len(word) > 4 and not word.endswith(("ss", "thing")) else ()
    return next((ending for ending in endings if word.endswith(ending)), "")
