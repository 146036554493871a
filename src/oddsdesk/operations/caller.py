"""Defines the caller of an operation, and the interface through which surfaces run one."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any, NamedTuple, Protocol

from oddsdesk.model.access import Key
from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.envelope import Envelope
from oddsdesk.operations.operation import Operation


class Caller(NamedTuple):
    key: Key | Refusal | None = None
    """The key on this very request, or why it was not accepted."""
    payment: Any = None
    """An x402 payment, as it was sent."""
    base_url: str = ""
    progress: Callable[[int, int], None] | None = None


NOBODY = Caller()


class Runner(Protocol):
    """Runs operations, through either this desk's pipeline or a remote desk."""

    @property
    def audience(self) -> str | None:
        """The kind of user whose tools alone are offered, if any."""

    def listed(self) -> dict[str, Operation]: ...

    def per_call_usd(self, operation: Operation) -> Decimal | None: ...

    def admit(self, caller: Caller) -> None:
        """Refuse the caller if a key is needed and they have none that works."""

    def suggest(self, argument: str, typed: str, caller: Caller) -> list[str]:
        """Suggest values for an argument of a prompt or a resource, at no charge."""

    def call(self, name: str, arguments: Mapping[str, object], caller: Caller = NOBODY) -> Envelope:
        """Run an operation and return its envelope. Errors come back as envelopes too."""
