"""The cues for asking for work and for saying how it stands. All ignore case."""

from __future__ import annotations

from tokenmizer_lsp.prose.cues import Cue

_VERBS = """add address adjust allow apply automate backfill build bump cache change clean combine
    configure connect convert copy cover create debug define delete deploy design disable display
    document draft drop enable enforce export expose extend extract finish fix format generate
    handle harden hide implement import improve include increase inline install integrate
    introduce limit log lower make merge migrate modify move optimi[sz]e parse patch pin polish port
    prepare prevent print publish put raise rebuild redesign reduce refactor reject remove rename
    render reorder repair replace resolve restore restructure revert rework rewrite rotate save
    send set show simplify sort speed split store strip support swap switch sync tidy tighten
    translate trim tune turn undo unify update upgrade validate wire wrap write"""
_PAST = r"(?:[a-z]{2,}(?<!e)ed|wrote|rewrote|written|built|made|put|set|split|cut|took)\b"
_MUSED = (
    "(?!looked|checked|tried|noticed|noted|agreed|started|considered|assumed|suspected|expected"
    "|wanted|needed|asked|reviewed|confirmed|reproduced|investigated|decided|picked|tested|searched"
    "|traced|spotted|missed|mentioned|suggested|acknowledged|compared|inspected|based|settled)"
)

