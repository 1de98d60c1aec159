"""The search index: FTS5 over the words of nodes and of passages.

To stay small, FTS5 holds only which rows have which words: no text, positions or lengths. It
finds candidates, and recall ranks them. Such a table must be told a row's words in order to delete
it, so a change to `answering_terms` calls for `clear` and a rebuild.
"""

from __future__ import annotations

import sqlite3
import zlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import groupby

import msgspec

from tokenmizer_lsp.base.events import Speaker
from tokenmizer_lsp.base.facts import REPLACED, Node, Passage
from tokenmizer_lsp.prose.questions import answering_terms
from tokenmizer_lsp.prose.words import terms
from tokenmizer_lsp.recall.index import PassageBlock, Wanted, background_terms, shown_terms

_OPTIONS = "words, content='', detail=none, columnsize=0, tokenize=\"ascii tokenchars '.'\""
SCHEMA = f"""
CREATE TABLE IF NOT EXISTS node_words (n INTEGER PRIMARY KEY, words TEXT NOT NULL);
CREATE INDEX IF NOT EXISTS node_words_counted ON node_words (n);
CREATE TABLE IF NOT EXISTS passages (
    turn INTEGER PRIMARY KEY, blocks INTEGER NOT NULL, packed BLOB NOT NULL
);
CREATE INDEX IF NOT EXISTS passages_blocks ON passages (blocks);
CREATE VIRTUAL TABLE IF NOT EXISTS node_search USING fts5({_OPTIONS});
CREATE VIRTUAL TABLE IF NOT EXISTS passage_search USING fts5({_OPTIONS});
CREATE VIRTUAL TABLE IF NOT EXISTS node_vocabulary USING fts5vocab(node_search, row);
CREATE VIRTUAL TABLE IF NOT EXISTS passage_vocabulary USING fts5vocab(passage_search, row);
"""

_SEARCH_TABLES = ("node_search", "passage_search")
_BLOCK_PASSAGES = 12
_NEIGHBOURS = 4
_PROMPTS_FOLLOWED = 6
_MAX_TURN_BLOCKS = 1024
"""A block's row is its turn's number times this, plus its place in the turn."""
_MAX_WORD_CHARS = 40
_MAX_ROWS_READ = 1000
"""Per word, so that a question costs about the same in a memory of any size."""
_MARKS = ("§§1", "§§2")
"""Words that no text yields. A row has more of them the likelier it is to explain something."""

_Block = tuple[str, Speaker, list[tuple[str, int, int]]]
"""An event, its speaker, and passages with their two scores in hundredths."""
_ROWS = msgspec.json.Decoder(set[int])
_DECODER = msgspec.msgpack.Decoder(list[_Block])


def index_node(db: sqlite3.Connection, n: int, node: Node) -> None:
    found_by = {_type_word(node.type), *shown_terms(node), *background_terms(node)}
    if node.type == "decision" or node.value:
        found_by.update(_MARKS[: 2 if node.grade == "confirmed" else 1])
    if node.status in REPLACED:
        stated = f"{node.label} {node.value} {node.evidence[0].quote}"
        found_by.update(map(_replaced_word, terms(stated)))
    words = _joined(found_by)
    if row := db.execute("SELECT words FROM node_words WHERE n = ?", (n,)).fetchone():
        if row[0] == words:
            return
        _delete(db, "node_search", [(n, row[0])])
    db.execute("INSERT OR REPLACE INTO node_words VALUES (?, ?)", (n, words))
    db.execute("INSERT INTO node_search (rowid, words) VALUES (?, ?)", (n, words))


def unindex_node(db: sqlite3.Connection, n: int) -> None:
    if row := db.execute("SELECT words FROM node_words WHERE n = ?", (n,)).fetchone():
        _delete(db, "node_search", [(n, row[0])])
        db.execute("DELETE FROM node_words WHERE n = ?", (n,))


