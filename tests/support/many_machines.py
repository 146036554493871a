"""`pytest --many-machines` gives every test its own PostgreSQL database and S3 prefix."""

import secrets
import signal

import pytest

from oddsdesk.store.core.postgresql import PostgreSql
from tests.support.servers import postgresql, seaweedfs
from tests.support.stores import DATABASE_URL, OBJECT_STORE_URL

BUCKET = "desks"


def pytest_addoption(parser):
    parser.addoption("--many-machines", action="store_true", help="use PostgreSQL and SeaweedFS")


def pytest_collection_modifyitems(config, items):
    other = "one_machine" if config.getoption("many_machines") else "many_machines"
    config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker(other)])
    items[:] = [item for item in items if not item.get_closest_marker(other)]


@pytest.fixture(scope="session")
def database_server(_sealed_environment):
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # The servers are then stopped too.
    with postgresql() as server:
        yield server


@pytest.fixture(scope="session")
def _template(database_server):
    name = database_server.create()
    PostgreSql(database_server.url(name)).close()
    return name


@pytest.fixture(scope="session")
def _bucket(_sealed_environment):
    with seaweedfs(BUCKET) as environment, pytest.MonkeyPatch.context() as patch:
        for name, value in environment.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(autouse=True)
def new_store(request, monkeypatch):
    """Call it before opening a second home that must share nothing with the first."""
    if not request.config.getoption("many_machines"):
        yield lambda: None
        return
    server, template, _ = map(request.getfixturevalue, ("database_server", "_template", "_bucket"))
    made = []

    def use_new():
        made.append(server.create(f"TEMPLATE {template} STRATEGY FILE_COPY"))
        monkeypatch.setenv(DATABASE_URL, server.url(made[-1]))
        monkeypatch.setenv(OBJECT_STORE_URL, f"s3://{BUCKET}/{secrets.token_hex(6)}")

    use_new()
    yield use_new
    for name in made:
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")