# fmt: off
# What the user says.
PRELUDE = Cue(
    "prelude",
    r"(?i)^(?:(?:ok(?:ay)?|now|then|also|and|but|so|thanks|hi|hey|hello|hmm+|alright|actually"
    r"|finally|please|just|hold on|go ahead and|one more thing|(?:yes|yeah|yep|no|done|next|first"
    r"|great|good|perfect|cool|nice)(?=[,.:!]| —)"
    rf"|(?:first|next)(?= (?:{'|'.join(_VERBS.split())}) ))"
    r"(?![\w'/-]|\.\w)[\s,.:!—–-]*){1,6}",
    hit="OK, now add a form", miss="No tests cover the form",
)
ASKING = Cue(
    "asking",
    r"(?i)^(?:(?:can|could|would|will) (?:you|we)|let'?s|let us|help me(?: to)?|we should"
    r"|(?:i|we)(?: would|'d)? (?:want|need|like)(?: you| us)? to)(?: (?:please|also|just|now))* "
    r"(?!not )",
    hit="Could you please add a form", miss="Could the form be slow",
)
CLOSING_COURTESY = Cue(
    "closing courtesy", r"(?i)(?:,? (?:please|thanks|for me))+[\s.!?]*$",
    hit="Add a form, please.", miss="Say thanks after checkout",
)
ORDER = Cue(
    "order",
    rf"(?i)^(?:{'|'.join(_VERBS.split())}) (?!(?:it|this|that|them|these|those|both|all|me|us)\b)"
    r"(?!(?:\w+ )?(?:is|are|was|has|should|fails|failed|keeps|wants|says)\b)\S",
    hit="Export the orders", miss="Export is broken",
)
UNDERTAKING = Cue(
    "undertaking", r"(?i)^(?:build|create|design|set up|start|work on)\b",
    hit="Build a ferry planner", miss="Rename the planner",
)
REASON_AFTER_ORDER = Cue(
    "reason after an order",
    r"(?i), (?:it|they|we|i|that's|there|as|the(?!.*(?:,| and ))|an?(?= [^,]+ is ))\b.*"
    r"|,? (?:because|since) .*",
    hit="Drop Redis, an LRU is enough", miss="Update the form, the list and the footer",
)
ASSIGNING_A_ROLE = Cue(
    "assigning a role", r"^You are (?:an?|the|\w+ing) ",
    hit="You are a reviewer of Go code.", miss="You are right about the lock.",
)
DELIVERY = Cue(
    "delivery",
    r"(?i)\b(?:commit\w*|push\w*|merge\w*|PRs?|pull request|branch\w*|release|version)\b",
    hit="Bump the version and push", miss="Rotate the credentials",
)
CANCELLING = Cue(
    "cancelling",
    r"(?i)(?:^|[,;] )(?:(?:cancel|scrap|abandon|forget(?: about)?|never ?mind(?! I\b)"
    r"|stop work(?:ing)? on"
    r"|don't bother(?: with)?|we (?:no longer need|don't need(?=.* (?:any ?more|after all))))"
    r"|(?:scratch|drop|skip)(?= (?:that|it)\b(?! \w)))\b ?(?P<work>.*?)"
    r"(?: any ?more| after all| for now)?(?:\W*$|(?:,? and|[,;]| [—–-]) (?P<rest>.*))",
    hit="Stop, cancel that plan.", miss="Add a button to cancel the order",
)
THE_WORK_IN_HAND = Cue(
    "the work in hand",
    r"(?i)^(?:(?:all )?(?:that|this|it|the)(?: whole)?(?: (?:plan|idea|task|work|request))?)?$",
    hit="that plan", miss="the export",
)
FAILING = Cue(
    "failing",
    r"(?i)\b(?:fail(?:s|ed)|crash(?:es|ed)|hangs|freezes|time[sd] out|throws|panics|leaks|breaks"
    r"|broke|dies|(?:is|are|keeps?|started) (?:failing|crashing|hanging|freezing|timing out"
    r"|throwing|leaking)|stopped \w+ing|(?:returns?|returning|gives) (?:an? )?[45]\d\d"
    r"|(?:is|are|looks?|seems?) (?:\w+ )?(?:broken|wrong|slow|flaky|stuck|blank|down)"
    r"|(?:is|are)(?: not|n't) \w+ing|(?:doesn't|does not|won't) (?:work|load|start|build|run))\b",
    hit="The importer is slow", miss="Add error handling",
)
WORKS_NOW = Cue(
    "works now",
    r"(?i)^(?!.*(?:\b(?:still|not|but|if)\b|n't\b|\?)).{0,30}\b(?:(?:that|it) (?:work(?:s|ed)"
    r"|did (?:it|the trick)|fixed it)|work(?:s|ing) now|my (?:bad|mistake)|false alarm)\b.{0,30}$",
    hit="That did it, thanks!", miss="It works, but the footer is gone",
)
STILL_BROKEN = Cue(
    "still broken",
    r"(?i)^\W*(?:(?:no|nope|hmm+)\W+)?(?:(?:it'?s |it is |it )?(?:still|not working|didn't work)"
    r"|same (?:error|problem|issue|thing)|no luck)\b",
    hit="Nope, still slow", miss="We still need a footer",
)
ASKING_FOR_NEWS = Cue(
    "asking for news",
    r"(?i)^(?:what's the status|give me an update|any (?:news|luck|progress)|where (?:are we|do we"
    r" stand)|how(?:'s| is| are| far)\b.*\b(?:going|along)|what(?:'s| is) (?:left|next)"
    r"|status\W*$)",
    hit="How is the export going?", miss="What status does the export return?",
)
SEEKING_ADVICE = Cue(
    "seeking advice",
    r"(?i)^(?:why|how (?:do|does|should|can|to)|should|what (?:if|does|should|about))\b",
    hit="What should a postmortem hold?", miss="What happened today?",
)
AGREEING = Cue(
    "agreeing",
    r"(?i)^\W*(?:y|yes|yeah|yep|ok(?:ay)?|sure|please|go ahead|(?:let's )?do it|proceed)\b",
    hit="yes please", miss="make it blue",
)
OPTION = Cue(
    "option", r"(?i)^(?:(?:do|implement|go with|use) )?(?:option |#)?(?P<number>[1-9])\W*$",
    hit="go with option 2", miss="2 tests fail",
)
REFUSING = Cue(
    "refusing", r"(?i)^\W*(?:no|nope|nah|not|don't|leave it|stop|wait)\b",
    hit="not today", miss="now do it",
)

