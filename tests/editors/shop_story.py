"""A small project and three sessions of work on it, for the VS Code and graph page tests."""

from tests.support.transcripts import DISCOUNT, Claude, Codex, key_error, make_repository

STORE = '''"""Carts that outlive a visit."""

import sqlite3

SCHEMA = "CREATE TABLE IF NOT EXISTS carts (id TEXT PRIMARY KEY, items TEXT)"


def open_store(path):
    db = sqlite3.connect(path)
    db.execute(SCHEMA)
    return db
'''
CART = """from shop.discount import apply_discount


def total_cents(items, code=None):
    total = sum(item.price_cents * item.count for item in items)
    return apply_discount(total, code) if code else total
"""
CHECK = 'from shop.discount import apply_discount\n\nassert apply_discount(1000, "save10") == 900\n'
RATES = '{\n  "SAVE10": 10\n}\n'
ESCAPES = "\x1b]0;a title\x07\x1b[2J\x9b1mstill text\x1b"
FILES = {
    "shop/store.py": STORE,
    "shop/cart.py": CART,
    "shop/discount.py": DISCOUNT,
    "shop/rates.json": RATES,
    "check.py": CHECK,
    "build.log": "".join(f"step {n // 60}: waiting for the lock\n" for n in range(180)),
}


def make_shop(folder):
    """The transcripts go under the present HOME."""
    shop = make_repository(folder, FILES)

    carts = Claude(shop, "5b1c0a52-3f0e-4d6b-9a41-7c2e8d90f113", days=-11)
    carts.user("Keep a customer's cart between visits. Never add a dependency without asking.")
    carts.say("Decision: Redis for the cart store, because carts expire by themselves.")
    carts.write("shop/store.py", "import redis\n\nstore = redis.Redis()\n")

    simpler = Codex(shop, "0199c0de-7a52-7c31-b8e4-52f6a1d3c977", days=-1)
    simpler.user("Simplify the deployment")
    simpler.say(
        "Decision: SQLite instead of Redis for the cart store, "
        "because it is one file and there is no server to run."
    )

    simpler.say("That is done: the deployment no longer starts a second service.")

    codes = Claude(shop, "c47e91d8-62ab-4f05-8d17-e3b05a6c2f48")
    codes.user("Move the cart store to SQLite")
    codes.say("The table is created on first use, so there is no migration step.")
    codes.write("shop/store.py", STORE)
    codes.user("Add discount codes to the cart total")
    codes.todos({"Apply a code to the total": "in_progress", "Reject expired codes": "pending"})
    codes.say(
        "Decision: Integer cents instead of floats, because rounding would make totals drift."
    )
    codes.write("shop/discount.py", DISCOUNT).write("shop/cart.py", CART)
    codes.write("shop/rates.json", RATES).write("check.py", CHECK)
    codes.todos(
        {
            "Apply a code to the total": "completed",
            "Reject expired codes": "pending",
            "Document the codes in the README": "pending",
        }
    )
    codes.run("python3 check.py", key_error(shop), exit_code=1)
    return shop
