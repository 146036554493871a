"""Counts what a call asks of the database."""

from contextlib import contextmanager

from sqlalchemy import Engine, event


@contextmanager
def counting():
    """Count the transactions, and the statements that read."""
    seen = {"statements": 0, "transactions": 0}

    def on_statement(_connection, _cursor, statement, *_):
        seen["statements"] += statement.startswith(("SELECT", "WITH"))

    def on_begin(_connection):
        seen["transactions"] += 1

    listeners = {"before_cursor_execute": on_statement, "begin": on_begin}
    for name, listener in listeners.items():
        event.listen(Engine, name, listener)
    try:
        yield seen
    finally:
        for name, listener in listeners.items():
            event.remove(Engine, name, listener)
