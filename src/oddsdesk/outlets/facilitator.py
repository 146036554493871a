"""Calls an x402 v2 facilitator, which checks payments and puts them on their chain."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from oddsdesk.model.refusal import Refusal

if TYPE_CHECKING:
    from oddsdesk.net.http import Http

NAME = "The payment facilitator"
X402_VERSION = 2

_PENDING = "settlement_pending"
"""The error for a transfer that was broadcast but is unconfirmed. Asking again is safe."""

T = TypeVar("T")


class PaymentVerdict(msgspec.Struct, rename="camel"):
    is_valid: bool
    invalid_reason: str | None = None


class PaymentSettlement(msgspec.Struct, rename="camel", omit_defaults=True):
    success: bool
    transaction: str | None = None
    network: str | None = None
    payer: str | None = None
    error_reason: str | None = None


@dataclass(frozen=True)
class Facilitator:
    http: "Http"
    base_url: str
    payment: Mapping[str, Any]
    requirements: Mapping[str, Any]

    def verify(self) -> PaymentVerdict:
        try:
            return self._post("verify", PaymentVerdict)
        except Refusal:
            raise Refusal(
                "upstream_unavailable", f"{NAME} could not check the payment. Nothing was charged."
            ) from None

    def settle(self) -> PaymentSettlement:
        """Settle the payment, refusing with `outcome_uncertain` if the money may have moved."""
        if (first := self._post("settle", PaymentSettlement)).error_reason != _PENDING:
            return first
        with suppress(Refusal):
            if (second := self._post("settle", PaymentSettlement)).success:
                return second
        raise Refusal("outcome_uncertain", f"{NAME} has not seen the transfer confirmed.")

    def _post(self, action: str, reply: type[T]) -> T:
        body = {
            "x402Version": X402_VERSION,
            "paymentPayload": self.payment,
            "paymentRequirements": self.requirements,
        }
        response = self.http.post_json(NAME, f"{self.base_url}/{action}", msgspec.json.encode(body))
        try:
            return msgspec.json.decode(response.body, type=reply)
        except msgspec.DecodeError:
            raise Refusal("outcome_uncertain", f"{NAME} answered {response.status}.") from None
