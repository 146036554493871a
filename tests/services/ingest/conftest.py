import pytest

from tests.feeds.samples import Importer


@pytest.fixture
def importer(desk, tmp_path):
    return Importer(desk, tmp_path)
