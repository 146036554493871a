"""Implements the table `contract_search` with FTS5 in SQLite and a `tsvector` in PostgreSQL."""

import hashlib
import sqlite3
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple, Protocol

from sqlalchemy import Connection, Row, text

from oddsdesk.model.words import SearchWords

# A tsvector holds 16,383 positions and one megabyte.
_WORDS_A_PART = 5000
_LONGEST_LEXEME = 32


class IndexEntry(NamedTuple):
    """One contract's row in the index. Its texts are normalised words separated by spaces."""

    position: int
    title: str
    around: str
    facets: str


class Match(NamedTuple):
    """A query of the index. A spelling of several words matches only if they are adjacent."""

    wanted: SearchWords
    facets: Sequence[Sequence[str]]
    """Groups of filter tokens. A match needs one token from each group."""
    without: Sequence[str]
    """Filter tokens that a match must not have."""


Rows = Sequence[Row[*tuple[Any, ...]]]


class TextIndex(Protocol):
    condition: str
    """SQL that holds for the rows that match `:query`."""

    compacting: str
    """SQL that merges the index after many changes, so that a word is one list again."""

    def query(self, match: Match) -> str: ...

    def run(self, connection: Connection, sql: str, values: Mapping[str, object]) -> Rows: ...

    def insert(self, connection: Connection, entries: Sequence[IndexEntry]) -> None: ...


def index_of(connection: Connection) -> TextIndex:
    return _Fts5() if connection.dialect.name == "sqlite" else _TsVectors()


class _Fts5:
    condition = "contract_search MATCH :query"
    compacting = "INSERT INTO contract_search (contract_search) VALUES ('optimize')"

    def query(self, match: Match) -> str:
        """Build an FTS5 query with everything quoted, so that `AND` or `NEAR` is a plain word."""
        column = "title: " if match.wanted.is_in_title else ""
        words = _words(match.wanted, '"{}"'.format, " AND ", " OR ")
        facets = (_any_of(group, '"{}"'.format, " OR ") for group in match.facets)
        needed = " AND ".join([*([f"{column}({words})"] if words else []), *facets])
        return " NOT ".join([f"({needed})", *map('"{}"'.format, match.without)])

    def run(self, connection: Connection, sql: str, values: Mapping[str, object]) -> Rows:
        return connection.exec_driver_sql(sql, values).all()

    def insert(self, connection: Connection, entries: Sequence[IndexEntry]) -> None:
        connection.exec_driver_sql(
            "INSERT INTO contract_search (rowid, title, around, facets) VALUES (?, ?, ?, ?)",
            [tuple(entry) for entry in entries],
        )


class _TsVectors:
    """The PostgreSQL index. It is given SQLite's stems, as its own would find other markets."""

    condition = "words @@ CAST(:query AS tsquery)"
    compacting = "SELECT gin_clean_pending_list('contract_search_words')"

    def query(self, match: Match) -> str:
        groups = (*match.wanted.spellings, *match.facets, match.without)
        lexemes = _lexemes({word for group in groups for each in group for word in each.split()})
        weights = "A" if match.wanted.is_in_title else "AB"

        def phrase(spelling: str) -> str:
            return f"({' <-> '.join(f'{lexemes[word]}:{weights}' for word in spelling.split())})"

        words = _words(match.wanted, phrase, " & ", " | ")
        facets = (_any_of(group, lexemes.__getitem__, " | ") for group in match.facets)
        unwanted = (f"!{lexemes[token]}" for token in match.without)
        return " & ".join([*([f"({words})"] if words else []), *facets, *unwanted])

    def run(self, connection: Connection, sql: str, values: Mapping[str, object]) -> Rows:
        return connection.execute(text(sql), values).all()

    def insert(self, connection: Connection, entries: Sequence[IndexEntry]) -> None:
        weighted = [
            [
                (word, weight)
                for part, weight in ((entry.title, "A"), (entry.around, "B"), (entry.facets, "C"))
                for word in part.split()[:_WORDS_A_PART]
            ]
            for entry in entries
        ]
        lexemes = _lexemes({word for words in weighted for word, _ in words})
        vectors = [
            " ".join(f"{lexemes[word]}:{at}{weight}" for at, (word, weight) in enumerate(words, 1))
            for words in weighted
        ]
        columns = map(list, zip(*entries, strict=True))
        texts = dict(zip(("ids", "titles", "arounds", "facets"), columns, strict=True))
        connection.execute(
            text(
                "INSERT INTO contract_search SELECT rowid, CAST(words AS tsvector), title, around, "
                "facets FROM unnest(CAST(:ids AS bigint[]), CAST(:vectors AS text[]), "
                "CAST(:titles AS text[]), CAST(:arounds AS text[]), CAST(:facets AS text[])) "
                "AS new (rowid, words, title, around, facets)"
            ),
            texts | {"vectors": vectors},
        )


def _any_of(choices: Iterable[str], written: Callable[[str], str], either: str) -> str:
    return f"({either.join(map(written, choices))})"


def _words(wanted: SearchWords, written: Callable[[str], str], both: str, either: str) -> str:
    return both.join(_any_of(each, written, either) for each in wanted.spellings)


def _lexemes(words: Collection[str]) -> dict[str, str]:
    """Return each word's FTS5 stem as a short run of ASCII letters and digits."""
    listed = list(words)
    with closing(sqlite3.connect(":memory:")) as scratch:
        scratch.execute("CREATE VIRTUAL TABLE words USING fts5(word, tokenize = 'porter ascii')")
        scratch.execute("CREATE VIRTUAL TABLE stems USING fts5vocab(words, instance)")
        scratch.executemany("INSERT INTO words (rowid, word) VALUES (?, ?)", enumerate(listed))
        stems = scratch.execute("SELECT doc, CAST(term AS BLOB) FROM stems")
        return {listed[number]: _plain(stem) for number, stem in stems}


def _plain(stem: bytes) -> str:
    is_plain = stem.isalnum() and len(stem) <= _LONGEST_LEXEME
    return stem.decode() if is_plain else hashlib.sha256(stem).hexdigest()[:_LONGEST_LEXEME]
