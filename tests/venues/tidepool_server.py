"""A stand-in for the made-up venue."""

from tests.support.venue_server import VenueServer


class Tidepool(VenueServer):
    ROUTES = (("/pools", "_pools"), ("/ladders/(.+)", "_ladder"))

    def __init__(self):
        super().__init__()
        self.pools, self.ladders = [], {}

    @property
    def environment(self):
        return {"ODDSDESK_TIDEPOOL_URL": self.url}

    def _pools(self, query):
        named = query["named"].split(",") if "named" in query else None
        return {"pools": [each for each in self.pools if not named or each["pool"] in named]}

    def _ladder(self, query, name):
        return {"ladder": name} | self.ladders[name]
