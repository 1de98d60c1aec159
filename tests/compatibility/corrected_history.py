"""The sessions of fixtures/stores/corrected-1, a store that the first release wrote.

There the user pinned "argon2", replaced "Redis" with a note, let "YAML" prevail over "TOML",
closed "Reject expired codes", forgot "Zephyrine", and made one note on two lines. A model found
that "Brotli" replaced "gzip". `ids.json` has the ids that the release showed.
"""

from tests.support.transcripts import Claude, Codex

SECRET = "Ur26FuYh49Xe"


def write_sessions(shop):
    first = Claude(shop, "11111111-1111-4111-8111-111111111111")
    first.user("Add logins to the shop").todos({"Reject expired codes": "pending"})
    first.say("I'll use argon2 instead of bcrypt for the hashes, because it is memory-hard.")
    first.user("Use Redis for the session store.").say("Done.")
    first.user("Decision: gzip for backups, because every machine has it.")
    first.user("Decision: Zephyrine for the billing export, because Quillfeather asked for it.")
    first.user(f"Decision: keep the staging login ann@example.com / {SECRET}, because QA has it.")
    for day, choice in ((1, "YAML"), (2, "TOML")):
        session = Codex(shop, f"{day}2222222-2222-4222-8222-222222222222", days=day)
        session.user(f"Decision: {choice} for the config file format, because it is simple.")
    last = Claude(shop, "33333333-3333-4333-8333-333333333333", days=3)
    last.user("The nightly archives are too big, so Brotli it is.").say("Understood.")
    return first, last
