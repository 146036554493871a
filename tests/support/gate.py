"""A desk with an approver and an even game, and the steps of a boost."""

import hashlib
import json

from oddsdesk.model.proposals import Approver
from oddsdesk.model.time import rfc3339
from oddsdesk.services.gate.audit_log import attempt
from oddsdesk.services.gate.decisions import decide
from tests.support.payloads import game, h2h, load
from tests.support.stores import run_sql

PASSPHRASE = "correct horse battery"
TELEGRAM_ID = 7001
EVEN = {"a": h2h(1.9, 1.9), "b": h2h(1.95, 1.95)}
"""The fair odds are 2, so the envelope ends at 2.1."""


def approver(salt=b"made-up salt"):
    """Return an approver whose hash names the least cost, so that a login takes no time.

    The tests of `oddsdesk approver` make and check hashes at the full cost.
    """
    hashed = hashlib.scrypt(PASSPHRASE.encode(), salt=salt, n=2, r=1, p=1)
    return Approver("lead", f"scrypt:2:1:1:{salt.hex()}:{hashed.hex()}", TELEGRAM_ID)


class Gate:
    def __init__(self, desk, context, folder):
        self.desk, self.context, self.folder = desk, context, folder
        with context.store.write() as db:
            db.approvers.put(approver())

    def price(self, books=EVEN, **details):
        """As of this moment."""
        return load(self.desk, self.folder, {rfc3339(self.context.clock()): game(books, **details)})

    def propose(self, **changes):
        usual = {"event_id": "game-1", "market_type": "h2h", "outcome": "home"}
        return self.desk.call(
            "propose_boost", **usual | {"boosted_odds": 2.1, "max_stake": 50} | changes
        )

    def pending(self, **changes):
        answer = self.propose(**changes)
        assert answer["ok"], answer
        return answer["data"]["proposal_id"]

    def decide(self, decision, proposal_id):
        """Decide as a channel does once it knows who is deciding."""
        with self.context.store.read() as db:
            shown = db.proposals.get(proposal_id)
        with attempt(self.context, "approver:lead", decision) as trying:
            decide(trying, decision, shown, approver(), "terminal")

    def token(self, proposal_id):
        return self.desk.call("approve_proposal", proposal_id=proposal_id)["data"]["token"]

    def approved(self, **changes):
        """The arguments of `publish_boost`."""
        proposal_id = self.pending(**changes)
        self.decide("approve", proposal_id)
        return {"proposal_id": proposal_id, "token": self.token(proposal_id)}

    def publish(self, arguments):
        return self.desk.call("publish_boost", **arguments)

    def row(self, proposal_id):
        rows = self.desk.call("list_proposals", limit=100)["data"]
        return next(row for row in rows if row["proposal_id"] == proposal_id)

    def liability(self):
        return self.desk.call("list_proposals")["meta"]["total_liability"]

    def sql(self, statement):
        return run_sql(self.context.home, statement)

    def log(self):
        rows = self.sql("SELECT entry FROM audit_entries ORDER BY namespace, seq")
        return [json.loads(entry) for (entry,) in rows]

    def boosts(self):
        return [proposal_id for (proposal_id,) in self.sql("SELECT proposal_id FROM boosts")]

    def journal(self):
        path = self.context.home / "boosts.jsonl"
        return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []
