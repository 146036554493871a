"""Sells calls over x402 v2: verify, run, then settle. The desk holds no wallet."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any

import msgspec

from oddsdesk.model.access import Key, Usage
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import Settings
from oddsdesk.outlets.facilitator import NAME, X402_VERSION, Facilitator, PaymentSettlement
from oddsdesk.outlets.facilitator_key import FacilitatorKey
from oddsdesk.services.context import Context

PRICING_ROUTE = "/.well-known/oddsdesk-pricing.json"

_MICRO = 10**6  # The asset is a dollar token with six decimals, as USDC is.
_TIME_TO_PAY_SECONDS = 120

log = logging.getLogger(__name__)


class _Authorization(msgspec.Struct):
    payer: Annotated[str, msgspec.Meta(pattern=r"\A0x[0-9a-fA-F]{40}\Z")] = msgspec.field(
        name="from"
    )
    nonce: Annotated[str, msgspec.Meta(pattern=r"\A0x[0-9a-fA-F]{64}\Z")]


class _Signed(msgspec.Struct):
    authorization: _Authorization


class _Payment(msgspec.Struct):
    version: int = msgspec.field(name="x402Version")
    accepted: dict[str, Any]
    payload: _Signed


def requirements_of(settings: Settings, usd: Decimal) -> dict[str, Any]:
    return {
        "scheme": "exact",
        "network": settings.x402_network,
        "amount": str(int(usd * _MICRO)),
        "asset": settings.x402_asset,
        "payTo": settings.x402_pay_to,
        "maxTimeoutSeconds": _TIME_TO_PAY_SECONDS,
        "extra": {"name": settings.x402_asset_name, "version": settings.x402_asset_version},
    }


@dataclass
class Sale:
    context: Context
    key: Key
    tool: str
    usd: Decimal
    base_url: str
    payment: Any
    settlement: dict[str, Any] | None = None

    @contextmanager
    def paid(self) -> Iterator[None]:
        """Hold the payment while the call runs, and settle it only if nothing is raised."""
        if self.payment is None:
            raise self._required("This key has no credits, but the call can be paid for.")
        settings, payment_id = self.context.settings, self._identify()
        settings.require_reachable(NAME, settings.x402_facilitator_url or "")
        secret = settings.x402_facilitator_secret
        key_id = settings.x402_facilitator_key_id
        key = FacilitatorKey(key_id, secret.get_secret_value()) if secret else None
        facilitator = Facilitator(
            self.context.http,
            settings.x402_facilitator_url or "",
            key,
            self.payment,
            self._requirements,
        )
        # Before the claim, or anyone could use up another's nonce with a forged signature.
        if not (verdict := facilitator.verify()).is_valid:
            raise self._required(f"The payment is not valid ({_reason(verdict.invalid_reason)}).")
        with self.context.store.write(alone=False) as db:
            if not db.payments.claim(
                payment_id, self.key.id, self.tool, self.context.clock(), self._micro_usd
            ):
                raise self._required("This payment has been used. Sign a new one.")
        try:
            yield
        except BaseException:
            self._release(payment_id)
            raise
        self._settle(facilitator, payment_id)

    def _identify(self) -> str:
        try:
            payment = msgspec.convert(self.payment, _Payment)
        except msgspec.ValidationError:
            raise self._required(
                "The payment is not an x402 v2 authorization of a transfer."
            ) from None
        agreed = ("scheme", "network", "amount", "asset", "payTo")
        if payment.version != X402_VERSION or any(
            str(payment.accepted.get(name)).lower() != self._requirements[name].lower()
            for name in agreed
        ):
            raise self._required("The payment is not for this price, asset, network and payee.")
        signed = payment.payload.authorization
        return hashlib.sha256(f"{signed.payer}\n{signed.nonce}".lower().encode()).hexdigest()

    def _settle(self, facilitator: Facilitator, payment_id: str) -> None:
        try:
            settlement = facilitator.settle()
        except Refusal as failure:
            if failure.code == "outcome_uncertain":
                raise Refusal(
                    "outcome_uncertain",
                    f"{NAME} did not say whether it settled the payment, so the answer is "
                    "withheld. Check the chain before you pay again.",
                ) from None
            why = failure.message if failure.code == "not_configured" else "it cannot be reached"
            settlement = PaymentSettlement(success=False, error_reason=why)
        if not settlement.success:
            self._release(payment_id)
            raise self._required(
                f"The payment was not settled ({_reason(settlement.error_reason)})."
            )
        self.settlement = msgspec.to_builtins(settlement)
        usage = Usage(self.tool, 1, 0, self._micro_usd)
        try:
            with self.context.store.write(alone=False) as db:
                db.payments.settle(payment_id, msgspec.json.encode(settlement).decode())
                db.keys.count(self.key.id, self.context.clock(), usage)
        except Exception:  # The money has moved, so the answer is owed.
            log.exception("Payment %s was settled, but that could not be saved", payment_id)

    def _release(self, payment_id: str) -> None:
        with self.context.store.write(alone=False) as db:
            db.payments.release(payment_id)

    def _required(self, cause: str) -> Refusal:
        offer = {
            "status": 402,
            "price_usd": float(self.usd),
            "x402Version": X402_VERSION,
            "resource": {"url": f"{self.base_url}/v1/{self.tool}", "mimeType": "application/json"},
            "accepts": [self._requirements],
            "pricing_url": self.base_url + PRICING_ROUTE,
            "hint": "Repeat the call with a signed payment: in the PAYMENT-SIGNATURE header on "
            'REST, or in _meta["x402/payment"] on MCP. Or ask the operator for credits.',
        }
        return Refusal("payment_required", cause, fields=offer)

    @property
    def _requirements(self) -> dict[str, Any]:
        return requirements_of(self.context.settings, self.usd)

    @property
    def _micro_usd(self) -> int:
        return int(self.usd * _MICRO)


def _reason(given: str | None) -> str:
    return (given or "no reason was given")[:200]
