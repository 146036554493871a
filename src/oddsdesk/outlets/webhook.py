"""Sends a message as a Standard Webhook."""

import base64
import hmac
from typing import TYPE_CHECKING

from oddsdesk.model.messages import Message
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import Instant, seconds

if TYPE_CHECKING:
    from oddsdesk.net.http import Http


def send(http: "Http", name: str, url: str, secret: str, message: Message, now: Instant) -> None:
    """Sign and post a message. Every attempt has its id, by which the receiver drops repeats."""
    key = base64.b64decode(secret.removeprefix("whsec_"))
    signed = f"{message.id}.{seconds(now)}.{message.body}".encode()
    headers = {
        "webhook-id": message.id,
        "webhook-timestamp": str(seconds(now)),
        "webhook-signature": "v1," + base64.b64encode(hmac.digest(key, signed, "sha256")).decode(),
    }
    status = http.post_json(name, url, message.body.encode(), headers).status
    if not 200 <= status < 300:
        raise Refusal("upstream_unavailable", f"{name} answered {status}.")