def index_passages(db: sqlite3.Connection, turn_n: int, passages: Iterable[Passage]) -> None:
    """Replace a turn's passages, which come in the order in which they were said."""
    old, new = _stored_blocks(db, turn_n), _blocks(passages)
    if old == new:
        return
    kept = 0
    while kept < min(len(old), len(new)) and old[kept] == new[kept]:
        kept += 1
    first_row = turn_n * _MAX_TURN_BLOCKS + kept
    _delete(db, "passage_search", list(enumerate(map(_block_words, old[kept:]), first_row)))
    db.executemany(
        "INSERT INTO passage_search (rowid, words) VALUES (?, ?)",
        enumerate(map(_block_words, new[kept:]), first_row),
    )
    if new:
        packed = zlib.compress(msgspec.msgpack.encode(new))
        db.execute("INSERT OR REPLACE INTO passages VALUES (?, ?, ?)", (turn_n, len(new), packed))
    else:
        db.execute("DELETE FROM passages WHERE turn = ?", (turn_n,))


def passages_of(db: sqlite3.Connection, turn_n: int) -> list[Passage]:
    return [passage for block in _stored_blocks(db, turn_n) for passage in _passages(block)]


def purge(db: sqlite3.Connection) -> None:
    """Rewrite the index, since FTS5 otherwise only marks removed words as removed."""
    for table in _SEARCH_TABLES:
        db.execute(f"INSERT INTO {table} ({table}) VALUES ('optimize')")


def clear(db: sqlite3.Connection) -> None:
    db.execute("DELETE FROM node_words")
    db.execute("DELETE FROM passages")
    for table in _SEARCH_TABLES:
        db.execute(f"INSERT INTO {table} ({table}) VALUES ('delete-all')")


class SearchIndex:
    """The store's answers to `recall.index.Index`. Make one per request: it keeps what it read."""

    def __init__(
        self, db: sqlite3.Connection, nodes_numbered: Callable[[list[int]], Mapping[int, Node]]
    ) -> None:
        self._db = db
        self._nodes_numbered = nodes_numbered
        self._size: int | None = None
        self._listed: dict[tuple[str, str], str] = {}

    def size(self) -> int:
        query = "SELECT (SELECT count(*) FROM node_words) + (SELECT total(blocks) FROM passages)"
        if self._size is None:
            self._size = int(self._db.execute(query).fetchone()[0])
        return self._size

    def frequency(self, word: str) -> int:
        rows = self._db.execute(
            "SELECT doc FROM node_vocabulary WHERE term = ?1"
            " UNION ALL SELECT doc FROM passage_vocabulary WHERE term = ?1",
            (word,),
        )
        return sum(row[0] for row in rows)

    def words_starting(self, prefix: str) -> dict[str, int]:
        rows = self._db.execute(
            "SELECT term, sum(doc) FROM ("
            " SELECT term, doc FROM node_vocabulary WHERE term >= ?1 AND term <= ?2 UNION ALL"
            " SELECT term, doc FROM passage_vocabulary WHERE term >= ?1 AND term <= ?2"
            ") GROUP BY term",
            (prefix, prefix + "\U0010ffff"),
        )
        return dict(rows)

    def nodes(self, wanted: Sequence[Wanted], types: Sequence[str], limit: int) -> list[Node]:
        among = f" AND {_any_of(map(_type_word, types))}" if types else ""
        rows = self._best_rows("node_search", wanted, among, limit)
        found = self._nodes_numbered(rows)
        return [found[n] for n in rows if n in found]

    def replaced(self, words: Collection[str], limit: int) -> list[Node]:
        return self.nodes([Wanted([_replaced_word(word)], 1) for word in words], (), limit)

    def blocks(self, wanted: Sequence[Wanted], limit: int) -> list[PassageBlock]:
        turns: dict[int, list[_Block]] = {}
        found: dict[tuple[int, int], PassageBlock] = {}
        for rank, row in enumerate(self._best_rows("passage_search", wanted, "", limit)):
            turn_n, place = divmod(row, _MAX_TURN_BLOCKS)
            if turn_n not in turns:
                turns[turn_n] = _stored_blocks(self._db, turn_n)
            turn = turns[turn_n]
            places = [place]
            if rank < _PROMPTS_FOLLOWED and place == 0 and turn and turn[0][1] == "user":
                places += [1, 2, 3, len(turn) - 1]
            for each in places:
                if each < len(turn) and (turn_n, each) not in found:
                    found[turn_n, each] = _with_neighbours(turn, each)
        return list(found.values())

    def _best_rows(
        self, table: str, wanted: Sequence[Wanted], condition: str, limit: int
    ) -> list[int]:
        """Heaviest first, and among equals the most marked, and then the last indexed."""
        query = (
            "SELECT json_group_array(rowid) FROM"
            f" (SELECT rowid FROM {table}(?) ORDER BY rowid DESC LIMIT {_MAX_ROWS_READ})"
        )

        def rows(expression: str) -> set[int]:
            key = (table, expression + condition)
            if key not in self._listed:
                self._listed[key] = self._db.execute(query, key[1:]).fetchone()[0]
            return _ROWS.decode(self._listed[key])

        heaviest = sorted(((weight, _any_of(words)) for words, weight in wanted if words))[::-1]
        # Rows are grouped by the weight found so far, which keeps the work in set operations.
        groups: list[tuple[float, set[int]]] = []
        for weight, expression in heaviest:
            holding = rows(expression)
            others = [other for _, other in heaviest if other != expression][:2]
            if len(holding) == _MAX_ROWS_READ and others:
                # Too common to read whole: the rows that matter have a telling word as well.
                holding |= rows(f"{expression} AND ({' OR '.join(others)})")
            for found, group in list(groups):
                if both := group & holding:
                    group -= both
                    holding -= both
                    groups.append((found + weight, both))
            groups = [pair for pair in (*groups, (weight, holding)) if pair[1]]
        marked = [rows(f'{each} AND "{mark}"') for _, each in heaviest[:1] for mark in _MARKS]
        best: list[int] = []
        for _, group in sorted(groups, key=lambda pair: -pair[0]):
            for tier in (*reversed(marked), group):
                best += sorted(group & tier, reverse=True)[: limit - len(best)]
                group -= tier
            if len(best) == limit:
                break
        return best


