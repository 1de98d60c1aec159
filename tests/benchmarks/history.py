"""History to measure on: generated sessions, and copies of real ones."""

import random
import re
import uuid
from itertools import accumulate

from tests.support.transcripts import Claude

VERBS = ["Add", "Rework", "Speed up", "Validate", "Document", "Split", "Cache", "Migrate"]
SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]


class Project:
    """A made-up project whose words follow Zipf's law, as real ones do."""

    def __init__(self, root, seed=1):
        self.root, self.chance = root, random.Random(seed)
        words = {"".join(self.chance.choices(SYLLABLES, k=3)) + "x" for _ in range(6000)}
        self.words = self.chance.sample(sorted(words), len(words))
        self._weights = list(accumulate(1 / (rank + 20) for rank in range(len(words))))
        self.files = {}

    def some(self, count):
        return self.chance.choices(self.words, cum_weights=self._weights, k=count)

    def session(self, day, turns=12, output_chars=3000, path=None):
        session = Claude(
            self.root, str(uuid.UUID(int=self.chance.getrandbits(128))), day, path=path
        )
        for _ in range(turns):
            self.turn(session, output_chars)
        return session

    def turn(self, session, output_chars):
        subject, part, choice, other, *rest = self.some(16)
        path = f"src/{subject[:2]}/{subject}.py"
        name = f"{part}_{rest[0]}"
        code = f"def {name}({rest[1]}):\n    return {choice}.{rest[2]}({rest[1]}, '{other}')\n\n\n"
        session.user(f"{self.chance.choice(VERBS)} the {subject} {part} for {rest[3]} {rest[4]}")
        log = " ".join(self.some(12)) + "\n"
        session.run(f"cat {path}", log * (output_chars // len(log)))
        session.say(
            f"The {part} reads {rest[5]} before {rest[6]} is ready, which explains the {rest[7]}. "
            f"I'll use {choice} for the {subject} {part} instead of {other}, because {rest[8]} "
            f"breaks the {rest[9]}."
        )
        session.edit(path, "", code)
        self.files[path] = self.files.get(path, "") + code
        if self.chance.random() < 0.4:
            failure = (
                f"{path}:2: KeyError\nFAILED tests/test_{subject}.py::test_{name} - KeyError: "
                f"'{rest[10]}'\n=== 1 failed, 20 passed in 0.31s ==="
            )
            session.run("pytest", failure, 1)
        session.run("pytest", "=== 21 passed in 0.30s ===")
        session.say(f"The {subject} {part} now handles {rest[3]} {rest[4]}, and the tests pass.")

    def write_files(self):
        for path, text in self.files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_text(text)


_ID = re.compile(rb'(?<=")(?:[0-9a-f]{8}(?=-[0-9a-f]{4}-)|(?:toolu|call|msg)_\w{8})')
_YEAR = re.compile(rb'(?<=")20\d\d(?=-\d\d-\d\dT)')


def copy_as_other_session(source, target, number):
    """The same transcript under other ids, some years earlier."""

    def renamed(found):
        return found[0][:-8] + b"%08x" % random.Random(found[0] + bytes([number])).getrandbits(32)

    earlier = _YEAR.sub(lambda year: b"%d" % (int(year[0]) - 4 * number), source.read_bytes())
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(_ID.sub(renamed, earlier))
