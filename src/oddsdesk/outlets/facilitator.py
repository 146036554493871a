"""Calls an x402 v2 facilitator, which checks payments and puts them on their chain."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from oddsdesk.model.refusal import Refusal
from oddsdesk.outlets.facilitator_key import FacilitatorKey

if TYPE_CHECKING:
    from oddsdesk.net.http import Http

NAME = "The payment facilitator"
X402_VERSION = 2

_SETTLING_SECONDS = 90
"""A facilitator answers only once the chain has confirmed the transfer."""
_NOT_LET_IN = (401, 403)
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
    key: FacilitatorKey | None
    payment: Mapping[str, Any]
    requirements: Mapping[str, Any]

    def verify(self) -> PaymentVerdict:
        try:
            return self._post("verify", PaymentVerdict)
        except Refusal as failure:
            if failure.code == "not_configured":
                raise Refusal(failure.code, f"{failure.message} Nothing was charged.") from None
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
        from oddsdesk.net.http import RequestLimits

        body = {
            "x402Version": X402_VERSION,
            "paymentPayload": self.payment,
            "paymentRequirements": self.requirements,
        }
        url = f"{self.base_url}/{action}"
        token = self.key and self.key.token_for(url)
        response = self.http.post_json(
            NAME,
            url,
            msgspec.json.encode(body),
            {"authorization": f"Bearer {token}"} if token else None,
            secrets=[token] if token else (),
            limits=RequestLimits(_SETTLING_SECONDS) if action == "settle" else RequestLimits(),
        )
        try:
            return msgspec.json.decode(response.body, type=reply)
        except msgspec.DecodeError:
            if response.status in _NOT_LET_IN:
                raise Refusal(
                    "not_configured",
                    f"{NAME} did not let this desk in ({response.status}). Its operator should "
                    "check x402_facilitator_key_id and x402_facilitator_secret.",
                ) from None
            raise Refusal("outcome_uncertain", f"{NAME} answered {response.status}.") from None
