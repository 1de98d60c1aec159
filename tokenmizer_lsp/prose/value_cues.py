"""The cues for stating a value: a port, a version, a limit, a command, an owner, a term."""

from __future__ import annotations

from tokenmizer_lsp.prose.cues import Cue

UNIT = (
    r"ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|weeks?|months?"
    r"|years?|[kmgt]i?b|[ap]m|bytes|k|px|rps|percent"
)
_NUMBER = r"\d+(?:[,_]\d{3})*(?:\.\d+)?"
_THING = r"(?P<of>[\w' /.-]{2,50}?)"
_NOW = r"(?:now |currently |still )?"
_PERSON = r"(?P<value>(?!It|This|That)@?[A-Z][\w-]+(?: [A-Z][a-z]+)?|[Tt]he \w+ team)"
_COMMAND = r"`(?P<value>[a-z.][^`]{2,100})`"

# fmt: off
UNREAL = Cue(
    "unreal",
    r"(?i)\b(?:if|unless|whether|suppose|assum\w+|maybe|perhaps|might|could|would|may|probably|when"
    r"|e\.g|for example|such as|consider\w*|usually|either|or|says?|said|claims?|try|tried)\b|'d\b",
    hit="What if the port is 9090", miss="The port is 9090",
)
UNTRUE = Cue(
    "untrue",
    r"(?i)\b(?:not|never|no|cannot|used to|was|were|previously|before|will|can|old|took(?! over)"
    r"|fail\w*|error|in use|until)\b|n't\b|'ll\b",
    hit="The API used to run on port 7000", miss="The API runs on port 7000",
)
CHANGE = Cue(
    "change",
    r"(?i)\b(?:now|actually|instead|back|no longer|set|make|(?:chang|mov|rais|(?:in|de)creas|reduc"
    r"|updat|(?:up|down)grad|scal|renam)e[sd]?|(?:switch|bump|lower|pinn)(?:ed)?)\b",
    hit="We moved the API", miss="The API listens there",
)
REPORTED_CHANGE = Cue(
    "reported change",
    r"(?i)\b(?:now|I(?:'ve)? set|changed|moved|raised|lowered|bumped|pinned|updated|\w+graded)\b",
    hit="Vitest is now at 3.1", miss="The report is served on port 49731",
)
FORMER = Cue(
    "former value",
    r"(?i),? ?\(?\b(?:(?:up |down )?from|instead of|rather than|not|\(was|no longer on) (?:port )?"
    rf"(?P<old>`[^`]+`|[\w.,$/:-]*\w(?:%| ?(?:{UNIT})\b)?)\)?(?= to\b| now\b|\W*$)(?:, it's)?"
    r"|(?:no longer on (?P<left>\d+), it's)",
    hit="We changed the port from 8080 to 9090", miss="Load it from the cache first",
)
QUANTITY = Cue(
    "quantity",
    r"(?i)(?<![\w.:/#@-])(?:(?P<region>(?:us|eu|ap|sa|ca|europe|asia)-[a-z]{4,9}-?\d)"
    rf"|(?P<amount>[$€£]{_NUMBER}|{_NUMBER}(?:%|[ -]?(?:{UNIT})\b"
    r"|(?: [a-z]+)?(?: per |/)(?:second|s|minute|min|hour|day)\b))"
    rf"|(?P<dotted>v?\d+(?:\.(?:\d+|x)){{1,3}}|v\d+)|(?P<number>{_NUMBER}))(?![\w/-]|[.:]\d)",
    hit="after 30 minutes", miss="in orders/6e47",
)
BEFORE_QUANTITY = Cue(
    "before a quantity",
    r"(?i)(?:\b(?:is|are|be|'s|to|at|on|in|after|every|for|now|uses?|runs?|allows?|lasts?|port"
    r"|region|least|most|it|size|limit|timeout|retry)|=)(?: (?:now|still|only|back))* $",
    hit="The timeout is now ", miss="The run took ",
)
SERVED_ON = Cue(
    "served on", r"(?i)\b(?:runs?|running|served|is|'s)(?: now| back| is)? +on $",
    hit="The API runs on ", miss="Run a review on ",
)
NUMBERED_THING = Cue(
    "numbered thing",
    r"(?i)^(?:issue|pr|phase|step|stage|task|option|item|wave|round|tier|level|line|page|section"
    r"|draft|plan|count|total|score)$",
    hit="Phase", miss="Node",
)
BEFORE_VERSION = Cue(
    "before a version",
    r"(?:\b(?i:us(?:e|es|ing)|on|runs?|running|requires?|needs?|to|pinned) (?P<used>[A-Z][\w.+#-]*)"
    r"|\b(?i:(?:up|down)graded?|bump(?:ed)?|pin(?:ned)?|updated?) (?P<moved>[\w@/.+#-]+) to"
    r"|(?P<named>[\w@/.+#-]+)(?: version is(?: now)?| is (?:now(?: at| on)?|pinned (?:at|to)))) $",
    hit="Vitest is now at ", miss="See section ",
)

# Each names the attribute of the subject `of`.
FRAMES = (
    ("owner", Cue(
        "owner",
        rf"^{_PERSON} {_NOW}(?:owns|maintains|took over|is responsible for) {_THING}(?: now)?$",
        hit="Priya owns billing", miss="It owns the lock",
    )),
    ("command", Cue(
        "named command", rf"(?i)^{_THING} command is {_NOW}{_COMMAND}(?: now)?$",
        hit="The test command is now `make test`", miss="The command is slow",
    )),
    ("command", Cue(
        "command for a chore",
        r"(?i)^(?:we )?(?P<of>(?:run|build|deploy|start|test"
        rf"|lint)[\w' -]{{0,40}}?) (?:with|using) "
        rf"{_COMMAND}(?: now| instead| from now on)?$",
        hit="Run the tests with `pytest -q`", miss="Replace it with `None`",
    )),
    ("location", Cue(
        "location",
        rf"(?i)^{_THING} {_NOW}lives? in `?(?P<value>[\w.~-]*/[\w./-]+)`?(?: now)?$",
        hit="The config lives in config/app.yaml", miss="The config lives in memory",
    )),
    ("", Cue(
        "named setting",
        r"^(?:[Ww]e (?:renamed|changed|moved) )?(?P<of>(?:[\w'-]+ ){1,3}(?:(?:default"
        r"|release|main) "
        rf"branch|bucket|domain|namespace|cluster|deadline|date|url|URL)) (?:is {_NOW}|to )"
        r"`?(?P<value>main|master|[A-Z][a-z]+ \d+|\w+(?:[-_./:]+\w+)+)`?(?: now)?$",
        hit="The default branch is master", miss="The default branch is broken",
    )),
)
DEFINITION = Cue(
    "definition",
    r"^(?:(?:Here,? |The term |An? |(?!.*[\"”] is ))[\"“]|An? (?=[\w -]{2,31} is defined as ))"
    r"(?P<term>[A-Za-z][\w -]{1,30})(?:[\"”] (?:means|refers to|stands for|is(?= an? ))"
    r"|[\"”]? is defined as) (?P<meaning>.{6,140}?)\.?$",
    hit='A "tenant" is a paying organisation.', miss="A cold cache means a slow start.",
)
