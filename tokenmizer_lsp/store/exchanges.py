"""The table of exchanges: one for each turn of a conversation's main thread."""

from __future__ import annotations

from tokenmizer_lsp.base.exchanges import Exchange
from tokenmizer_lsp.store.codec import EXCHANGES
from tokenmizer_lsp.store.database import Database

SESSIONS_OF_PEOPLE = "SELECT session FROM exchanges WHERE automated = 0"


def replace_exchange(database: Database, turn: int, exchange: Exchange | None) -> None:
    if exchange is None:
        database.db.execute("DELETE FROM exchanges WHERE turn = ?", (turn,))
        return
    database.db.execute(
        "INSERT OR REPLACE INTO exchanges VALUES (?, ?, ?, ?)",
        (turn, exchange.evidence.session, exchange.automated, EXCHANGES.encode(exchange)),
    )


def last_exchanges(
    database: Database, session: str, limit: int, until: float = float("inf")
) -> list[Exchange]:
    query = (
        "SELECT e.data FROM threads t JOIN turns u ON u.thread = t.n JOIN exchanges e "
        "ON e.turn = u.n WHERE t.session = ? AND t.agent = '' AND u.at <= ? "
        "ORDER BY u.position DESC LIMIT ?"
    )
    return [
        EXCHANGES.decode(data) for data in reversed(database.column(query, session, until, limit))
    ]
