"""Builds the envelope, the JSON object that every operation returns."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from oddsdesk.model.refusal import Missing, Refusal, each_once
from oddsdesk.model.time import rfc3339

if TYPE_CHECKING:
    from oddsdesk.services.answers import Answer

Envelope = dict[str, Any]

MAX_ANSWER_BYTES = 128 * 1024
MISSING_SHOWN = 10
_COLLAPSED_FROM, _NAMES_SHOWN = 4, 8
EVIDENCE_SHOWN = 8
ALTERNATIVES_SHOWN = 40


def answer_envelope(answer: "Answer[Any]", *, verbose: bool = False) -> Envelope:
    evidence = _one_entry_a_capture(answer)
    meta = dict(answer.meta)
    if not verbose and len(evidence) > EVIDENCE_SHOWN:
        meta["evidence_count"] = len(evidence)
        meta["evidence_note"] = "Only the newest captures are listed. verbose=true lists all."
        evidence = evidence[-EVIDENCE_SHOWN:]
    envelope: Envelope = {"ok": True, "as_of": rfc3339(answer.as_of), "data": answer.data}
    if answer.page is not None:
        envelope["page"] = answer.page
    missing = _summarised(answer.missing, verbose)
    return envelope | {"missing": missing, "evidence": evidence, "meta": meta}


def refusal_envelope(refusal: Refusal, *, verbose: bool = False) -> Envelope:
    envelope: Envelope = {"ok": False, "error": refusal.code, "message": refusal.message}
    envelope |= refusal.fields
    meta = dict(refusal.meta)
    alternatives = list(refusal.alternatives)
    if not verbose and len(alternatives) > ALTERNATIVES_SHOWN:
        meta["alternative_count"] = len(alternatives)
        alternatives = alternatives[:ALTERNATIVES_SHOWN]
    optional = {
        "alternatives": alternatives,
        "missing": _summarised(refusal.missing, verbose),
        "meta": meta,
    }
    return envelope | {name: value for name, value in optional.items() if value}


def too_large() -> Refusal:
    return Refusal(
        "output_too_large",
        f"The answer would be over the limit of {MAX_ANSWER_BYTES // 1024} KiB. Pass a smaller "
        "limit, or narrow the request.",
    )


def _one_entry_a_capture(answer: "Answer[Any]") -> list[dict[str, str]]:
    """List each cited capture once, oldest first. A table is cited at its latest row used."""
    ordered = sorted(answer.evidence, key=lambda item: (item.at, item.sha256))
    latest = {item.sha256: item for item in ordered}
    return [
        {"capture": f"sha256:{item.sha256}", "feed": item.feed, "captured_at": rfc3339(item.at)}
        for item in sorted(latest.values(), key=lambda item: (item.at, item.sha256))
    ]


def _summarised(missing: Sequence[Missing], verbose: bool) -> list[Missing]:
    distinct = each_once(missing) if verbose else _collapsed(each_once(missing))
    if verbose or len(distinct) <= MISSING_SHOWN:
        return distinct
    # Notes on the answer as a whole have no reason code, and must outlast those on one quote.
    # Of those, a suspect quote is the one that the reader must be told of by name.
    distinct.sort(key=lambda entry: ("reason" in entry, entry.get("reason") != "suspect"))
    rest = distinct[MISSING_SHOWN - 1 :]
    counts: Counter[str] = Counter()
    for entry in rest:
        counts[entry.get("reason", "other")] += entry.get("count", 1)
    reasons = ", ".join(f"{count} {reason}" for reason, count in counts.most_common())
    summary = Missing(what=f"{counts.total()} more", why=f"{reasons}. verbose=true lists all.")
    return [*distinct[: MISSING_SHOWN - 1], summary]


def _collapsed(missing: Sequence[Missing]) -> list[Missing]:
    """Give a notice that repeats once, with a count and the fields that all its entries share."""
    alike: dict[tuple[str, str | None], list[Missing]] = {}
    for entry in missing:
        alike.setdefault((entry["why"], entry.get("reason")), []).append(entry)
    shown = []
    for entry in missing:
        its = alike[entry["why"], entry.get("reason")]
        if len(its) < _COLLAPSED_FROM:
            shown.append(entry)
        elif entry is its[0]:
            names = list(dict.fromkeys(each["what"] for each in its))
            more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
            shared = {k: v for k, v in entry.items() if all(each.get(k) == v for each in its)}
            named = {"what": ", ".join(names[:_NAMES_SHOWN]) + more, "count": len(its)}
            shown.append(cast("Missing", shared | named))
    return shown
