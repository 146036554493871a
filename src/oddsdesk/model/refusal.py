"""Defines `Refusal`, the one error with which the desk declines a request."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NotRequired

from typing_extensions import TypedDict

Code = Literal[
    "not_found",
    "invalid_argument",
    "not_configured",
    "ambiguous_line",
    "insufficient_reference",
    "stale_reference",
    "outside_envelope",
    "approval_pending",
    "approval_denied",
    "not_approved",
    "invalid_token",
    "token_used",
    "expired",
    "unauthenticated",
    "forbidden",
    "credits_exhausted",
    "payment_required",
    "rate_limited",
    "budget_exhausted",
    "output_too_large",
    "upstream_unavailable",
    "upstream_changed",
    "outcome_uncertain",
    "internal",
]


class Missing(TypedDict):
    """An input that was left out of an answer, with the reason."""

    what: str
    why: str
    reason: NotRequired[str]
    market_type: NotRequired[str]
    subject: NotRequired[str]
    line: NotRequired[float]
    count: NotRequired[int]
    """How many entries with this reason it stands for."""


def each_once(missing: Iterable[Missing]) -> list[Missing]:
    return list({frozenset(entry.items()): entry for entry in missing}.values())


class Refusal(Exception):
    """A request that gets no answer. The message says what to do next and holds no secret."""

    def __init__(
        self,
        code: Code,
        message: str,
        *,
        alternatives: Sequence[Mapping[str, object]] = (),
        missing: Sequence[Missing] = (),
        meta: Mapping[str, object] | None = None,
        fields: Mapping[str, object] | None = None,
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.alternatives = alternatives
        self.missing = missing
        self.meta = meta or {}
        self.fields = fields or {}
        """Extra fields for the top level of the error, where another protocol looks for them."""
