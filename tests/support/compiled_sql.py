"""Lets every engine in a test process reuse the SQL that an earlier engine compiled.

Each test opens its own database, and SQLAlchemy caches compiled statements by engine, so compiling
took a third of a test's time. Only the statements are shared, never connections or rows.
"""

from sqlalchemy import Engine, event


class _CacheByDialectClass(dict):
    """SQLAlchemy begins each key with the engine's own dialect. This uses the dialect's class."""

    def get(self, key):
        return super().get((type(key[0]), *key[1:]))

    def __setitem__(self, key, compiled):
        super().__setitem__((type(key[0]), *key[1:]), compiled)


_CACHE = _CacheByDialectClass()


@event.listens_for(Engine, "engine_connect")
def _use_the_shared_cache(connection):
    connection.execution_options(compiled_cache=_CACHE)