def _blocks(passages: Iterable[Passage]) -> list[_Block]:
    blocks: list[_Block] = []
    for (event, speaker), run in groupby(passages, lambda each: (each.event, each.speaker)):
        texts = [(each.text, round(each.weight * 100), round(each.reason * 100)) for each in run]
        for start in range(0, len(texts), _BLOCK_PASSAGES):
            blocks.append((event, speaker, texts[start : start + _BLOCK_PASSAGES]))
    return blocks[:_MAX_TURN_BLOCKS]


def _with_neighbours(blocks: Sequence[_Block], place: int) -> PassageBlock:
    event, speaker, own = blocks[place]

    def beside(other: int) -> list[tuple[str, int, int]]:
        same = 0 <= other < len(blocks) and blocks[other][:2] == (event, speaker)
        return blocks[other][2] if same else []

    before, after = beside(place - 1)[-_NEIGHBOURS:], beside(place + 1)[:_NEIGHBOURS]
    replies = speaker != "user" and blocks[0][1] == "user"
    return PassageBlock(
        _passages((event, speaker, [*before, *own, *after])),
        range(len(before), len(before) + len(own)),
        _passages(blocks[0])[:_NEIGHBOURS] if replies else (),
    )


def _passages(block: _Block) -> list[Passage]:
    event, speaker, texts = block
    return [Passage(text, event, speaker, weight / 100, why / 100) for text, weight, why in texts]


def _stored_blocks(db: sqlite3.Connection, turn_n: int) -> list[_Block]:
    row = db.execute("SELECT packed FROM passages WHERE turn = ?", (turn_n,)).fetchone()
    return _DECODER.decode(zlib.decompress(row[0])) if row else []


def _block_words(block: _Block) -> str:
    marks = _MARKS[: max(weight + reason for _, weight, reason in block[2]) // 60]
    return _joined({*marks, *answering_terms(" ".join(text for text, *_ in block[2]))})


def _joined(words: set[str]) -> str:
    return " ".join(sorted(word for word in words if len(word) <= _MAX_WORD_CHARS))


def _type_word(node_type: str) -> str:
    """A word that no text yields, and that marks every node of one type."""
    return f"§{node_type}"


def _replaced_word(word: str) -> str:
    """Replaced nodes have a vocabulary of their own, because every answer is checked against it."""
    return f"†{word}"


def _any_of(words: Iterable[str]) -> str:
    quoted = ('"' + word.replace('"', '""') + '"' for word in sorted(words))
    return f"({' OR '.join(quoted)})"


def _delete(db: sqlite3.Connection, table: str, rows: Sequence[tuple[int, str]]) -> None:
    db.executemany(f"INSERT INTO {table} ({table}, rowid, words) VALUES ('delete', ?, ?)", rows)
