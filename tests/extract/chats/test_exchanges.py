"""Short chats, each with every task and error that it should leave in the memory."""

import json

import pytest

from tests.support.memory import ask, statuses


def remember(shop, tmp_path, dialogue):
    said = enumerate(dialogue.split(" > "))
    messages = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in said]
    path = tmp_path / "chat.json"
    path.write_text(json.dumps({"messages": messages}))
    ask(shop, "ingest", paths=[str(path)])


REQUESTS = {
    "Please update the model. > Updated.": {"Update the model": "completed"},
    "Hmm, never mind. Fix the typo in the README. > Fixed the typo.": {
        "Fix the typo in the README": "completed"
    },
    "Let's switch to MySQL, the hosting provider only supports that."
    " > Switched the orders database to MySQL.": {"Switch to MySQL": "completed"},
    "Drop Redis, an in-process LRU is enough."
    " > Removed Redis; the cache is now an in-process LRU.": {"Drop Redis": "completed"},
    "Add retry logic > I suggest using the tenacity library for this."
    " > No, don't add a dependency. Write a simple loop. > Done: a loop, three attempts.": {
        "Write a simple loop": "completed",
    },
    "Add pagination to the users endpoint > Offset or cursor? > cursor"
    " > Added cursor pagination.": {"Add pagination to the users endpoint": "completed"},
    "Add validation and tests to the form > Validation is in. I haven't written the tests yet."
    " > go on > Tests added, all 12 pass.": {"Add validation and tests to the form": "completed"},
    "Convert the config to TOML > Converted. One thing to note: TOML has no null.": {
        "Convert the config to TOML": "completed"
    },
    "Add an audit log > Writes, or reads too? > writes only > OK, I'll add a middleware for it.": {
        "Add an audit log": "in_progress"
    },
    "Validate the signatures > Sure. > Hold on, first fix the login test > I added a wait.": {
        "Validate the signatures": "pending",
        "Fix the login test": "completed",
    },
    "Rotate the credentials > I can't reach the vault.": {"Rotate the credentials": "failed"},
    "Add shortcuts > Starting on it. > scrap that, customers didn't ask for it > Reverted.": {
        "Add shortcuts": "cancelled"
    },
    "Make the footer sticky > ```css\nfooter { bottom: 0 }\n```": {
        "Make the footer sticky": "completed"
    },
    "Turn off source maps > They're off. Note that Sentry traces will be harder to read.": {
        "Turn off source maps": "completed"
    },
    "Inline the CSS > Inlined for the home page. > what about the blog?"
    " > Not yet, it uses a different layout.": {"Inline the CSS": "completed"},
    "Update the link and remove the banner > The link is updated. I left the banner.": {
        "Update the link and remove the banner": "in_progress"
    },
    "Split the user service out > That's a big job. Shall I? > not today > Fine.": {},
    "Write a haiku about locks > Two threads wait in turn, the night grows longer.": {},
    "Should we use gRPC or REST? > REST is the better fit here: the clients are browsers and"
    " there's no streaming need. > Agreed, go ahead > I've added the REST endpoints.": {
        "The REST endpoints": "completed"
    },
}


@pytest.mark.parametrize("dialogue", REQUESTS)
def test_the_replies_settle_a_request(shop, tmp_path, dialogue):
    remember(shop, tmp_path, dialogue)
    assert (statuses(shop, "task"), statuses(shop, "error")) == (REQUESTS[dialogue], {})


@pytest.mark.parametrize(
    ("replies", "status"),
    [
        ("I'm batching the inserts. That takes the import from 40s to 3s.", "resolved"),
        ("It timed out because of a lock. I moved the lock to the writer.", "resolved"),
        ("Try a bigger batch. > That did it, thanks! > Good.", "resolved"),
        ("Can you paste the log? > oh wait, my bad, wrong database > No worries.", "resolved"),
        ("I added an index. > still slow > The join is indexed as well.", "resolved"),
        ("Try a bigger batch.", "open"),
        ("I added an index. > Still slow. > Let me look again.", "open"),
        ("I found the cause, but I haven't fixed it yet.", "open"),
        ("Try a bigger batch. > Add a footer to the page > Added.", "unverified"),
    ],
)
def test_the_replies_settle_a_complaint(shop, tmp_path, replies, status):
    remember(shop, tmp_path, f"The importer is slow > {replies}")
    assert statuses(shop, "error") == {"The importer is slow": status}


def test_a_complaint_does_not_settle_the_request_before_it(shop, tmp_path):
    dialogue = "Refactor the report builder > Sure. > Also the date filter is broken > Fixed."
    remember(shop, tmp_path, dialogue)
    assert statuses(shop, "task") == {"Refactor the report builder": "pending"}
    assert statuses(shop, "error") == {"The date filter is broken": "resolved"}


@pytest.mark.parametrize(
    "dialogue",
    [
        "Why is the first page load slow? > Every thumbnail is made on first view."
        " I'm moving that work to upload time, where nobody is waiting for a page.",
        "What's a good way to lay out a project? > Settings should be split by environment later.",
        "Is it safe to store JWTs in localStorage? > No. You will still have to handle CSRF.",
        "What are the downsides of monorepos? > CI gets slower. Access control is coarser too.",
        "TypeError: x is undefined > The list is undefined on the first render.",
        "The PDF export cuts off long tables > I'm going to try another layout. > any luck?"
        " > Yes, tables break across pages now.",
        "What should a postmortem hold? > Readers want to know that the failure won't recur.",
    ],
)
def test_explanation_and_advice_leave_nothing(shop, tmp_path, dialogue):
    remember(shop, tmp_path, dialogue)
    assert (statuses(shop, "task"), statuses(shop, "error")) == ({}, {})


@pytest.mark.parametrize(
    ("dialogue", "lines"),
    [
        (
            "Implement password reset > Which mail provider do you use? > SendGrid for all mail"
            " > Password reset is implemented.",
            ["Last request: Implement password reset (done)"],
        ),
        (
            "Enable strict mode > Enabled. It found 42 type errors, which I haven't fixed."
            " > fix them > All 42 are fixed and tsc is clean.",
            [
                "Last request: Enable strict mode (done)",
                "Result: All 42 are fixed and tsc is clean",
            ],
        ),
        (
            "Make the sidebar collapsible > On it. > Never mind, design wants it wide. > OK.",
            ["Last request: Make the sidebar collapsible (cancelled)"],
        ),
    ],
)
def test_a_resume_block_follows_the_exchange(shop, tmp_path, dialogue, lines):
    remember(shop, tmp_path, dialogue)
    block = ask(shop, "resume")["text"].splitlines()
    assert [line for line in block if line.startswith(("Last", "Next", "Noted"))] == lines[:1]
    assert set(lines) <= set(block)
