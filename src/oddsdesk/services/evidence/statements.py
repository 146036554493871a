"""Defines the signed statements of evidence, and checks one with nothing but itself."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from oddsdesk.model.methods import Method
from oddsdesk.model.quotes import Quote
from oddsdesk.model.speech import MentionScope, Phrase, Segment, TranscriptCoverage, Who
from oddsdesk.model.time import parse_instant
from oddsdesk.pricing.consensus import MIN_REFERENCE_SOURCES, demargin, fair_chances
from oddsdesk.proof import segments as chain
from oddsdesk.proof.canonical import digest
from oddsdesk.proof.chain import Broken
from oddsdesk.proof.signatures import fault_of
from oddsdesk.speech.counting import Count, count_of, speakers_in
from oddsdesk.speech.matching import current_segments, find, speech_of

MENTION_RECEIPT = "oddsdesk.mention-receipt.v1"
COUNT_PACK = "oddsdesk.count-pack.v1"
PRICE_PACK = "oddsdesk.fair-price-pack.v1"

Statement = Mapping[str, Any]

_TOLERANCE = 1e-8


class _Entry(msgspec.Struct):
    """Holds the fields of a segment's entry that counting needs."""

    seq: int
    slot: int
    text: str
    label: str | None
    speaker: str | None
    said_at: str | None
    offset_ms: int | None


class _Question(msgspec.Struct):
    rule: Phrase
    who: Who
    scope: MentionScope


def shown_entry(event_id: str, segment: Segment, *, with_text: bool) -> dict[str, Any]:
    """Return a segment's chain entry. A closed text is withheld together with its salt."""
    entry = chain.entry_of(event_id, segment)
    return entry | {"text": segment.text, "salt": segment.salt} if with_text else entry


def stated_count(count: Count) -> dict[str, Any]:
    return {"count": count.counted, "unattributed_count": count.unattributed, "met": count.met}


def fault_in(statement: Statement, public_key: str | None) -> str | None:
    """Check a statement's signature and then its reasoning. Return the fault, or None."""
    if fault := fault_of(statement, public_key):
        return fault
    checks = {MENTION_RECEIPT: _check_mention, COUNT_PACK: _check_counts, PRICE_PACK: _check_price}
    try:
        checks[statement["kind"]](statement)
    except Broken as broken:
        return f"at segment {broken.seq}, {broken.why}"
    except _Wrong as wrong:
        return str(wrong)
    except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError):
        return "it is not in the form of its kind"
    return None


class _Wrong(Exception):
    pass


def _check_mention(receipt: Statement) -> None:
    entries = receipt["segments"]
    _check_entries(entries)
    if "text" in entries[0]:
        phrase = msgspec.convert(receipt["rule"], Phrase)
        if not find([phrase], speech_of(_segments(entries)))[0]:
            raise _Wrong("its phrase is not in its text")


def _check_counts(pack: Statement) -> None:
    head, entries = pack["head"], pack["segments"]
    if fault_of(head, pack["public_key"]) or head["event_id"] != pack["event_id"]:
        raise _Wrong("its transcript's head is not signed with the same key for this event")
    _check_entries(entries)
    questions = msgspec.convert(pack["counts"], list[_Question])
    if pack["extract"] == "text":
        chain.check_chain(map(_chained, entries), head["seq"], head["hash"])
        speech = speech_of(current_segments(_segments(entries)))
        found = find([question.rule for question in questions], speech)
        uses = [[hit.segments[0].speaker for hit in hits] for hits in found]
        speakers = speakers_in(speech)
    else:
        speaker_in = {entry["seq"]: entry["speaker"] for entry in entries}
        uses = [[speaker_in[use["segments"][0]] for use in c["uses"]] for c in pack["counts"]]
        speakers = set(pack["speakers"])
    coverage = msgspec.convert(head["coverage"], TranscriptCoverage)
    for stated, asked, its_uses in zip(pack["counts"], questions, uses, strict=True):
        count = count_of(
            Counter(its_uses), speakers, asked.who, asked.rule.required, coverage, asked.scope
        )
        if any(stated[name] != value for name, value in stated_count(count).items()):
            raise _Wrong(f"its extracts do not give its count of {stated['phrase']}")


def _check_price(pack: Statement) -> None:
    quotes = [
        Quote(each["source"], 0, tuple(each["outcomes"]), tuple(each["odds"]))
        for each in pack["quotes"]
    ]
    demargined = demargin(quotes, msgspec.convert(pack["devig"], Method))
    needed = min(len(quotes), MIN_REFERENCE_SOURCES)
    fair = fair_chances([chances for chances in demargined if chances], needed=needed)
    stated = {each["outcome"]: each["probability"] for each in pack["outcomes"]}
    if not fair or fair.keys() != stated.keys():
        raise _Wrong("its quotes do not price its outcomes")
    if not all(math.isclose(fair[name], stated[name], rel_tol=_TOLERANCE) for name in fair):
        raise _Wrong("its quotes do not give its probabilities")


def _chained(entry: Statement) -> dict[str, Any]:
    return {name: value for name, value in entry.items() if name not in ("text", "salt")}


def _check_entries(entries: Sequence[Statement]) -> None:
    for entry in entries:
        hashed = _chained(entry)
        if hashed.pop("hash") != digest(hashed):
            raise Broken(entry["seq"], "the hash does not match the entry")
        if "text" in entry and chain.text_hash(entry["salt"], entry["text"]) != entry["text_hash"]:
            raise Broken(entry["seq"], "the text is not the one that was hashed")


def _segments(entries: Sequence[Statement]) -> list[Segment]:
    return [
        Segment(
            each.seq,
            each.slot,
            each.text,
            received_at=0,
            label=each.label,
            speaker=each.speaker,
            said_at=parse_instant(each.said_at) if each.said_at else None,
            offset_ms=each.offset_ms,
        )
        for each in msgspec.convert(entries, list[_Entry])
    ]
