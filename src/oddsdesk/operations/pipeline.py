"""Runs every call through the same steps.

They are visibility, the key and its grants, validation, the call, the size bound, metering and the
envelope.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial

import msgspec

from oddsdesk.model.access import Key
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import monotonic_seconds
from oddsdesk.operations.audiences import narrowed
from oddsdesk.operations.caller import NOBODY, Caller
from oddsdesk.operations.envelope import (
    MAX_ANSWER_BYTES,
    Envelope,
    answer_envelope,
    refusal_envelope,
    too_large,
)
from oddsdesk.operations.notation import add_notation
from oddsdesk.operations.operation import Operation
from oddsdesk.operations.profiled import ProfiledCall
from oddsdesk.operations.prompts import LOOKUPS, MAX_SUGGESTED
from oddsdesk.operations.table import ACCOUNT, GATE
from oddsdesk.operations.visibility import Deployment, find_operation, visible
from oddsdesk.services.account import keys, metering
from oddsdesk.services.account.payments import Sale
from oddsdesk.services.answers import Arguments
from oddsdesk.services.context import Context

_ROOM_FOR_META = 2048
"""The bytes kept free under the size bound for the charge, profile and label, added later."""
_KEY_HOLDS_SECONDS = 0.25

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Pipeline:
    context: Context
    toolsets: Sequence[str] = ()
    """The toolsets to offer. If empty, the setting decides."""
    read_only: bool = False
    label: Mapping[str, object] = field(default_factory=dict)
    """Fields that are added to the `meta` of every answer."""
    place: Deployment = "local"
    """Where the pipeline runs. Unless that is `local`, every call needs its caller's key."""
    more: Mapping[str, Operation] = field(default_factory=dict)
    """Extra write operations that only this pipeline's surface offers."""
    more_reads: Mapping[str, Operation] = field(default_factory=dict)
    """Extra reads that only this pipeline's surface offers, each if its toolset is on."""
    observe: Callable[[str, str, float], None] = lambda tool, outcome, seconds: None
    audience: str | None = None
    before_call: Callable[[str], None] = lambda tool: None

    def operations(self) -> dict[str, Operation]:
        """Return the operations on offer, or refuse if the settings are broken."""
        settings = self.context.settings
        toolsets = self.toolsets or settings.toolsets
        read_only = self.read_only or settings.read_only
        offered = visible(self.place, toolsets, read_only, settings.strategy_tools)
        offered = narrowed(offered, self.audience)
        if self.more_reads:
            on = {each.toolset for each in offered.values()}
            offered |= {name: it for name, it in self.more_reads.items() if it.toolset in on}
        return {**offered, **({} if read_only else self.more)}

    def listed(self) -> dict[str, Operation]:
        """Return the operations to list, even with broken settings, so a call can report them."""
        try:
            return self.operations()
        except Refusal:
            return narrowed(visible(self.place, self.toolsets, self.read_only), self.audience)

    def offers(self, tool: str, key: Key | None) -> bool:
        """Whether the tool is listed and, for a key, in a toolset that it is granted."""
        operation = self.listed().get(tool)
        return bool(operation and (key is None or operation.toolset in key.toolsets))

    def for_visitor(self, context: Context) -> "Pipeline":
        """Return the pipeline for a browser's login. An approver needs no key and pays nothing."""
        own = replace(self, audience=None)
        return own if context.key else replace(own, context=context, place="local")

    def per_call_usd(self, operation: Operation) -> Decimal | None:
        return None if self.place == "local" else operation.tariff(self.context.settings).usd

    def admit(self, caller: Caller) -> None:
        self.context_of(caller)

    def context_of(self, caller: Caller, toolset: str | None = None) -> Context:
        """Return the caller's context, refusing one with no key or no grant of `toolset`."""
        if self.place == "local":
            return self.context
        if not isinstance(caller.key, Key):
            raise caller.key or keys.unauthenticated(self.context, "This request has no key.")
        if toolset not in (None, ACCOUNT):
            keys.require_grant(caller.key, toolset)
        return self.context.acting_for(caller.key)

    def context_to_follow(self, caller: Caller, tool: str) -> Context:
        """Return the context for a free stream of what `tool` reads. A spent key is refused."""
        self.admit(caller)
        operation = find_operation(self.operations(), tool)
        context = self.context_of(caller, operation.toolset)
        tariff = operation.tariff(context.settings)
        if context.key and not metering.can_pay(context.key, tariff):
            raise metering.exhausted(context.key, tariff)
        return context

    def suggest(self, argument: str, typed: str, caller: Caller) -> list[str]:
        self.admit(caller)
        found: list[str] = []
        for lookup in LOOKUPS.get(argument, ()):
            try:
                operation = find_operation(self.operations(), lookup.tool)
                context = self.context_of(caller, operation.toolset)
                rows = operation.run(context, lookup.asking(operation.arguments, typed)).data
            except Refusal:
                continue
            found += lookup.values(rows, typed)
        return list(dict.fromkeys(found))[:MAX_SUGGESTED]

    def call(self, name: str, arguments: Mapping[str, object], caller: Caller = NOBODY) -> Envelope:
        """Run an operation and return its envelope. Errors come back as envelopes too."""
        began, profiled = monotonic_seconds(), ProfiledCall()
        try:
            self.before_call(name)
            envelope = self._answer(name, arguments, caller, profiled)
        except Refusal as refusal:
            envelope = _refused(refusal, arguments)
        except Exception:
            log.exception("%s failed", name)
            message = "The desk failed; its log has the cause. Run `oddsdesk doctor`."
            envelope = refusal_envelope(Refusal("internal", message))
        self.observe(name, envelope.get("error", "ok"), monotonic_seconds() - began)
        return _with_meta(envelope, {**profiled.meta, **self.label})

    def _answer(
        self, name: str, given: Mapping[str, object], caller: Caller, profiled: ProfiledCall
    ) -> Envelope:
        context = self.context_of(caller)
        try:
            operation = find_operation(self.operations(), name)
            self.context_of(caller, operation.toolset)
            arguments = profiled.arguments(context, operation, given)
        except Refusal as refusal:
            # What gets as far as the gate is recorded by the gate itself.
            if (listed := self.listed().get(name)) and listed.toolset == GATE:
                from oddsdesk.services.gate.audit_log import record_rejection

                record_rejection(context, name, given, refusal)
            raise
        if caller.progress:
            context = context.reporting_to(caller.progress)
        if context.key is None or not operation.credits:
            return _run(operation, context, arguments)
        run = partial(_run_for, context.key, operation, context, arguments)
        tariff = operation.tariff(context.settings)
        if metering.can_pay(context.key, tariff):
            try:
                envelope = run()
            except Refusal as refusal:
                if refusal.code != "insufficient_reference":
                    raise
                envelope = _refused(refusal, given)
            if charge := metering.spend(context, context.key, tariff):
                return _with_meta(envelope, {"credits": charge})
        if tariff.usd is None:
            raise metering.exhausted(context.key, tariff)
        return _sold(run, context, context.key, name, tariff.usd, caller)


