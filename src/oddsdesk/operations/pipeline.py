"""The one path of every call: visibility, validation, the call, the envelope and the size bound."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import msgspec

from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.envelope import Envelope, answer_envelope, refusal_envelope
from oddsdesk.operations.notation import add_notation
from oddsdesk.operations.operation import Operation
from oddsdesk.operations.table import GATE, OPERATIONS, TOOLSETS, WRITING_TOOLSETS
from oddsdesk.services.context import Context
from oddsdesk.services.gate.ledger import record_rejection

MAX_ANSWER_BYTES = 128 * 1024

log = logging.getLogger(__name__)


def check_toolsets(names: Sequence[str]) -> None:
    if unknown := [name for name in names if name not in TOOLSETS]:
        raise Refusal(
            "not_configured",
            f"There is no toolset {unknown[0]}. The toolsets are {', '.join(TOOLSETS)}.",
        )


@dataclass(frozen=True)
class Pipeline:
    context: Context
    toolsets: Sequence[str] = ()
    """In place of the setting, if any are named."""
    read_only: bool = False
    label: Mapping[str, object] = field(default_factory=dict)
    """Added to the `meta` of every answer."""

    def operations(self) -> dict[str, Operation]:
        """One rule for listing and calling. Raises a refusal while the settings are broken."""
        settings = self.context.settings
        return self._visible(
            self.toolsets or settings.toolsets, self.read_only or settings.read_only
        )

    def listed(self) -> dict[str, Operation]:
        """With broken settings the tools are still listed, so that a call can say what is wrong."""
        try:
            return self.operations()
        except Refusal:
            return self._visible(self.toolsets, self.read_only)

    def call(self, name: str, arguments: Mapping[str, object]) -> Envelope:
        """Never raises: whatever happens comes back as an envelope."""
        try:
            envelope = self._answer(name, arguments)
        except Refusal as refusal:
            envelope = refusal_envelope(refusal, verbose=arguments.get("verbose") in (True, "true"))
        except Exception:
            log.exception("%s failed", name)
            message = "The desk failed; its log has the cause. Run `oddsdesk doctor`."
            envelope = refusal_envelope(Refusal("internal", message))
        if self.label:
            envelope["meta"] = {**envelope.get("meta", {}), **self.label}
        if (size := len(msgspec.json.encode(envelope))) > MAX_ANSWER_BYTES:
            message = (
                f"The answer would be {size // 1024} KiB, over the limit of "
                f"{MAX_ANSWER_BYTES // 1024}. Pass a smaller limit, or narrow the request."
            )
            return refusal_envelope(Refusal("output_too_large", message))
        return envelope

    def _answer(self, name: str, given: Mapping[str, object]) -> Envelope:
        try:
            operation = self._find(name)
            arguments = operation.arguments.of(given)
        except Refusal as refusal:
            # What gets as far as the gate is recorded by the gate itself.
            if name in self.listed() and OPERATIONS[name].toolset == GATE:
                record_rejection(self.context, name, given, refusal)
            raise
        answer = operation.run(self.context, arguments)
        add_notation(answer.data, getattr(arguments, "odds_format", "decimal"))
        return answer_envelope(answer, verbose=getattr(arguments, "verbose", False))

    def _find(self, name: str) -> Operation:
        operations = self.operations()
        if name not in operations:
            raise Refusal(
                "not_found",
                "No such tool is offered here.",
                alternatives=[{"tool": offered} for offered in operations],
            )
        return operations[name]

    @staticmethod
    def _visible(toolsets: Sequence[str], read_only: bool) -> dict[str, Operation]:
        check_toolsets(toolsets)
        shown = set(toolsets or TOOLSETS) - (WRITING_TOOLSETS if read_only else set())
        return {name: each for name, each in OPERATIONS.items() if each.toolset in shown}
