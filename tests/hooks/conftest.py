import pytest

from tests.support.transcripts import DISCOUNT, Claude, key_error


@pytest.fixture
def earlier(shop):
    """A session that settled on integer cents, and left a check failing."""
    session = Claude(shop).user("Add discount codes to the cart total")
    session.say("Decision: integer cents for total_cents, because floats drift.")
    session.write("shop/discount.py", DISCOUNT).run("python3 check.py", key_error(shop), 1)
    return session.say("The check fails for now.")