def _run(operation: Operation, context: Context, arguments: Arguments) -> Envelope:
    answer = operation.run(context, arguments)
    add_notation(answer.data, getattr(arguments, "odds_format", "decimal"))
    envelope = answer_envelope(answer, verbose=getattr(arguments, "verbose", False))
    if operation.is_bounded and _is_too_large(envelope):
        raise too_large()
    return envelope


def _run_for(key: Key, operation: Operation, context: Context, arguments: Arguments) -> Envelope:
    """Run an operation for a key. Nothing is given or charged if the caller or key has gone."""
    began = monotonic_seconds()
    envelope = _run(operation, context, arguments)
    if operation.waits or monotonic_seconds() - began > _KEY_HOLDS_SECONDS:
        keys.require_unchanged(context, key)
    context.progress(0, 0)
    return envelope


def _sold(
    run: Callable[[], Envelope], context: Context, key: Key, tool: str, usd: Decimal, caller: Caller
) -> Envelope:
    sale = Sale(context, key, tool, usd, caller.base_url, caller.payment)
    with sale.paid():
        envelope = run()
    return _with_meta(envelope, {"payment": sale.settlement})


def _refused(refusal: Refusal, given: Mapping[str, object]) -> Envelope:
    envelope = refusal_envelope(refusal, verbose=given.get("verbose") in (True, "true"))
    return refusal_envelope(too_large()) if _is_too_large(envelope) else envelope


def _is_too_large(envelope: Envelope) -> bool:
    return len(msgspec.json.encode(envelope)) > MAX_ANSWER_BYTES - _ROOM_FOR_META


def _with_meta(envelope: Envelope, more: Mapping[str, object]) -> Envelope:
    return envelope | {"meta": {**envelope.get("meta", {}), **more}} if more else envelope
