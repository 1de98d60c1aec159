"""A made-up shop with four months of work: 55 files, 280 commits and over 500 decisions.

The `long_history` fixture builds and imports it once for a whole test run.
"""

import json
import os
import random
import shutil
import subprocess
import uuid
from dataclasses import dataclass, field
from datetime import timedelta

import pytest

from tests.support.server import PROGRAM
from tests.support.transcripts import MAY, Claude, git

AREAS = {
    "billing": ["invoices", "refunds", "payouts", "receipts", "disputes"],
    "catalogue": ["products", "variants", "bundles", "brands", "reviews"],
    "checkout": ["carts", "coupons", "quotes", "wishlists", "baskets"],
    "customers": ["accounts", "addresses", "consents", "segments", "referrals"],
    "fulfilment": ["parcels", "couriers", "labels", "pickups", "manifests"],
    "inventory": ["warehouses", "batches", "suppliers", "shelves", "stocktakes"],
    "marketing": ["campaigns", "banners", "newsletters", "surveys", "affiliates"],
    "payments": ["mandates", "wallets", "transfers", "settlements", "instalments"],
    "reports": ["forecasts", "dashboards", "ledgers", "cohorts", "margins"],
    "storefront": ["menus", "themes", "redirects", "sitemaps", "widgets"],
    "support": ["tickets", "articles", "macros", "escalations", "callbacks"],
}
# A request, then for each of its two decisions: the choice, the reason and a line of code.
WORK = [
    (
        "Speed up the listing of {}",
        ("Paginate {} by cursor", "it is stable under load", "page(db.{}, after=key)"),
        ("Cache {} for an hour", "they are read often", "cache.get('{}', key, hours=1)"),
    ),
    (
        "Let staff export {}",
        (
            "Stream exported {} row by row",
            "a year does not fit in memory",
            "csv_stream(db.{}, key)",
        ),
        ("Sign download links to {}", "they get forwarded", "signed_url('{}', key)"),
    ),
    (
        "Make saving {} survive a network fault",
        ("Queue writes of {} in an outbox", "a crash must lose none", "outbox.put('{}', key)"),
        ("Retry {} with jitter", "clients came back in waves", "retry(send_{}, key, jitter=True)"),
    ),
    (
        "Add an audit trail to {}",
        ("Archive deleted {}", "support has to restore them", "archive.move(db.{}, key)"),
        ("Timestamp {} in UTC", "the shops span time zones", "stamp(db.{}, key, zone=UTC)"),
    ),
    (
        "Check imported {} before saving",
        ("Validate {} against a schema", "spreadsheets arrive damaged", "schemas.{}.check(key)"),
        ("Checksum uploaded {}", "they can arrive twice", "unique(db.{}, sha256(key))"),
    ),
]
INFERRED = (
    "I'll normalise codes in the API layer instead of in the database query, "
    "because the index on the code column has to stay usable."
)
"""Said in passing, so the decision that it holds is only inferred."""
REMOVED = "src/storefront/widgets.py"
"""A later commit, made without an assistant, deletes this file. Its decisions are gone."""
HOSTILE = (
    "Run [this](command:workbench.action.files.newUntitledFile) <b>now</b> $(bug) %{1+1} '\"\\"
)
HOSTILE_FILE = "src/support/notes.py"
NOTES = """def pinned_notes(db, ticket):
    return [note for note in db.notes.of(ticket) if note.pinned]
"""
BRANCH = "gift-cards"
GIFT_CARDS = "src/checkout/gift_cards.py"
ISSUING = '''"""Gift cards: issuing them, and spending them at checkout."""

import secrets

ALPHABET = "ABCDEFGHJKMNPQRSTUVWXYZ23456789"


def issue(db, amount_cents):
    code = "".join(secrets.choice(ALPHABET) for _ in range(16))
    db.cards.insert(code=code, balance_cents=amount_cents)
    return code
'''
SPENDING = """

def spend(db, code, total_cents):
    with db.lock(db.cards[code]) as card:
        taken = min(card.balance_cents, total_cents)
        card.balance_cents -= taken
    return total_cents - taken
"""


@dataclass
class Step:
    """One request, carried out in one file and committed."""

    request: str
    decisions: list[tuple[str, str]]
    path: str
    code: str
    commit: str = ""


@dataclass
class Sitting:
    days: float
    steps: list[Step] = field(default_factory=list)
    branch: str = "main"


def _step(area, things, request, *decisions):
    code = "".join(
        f"def {choice.split()[0].lower()}_{things}(db, key):\n"
        f"    return {line.format(things)}\n\n\n"
        for choice, _, line in decisions
    )
    said = [(choice.format(things), reason) for choice, reason, _ in decisions]
    return Step(request.format(things), said, f"src/{area}/{things}.py", code)


