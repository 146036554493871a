import shutil

import pytest

from oddsdesk.store.tape import sealing
from tests.support.streams import delta, snapshot


class DatabaseFile:
    """Does to a home's SQLite file what an operator or an accident might."""

    def __init__(self, desk, context, folder):
        self.users = desk, context
        self.path, self.copy = context.home / "oddsdesk.db", folder / "older.db"

    def close(self):
        for user in self.users:
            user.close()

    def keep_copy(self):
        self.close()
        shutil.copy(self.path, self.copy)

    def put_copy_back(self):
        self.close()
        shutil.copy(self.copy, self.path)

    def remove(self):
        self.close()
        self.path.unlink()

    def cut(self, size):
        self.close()
        self.path.write_bytes(self.path.read_bytes()[:size])


@pytest.fixture
def database(desk, context, tmp_path):
    return DatabaseFile(desk, context, tmp_path)


@pytest.fixture
def import_tape(stream, monkeypatch):
    """Imports a book whose bid at 0.41 grows by one each second, as several files."""
    monkeypatch.setattr(sealing, "ROWS_A_FILE", 2)
    changes = [(n * 1000, delta("yes", "0.41", "1")) for n in range(1, 16)]
    return lambda **options: stream((0, snapshot()), *changes, **options)


@pytest.fixture
def stored(context):
    """Returns the address of every object, and of every file of a journal."""

    def stored():
        objects = context.store.objects
        journals = map(str, context.home.glob("journals/*/*"))
        return {*map(objects.address, objects.list()), *journals}

    return stored
