import gc
import os
import shutil
from contextlib import closing
from pathlib import Path

import pytest
import stamina
from hypothesis import HealthCheck, settings

from oddsdesk import Desk
from oddsdesk.services.context import Context
from tests.no_network import sitecustomize
from tests.support.certificates import self_signed
from tests.support.clock import Clock
from tests.support.gate import Gate
from tests.support.odds_api import KEY, OddsApi
from tests.support.paths import PRIVATE_DATA
from tests.support.stores import on_one_machine

pytest_plugins = [
    "tests.support.compiled_sql",
    "tests.support.espn",
    "tests.support.many_machines",
    "tests.support.served",
    "tests.support.venues",
    "tests.support.streams",
    "tests.support.sockets",
]

gc.set_threshold(50_000)  # As the command does.

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # What is loaded by now lives to the end, so searching it for garbage is waste.


def pytest_runtest_setup(item):
    if item.get_closest_marker("private_data") and not PRIVATE_DATA.is_dir():
        reason = f"the private feed data is not at {PRIVATE_DATA}"
        if os.environ.get("REQUIRE_PRIVATE_DATA"):
            pytest.fail(reason)
        pytest.skip(reason)


@pytest.fixture(scope="session", autouse=True)
def _sealed_environment(request, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.upper().startswith(("ODDSDESK_", "AWS_", "PG")) or name.upper().endswith(
                "_PROXY"
            ):
                patch.delenv(name)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # Hundreds of processes start.
        patch.setenv("ODDSDESK_OFFLINE", "1")
        patch.setenv("ODDSDESK_VENUES", "none")  # Until a test has their stand-ins running.
        if not any(item.get_closest_marker("interop") for item in request.session.items):
            # Only installing needs the public authorities, which every HTTP client would load.
            # The S3 client refuses to start with none at all.
            _, authority = self_signed(tmp_path_factory.mktemp("authority"))
            patch.setenv("SSL_CERT_FILE", str(authority))
            patch.delenv("SSL_CERT_DIR", raising=False)
        patch.setenv("PYTHONPATH", str(Path(sitecustomize.__file__).parent))
        yield


@pytest.fixture(scope="session")
def migrated_home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("migrated")
    with on_one_machine(), Desk(folder) as desk:
        desk.call("list_events")
    return folder


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Not yet made, as on a first run."""
    monkeypatch.setenv("ODDSDESK_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def desk(home, clock, migrated_home):
    shutil.copytree(migrated_home, home, dirs_exist_ok=True)
    with Desk(home, clock=clock) as opened:
        yield opened


@pytest.fixture
def context(desk, home, clock):
    """The same home as `desk`, as another process would have it."""
    with closing(Context(home, clock)) as opened:
        yield opened


@pytest.fixture
def gate(desk, context, tmp_path):
    ready = Gate(desk, context, tmp_path)
    ready.price()
    return ready


@pytest.fixture
def odds_api(clock, monkeypatch):
    with OddsApi(clock) as server, stamina.set_testing(True, attempts=100, cap=True):
        monkeypatch.delenv("ODDSDESK_OFFLINE", raising=False)
        monkeypatch.setenv("ODDSDESK_ODDS_API_URL", server.url)
        monkeypatch.setenv("ODDSDESK_ODDS_API_KEY", KEY)
        yield server


@pytest.fixture
def anyio_backend():
    return "asyncio"
