"""The check that keeps a venue's name inside its folder."""

import sys

import pytest

from scripts.check_venue_names import faults_in
from tests.support.programs import finish


def faults(folder, name, text):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)
    return faults_in(folder)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("services/a.py", "from oddsdesk.venues.kalshi import client"),
        ("services/a.py", "import oddsdesk.venues.polymarket.wire"),
        ("services/a.py", "is_first = venue == 'kalshi'"),
        ("services/a.py", "market_id = f'polymarket:{key}'"),
        ("services/a.py", "def at_kalshi(): ..."),
        ("services/a.py", "call(is_polymarket=True)"),
        ("services/a.py", "address = settings.kalshi_url"),
        ("store/a.py", "query = \"SELECT 1 WHERE venue = 'kalshi'\""),
        ("net/kalshi_key.py", ""),
        ("venues/base.py", "KALSHI = 1"),
        ("venues/kalshi/a.py", "from oddsdesk.venues.polymarket import ids"),
        ("surfaces/a.html", "{% if feed in ('kalshi', 'other') %}{% endif %}"),
        ("surfaces/a.html", '<a href="/markets?venue=polymarket">More</a>'),
    ],
)
def test_a_venue_named_in_code_is_a_fault(tmp_path, name, text):
    (fault,) = faults(tmp_path, name, text)

    assert fault.startswith(f"{name}:1:")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("venues/kalshi/a.py", "KALSHI = 'kalshi'"),
        ("services/a.py", '"""Kalshi."""  # Polymarket'),
        ("services/a.py", "help = 'Search Kalshi and Polymarket.'"),
        ("services/a.py", "whole_cents = settings.kalshi_whole_cents"),
        ("surfaces/a.html", "<p>Prices at Kalshi</p>{{ heading('Prices at Kalshi') }}"),
    ],
)
def test_prose_released_settings_and_its_own_folder_may_name_a_venue(tmp_path, name, text):
    assert faults(tmp_path, name, text) == []


def test_the_command_fails_on_a_fault(tmp_path, pytestconfig):
    (tmp_path / "a.py").write_text("venue = 'kalshi'")

    command = sys.executable, "-m", "scripts.check_venue_names", str(tmp_path)
    finished = finish(*command, cwd=pytestconfig.rootpath)

    assert (finished.returncode, finished.stdout.splitlines()[0]) == (1, "a.py:1: kalshi in kalshi")


def test_the_registry_loads_no_venue_until_one_is_used():
    code = "import sys, oddsdesk.venues.registry; print(*sys.modules)"

    loaded = finish(sys.executable, "-c", code).stdout.split()

    assert [name for name in loaded if "oddsdesk.venues." in name] == ["oddsdesk.venues.registry"]
