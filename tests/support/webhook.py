"""A sportsbook's receiver of boosts."""

import base64
import json

from tests.support.loopback import Reply, StandIn

SECRET = "whsec_" + base64.b64encode(b"a made-up secret of 32 bytes....").decode()


class Receiver(StandIn):
    def __init__(self):
        super().__init__()
        self.taken = []

    def reply(self, request):
        self.taken.append(json.loads(request.body))
        return Reply(status=204)