# What the assistant says.
ACKNOWLEDGING = Cue(
    "acknowledging", r"(?i)^(?:noted|understood|got it)\b", hit="Noted.", miss="Notes are saved."
)
ASSENTING = Cue(
    "assenting", r"(?i)^(?:ok(?:ay)?|sure(?: thing)?|will do|of course|on it)\W*$",
    hit="Sure.", miss="Sure, it is a lock.",
)
BEGUN = Cue(
    "begun",
    r"(?i)^(?:(?:ok|okay|sure|now|next|first)\W+)*(?:(?:i've |i )?started|starting|on it"
    r"|let me (?!know)|i'll|i will|(?:still )?(?:work|look)ing|i(?:'m| am) (?:now )?\w+ing)\b",
    hit="Now let me style it", miss="Let me know if it helps",
)
WAITING = Cue(
    "waiting",
    r"(?i)^waiting (?:for|on)\b|\b(?:is|are) (?:still )?(?:in progress|running in the background)",
    hit="The review is still in progress.", miss="The job is waiting for a lock.",
)
GAVE_UP = Cue(
    "gave up", r"(?i)\bI (?:couldn't|could not|was unable|wasn't able|failed to|can't|cannot)\b",
    hit="I couldn't get it to render", miss="Users can't log in",
)
DEED = Cue(
    "deed",
    rf"(?i)^(?:done\b|(?:(?:i|we)(?:'ve| have)? (?:also |just |now )?)?{_MUSED}{_PAST}"
    r"(?! \w+ (?:is|are)\b))"
    rf"|^(?:\S+ ){{0,4}}?(?:\S+'s|\S+'re|is|are) (?:in|off|on|{_MUSED}{_PAST})"
    rf"(?: now| too| as well)?(?=[.,;]|$)|^\w+ {_PAST}[.,]|\bha(?:s|ve) been {_MUSED}{_PAST}"
    r"|(?:\bis|\bare|'s|'re) (?:all )?(?:now\b(?! \w+ing)|done|fixed|complete|implemented|in place)"
    r"|\bnow (?:works|passes)|\b(?:works|working|passes) now|\bfrom \d\S* (?:down )?to \d",
    hit="I've renamed the planner", miss="Strawberry suits the schema because it is typed.",
)
UNDONE = Cue(
    "undone",
    r"(?i)\b(?:(?:have|has|did)(?: not|n't)|not yet|yet to|still (?:\w+ )?(?:to|needs?|missing"
    r"|pending)|remains? to|left to do|(?:is|are)(?: not|n't) \w+ yet|is next|I (?:left"
    r"|skipped))\b",
    hit="I haven't written the tests yet", miss="The tests are still green",
)
LEFT_OPEN = Cue(
    "left open",
    r"(?i)\bI (?:have|did)(?: not|n't) (?:yet )?(?:re-?)?(?:run|test|verif|add|writ|implement|fix)"
    r"|\b(?:is|are) (?:still to do|not (?:yet \w+|\w+ yet)|untested)\b|\bstill (?:needs?|fails?)\b",
    hit="The button is still to do.", miss="The change didn't cause this.",
)
LEANS_ON_CONTEXT = Cue(
    "leans on context",
    r"(?i)^(?:\W|(?:it|this|that|these|those|they|both|or|otherwise|which (?:one|do|would))\b)",
    hit="These need a browser.", miss="The checks need a browser.",
)
LEFT_TITLE = Cue(
    "title of what is left",
    r"(?i)^(?:what(?:'s| is) )?(?:still (?:to do|open|needed|missing|pending)|to[- ]?do"
    r"|left(?: to do)?|remaining(?: work| tasks| steps)?|not (?:yet )?(?:done|implemented)(?: yet)?"
    r"|pending|outstanding|next(?: steps?| up)?|follow[- ]ups?)(?:: ?|$)",
    hit="Remaining work:", miss="Remaining rows are skipped",
)
OFFER = Cue(
    "offer",
    r"(?i)^(?:(?:do you )?want me to|would you like (?:me )?to|(?:should|shall) (?:I|we)"
    r"|if you(?:'d)? (?:want|like),? I(?: can|'ll)|I can (?:also|next)) (?P<work>.+)",
    hit="Want me to add a form?", miss="You may want a form",
)
THERE_BEFORE = Cue(
    "there before",
    r"(?i)^(?!.*\b(?:fixed|resolved)\b)(?=.*\b(?:fail|error|time[sd]? ?out|broken))"
    r".*\b(?:pre-?existing|flak[ye]|unrelated to|known (?:issue|failure))",
    hit="That is a pre-existing failure", miss="I fixed the flaky test that failed",
)
SUPPOSING = Cue(
    "supposing",
    r"(?i)^(?:what if|if|suppose|imagine|assuming|in case|unless|when(?:ever)?)\b"
    r"|\b(?:would|might|may|could|should)\b(?! not)",
    hit="That could cause a deadlock", miss="I could not start it",
)
