from contextlib import closing

import pytest

from oddsdesk.services.context import Context
from oddsdesk.services.markets.sync import sync_venue


@pytest.fixture
def sync(desk, clock):
    with closing(Context(clock=clock)) as context:
        yield lambda venue, **options: sync_venue(context, venue, **options)