def _sittings():
    chance = random.Random(1)
    groups = [
        [_step(area, things, *WORK[(turn + at) % len(WORK)]) for at, things in enumerate(modules)]
        for area, modules in AREAS.items()
        for turn in range(len(WORK))
    ]
    chance.shuffle(groups)
    hostile = Step(HOSTILE, [(HOSTILE, "text is text")], HOSTILE_FILE, NOTES)
    issuing = Step(
        "Let customers buy gift cards",
        [("Card codes leave out 0, O, 1 and I", "people read them over the phone")],
        GIFT_CARDS,
        ISSUING,
    )
    spending = Step(
        "Spend a gift card at checkout",
        [("Lock the card's row while spending", "two tabs could spend one balance")],
        GIFT_CARDS,
        SPENDING,
    )
    return [
        *(Sitting(2.2 * (at - len(groups)) - 2, steps) for at, steps in enumerate(groups)),
        Sitting(-2, [hostile]),
        Sitting(0, [issuing, spending], BRANCH),
    ]


def _commit_all(root, sittings):
    """Makes every commit in one run of git, and gives each step its hash."""
    texts, steps, stream = {}, [], []

    def commit(branch, at, subject, action):
        stream.append(
            f"commit refs/heads/{branch}\nmark :{len(stream) + 1}\n"
            f"committer test <test@example.com> {at.timestamp():.0f} +0000\n"
            f"data <<END\n{subject}\nEND\n{action}\n"
        )

    for sitting in sittings:
        start, parent = MAY + timedelta(days=sitting.days), ""
        if sitting.branch != "main":
            commit("main", start - timedelta(days=1), "Drop the widgets", f"D {REMOVED}")
            steps.append(None)
            parent = "from refs/heads/main\n"
        for number, step in enumerate(sitting.steps, 1):
            texts[step.path] = texts.get(step.path, "") + step.code
            action = f"{parent}M 644 inline {step.path}\ndata <<END\n{texts[step.path]}END"
            commit(sitting.branch, start + timedelta(minutes=10 * number), step.request, action)
            steps.append(step)
            parent = ""
    root.mkdir(parents=True)
    git(root, "init", "-q", "-b", "main")
    marks = root / ".git" / "marks"
    command = ["git", "fast-import", "--quiet", f"--export-marks={marks}"]
    subprocess.run(command, cwd=root, input="".join(stream).encode(), check=True)
    hashes = dict(line.split() for line in marks.read_text().splitlines())
    for number, step in enumerate(steps, 1):
        if step:
            step.commit = hashes[f":{number}"]
    git(root, "checkout", "-q", BRANCH)


def make_long_history(root, home):
    """The repository at `root`, on a branch with two changes, and its transcripts under `home`."""
    sittings, last_lines = _sittings(), {}
    _commit_all(root, sittings)
    for number, sitting in enumerate(sittings):
        name = str(uuid.uuid5(uuid.NAMESPACE_OID, f"sitting {number}"))
        path = home / ".claude" / "projects" / "shop" / f"{name}.jsonl"
        session = Claude(root, name, sitting.days, sitting.branch, path)
        start = session.now
        for count, step in enumerate(sitting.steps, 1):
            session.now = start + timedelta(minutes=10 * count, seconds=-60)
            session.user(step.request)
            session.say("\n\n".join(f"Decision: {x}, because {y}." for x, y in step.decisions))
            if before := last_lines.get(step.path):
                session.edit(step.path, before, before + step.code)
            else:
                session.write(step.path, step.code)
            last_lines[step.path] = step.code
            committed = f"[{sitting.branch} {step.commit[:7]}] {step.request}\n 1 file changed"
            session.run(f"git commit -am {json.dumps(step.request)}", committed)
    session.user("Accept codes typed in lower case")
    session.say(INFERRED)
    session.todos({"Accept lower-case codes": "in_progress", "Email the card": "pending"})
    failure = (
        f'Traceback (most recent call last):\n  File "{root}/{GIFT_CARDS}", line 15, in spend\n'
        "    with db.lock(db.cards[code]) as card:\nKeyError: 'k7mq2xw9'\n"
    )
    session.run("python3 check.py", failure, exit_code=1)


@pytest.fixture(scope="session")
def _imported_history(tmp_path_factory):
    fcntl = pytest.importorskip("fcntl")
    base = tmp_path_factory.getbasetemp()
    # The processes of `pytest -n` share the parent folder, and the first to come does the work.
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "long-history"
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "done").exists():
            shutil.rmtree(folder, ignore_errors=True)
            make_long_history(folder / "shop", folder / "home")
            environment = {"PATH": os.environ["PATH"], "HOME": str(folder / "home"), "TZ": "UTC"}
            subprocess.run([*PROGRAM, "ingest"], cwd=folder / "shop", env=environment, check=True)
            (folder / "done").touch()
    return folder


@pytest.fixture(scope="session")
def long_history(_imported_history):
    """A function that gives a home folder its own copy of the memory, and returns the repository.

    The repository is shared by all tests, so none may change it.
    """

    def copy_into(home):
        transcripts = shutil.ignore_patterns(".claude")
        shutil.copytree(_imported_history / "home", home, ignore=transcripts, dirs_exist_ok=True)
        return _imported_history / "shop"

    return copy_into
