import shutil
import signal

import pytest

from oddsdesk.services.context import Context
from tests.manual import world
from tests.manual.terminal import Terminal
from tests.support.paths import ROOT


@pytest.fixture
def newcomer(odds_api, espn, kalshi, polymarket, polymarket_us, clock, tmp_path, monkeypatch):
    """A terminal in a clone, with no home, no key and ESPN off. The clock stands still."""
    clock.set(world.NOW)
    monkeypatch.setattr(
        Context.__init__, "__defaults__", (None, clock)
    )  # No command takes a clock.
    for held in (
        kalshi.series,
        kalshi.events,
        kalshi.markets,
        polymarket.events,
        polymarket.markets,
    ):
        held.clear()
    # Otherwise two pages of a sync are one capture or two, as a real second ends between them.
    monkeypatch.setattr("tests.support.polymarket.from_now", lambda _: world.NOW)
    world.stock(odds_api, espn, kalshi, polymarket, polymarket_us)
    for name in ("ODDSDESK_ODDS_API_KEY", "ODDSDESK_ESPN"):
        monkeypatch.delenv(name)
    for name in ("HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    handlers = {each: signal.getsignal(each) for each in (signal.SIGINT, signal.SIGTERM)}
    yield Terminal(tmp_path)
    for each, handler in handlers.items():  # `listen` replaces them.
        signal.signal(each, handler)


@pytest.fixture(scope="session")
def stocked_home(tmp_path_factory):
    """Filled by the first test that needs it, since the stand-ins last for one test."""
    return tmp_path_factory.mktemp("stocked") / "home"


@pytest.fixture
def terminal(newcomer, home, stocked_home):
    """The same, on a desk that has the venues' markets and the prices of `examples/odds.csv`."""
    if stocked_home.exists():
        shutil.copytree(stocked_home, home)
        return newcomer
    for command in ("oddsdesk import examples/odds.csv", "oddsdesk sync --full"):
        assert newcomer.type(command)[0] == 0
    shutil.copytree(home, stocked_home)
    return newcomer
