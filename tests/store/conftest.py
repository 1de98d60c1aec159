import pytest

from tests.support.transcripts import Claude, key_error

CHOICES = ["gzip for backups", "UTC for timestamps", "Markdown for manuals", "semver for releases"]


@pytest.fixture
def history(shop):
    """Four sessions, each with a decision, an edit, a failure and its fix."""
    sessions = []
    for day, choice in enumerate(CHOICES):
        session = Claude(shop, days=day).user(f"Decision: {choice}, because it is the usual thing.")
        for number in range(12):
            session.user(f"Rename helper {day}-{number} so that it reads well")
            session.edit(f"shop/part_{number}.py", "def a():", f"def helper_{day}_{number}():")
            session.run("python3 check.py", key_error(shop), 1).run("python3 check.py", "ok")
        sessions.append(session)
    return sessions
