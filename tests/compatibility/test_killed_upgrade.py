"""An upgrade from 0.1.0 can be killed at any point."""

import json
import shutil
from pathlib import Path

import pytest

from oddsdesk import Desk
from oddsdesk.model.time import parse_instant
from tests.support.stores import run_sql
from tests.support.upgrades import checksums, columns_in, open_and_die

RELEASE = Path(__file__).parent / "0.1.0"


@pytest.mark.slow
@pytest.mark.parametrize(("writes", "is_migrated"), [(3, False), (40, False), (80, True)])
def test_a_killed_upgrade_loses_nothing_and_the_next_start_ends_it(
    home, clock, writes, is_migrated
):
    shutil.copytree(RELEASE / "home", home)
    kept = json.loads((RELEASE / "kept.json").read_text())
    clock.now = parse_instant(kept["now"])
    url = f"sqlite:///{home / 'oddsdesk.db'}"
    before = checksums(url, columns := columns_in(url))

    assert open_and_die(home, writes)

    assert (run_sql(home, "SELECT * FROM alembic_version") != [("0008",)]) == is_migrated
    assert checksums(url, columns) == before
    with Desk(home, clock=clock) as desk:
        assert desk.call("search_markets", query="bridge")["data"]
    assert checksums(url, columns) == before
