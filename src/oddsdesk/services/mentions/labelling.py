"""Finds an imported transcript's speaker among its labels, and reports how it was read."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import replace

from oddsdesk.feeds.transcripts.turns import UNKNOWN
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.speech import Company, ParsedTranscript, Said, Transcript
from oddsdesk.services.context import Transaction
from oddsdesk.speech.calls import is_operator
from oddsdesk.speech.companies import company_named, is_short_for, same_company
from oddsdesk.speech.labels import is_only_a_title, names_nobody
from oddsdesk.speech.speakers import may_be_one_of, speaker_of, who_is

_LABELS_SHOWN = 12
_OPENING_WORDS = 8


def with_speaker(
    db: Transaction, path: Path, transcript: Transcript, parsed: ParsedTranscript
) -> tuple[Transcript, list[str]]:
    """Find the speaker's labels. Refuse if there are none, or every count would be a false zero."""
    labels = words_by((each.label, each.text) for each in parsed.said if each.label)
    found = dict.fromkeys(each.label for each in parsed.said if each.label)
    name = transcript.speaker or ""
    theirs = [label for label in found if speaker_of(label, transcript) == name]
    transcript = replace(transcript, company=_fuller(transcript.company, parsed.company))
    is_settled = transcript.speaker_is_company or (theirs and not transcript.speaker_labels)
    if not is_settled and (company := _company_meant(db, name, transcript.company, found)):
        transcript = replace(transcript, company=company, speaker_is_company=True)
    if transcript.company and not labels:
        return transcript, ["It is a call that names no speakers, so every use is unattributed."]
    if [*labels] == [UNKNOWN] and not transcript.speaker_labels:
        return transcript, [
            "It names none of its voices, so every use is unattributed. With --replace, "
            f"--speaker-label {UNKNOWN} takes them all as {name}."
        ]
    if transcript.speaker_is_company:
        if theirs or not (transcript.speaker_labels or all(map(names_nobody, found))):
            return transcript, []
    elif not labels:
        return transcript, [f"It names no speakers, so all of it is assumed to be {name}."]
    elif theirs:
        note = f"Taken as {name}: {', '.join(theirs)}. --speaker-label says otherwise."
        return transcript, [] if transcript.speaker_labels or theirs == [name] else [note]
    elif len(labels) == 1 and is_only_a_title(only := next(iter(labels))):
        return replace(transcript, speaker_labels=(only,)), [f"{only} is taken to be {name}."]
    shown = (_with_opening(each, parsed.said) if names_nobody(each) else each for each in labels)
    raise Refusal(
        "invalid_argument",
        f"No turn in {path} is labelled as {name}. Pass --speaker-label with the label that means "
        f"them, or --company for a company's call. The labels are: {', '.join(shown)}.",
        alternatives=[{"speaker_label": label, "words": n} for label, n in labels.items()],
    )


def reading_notes(transcript: Transcript, parsed: ParsedTranscript) -> list[str]:
    """Say who was taken for whom, so that a person can see a misreading."""
    notes = []
    if parsed.words_left_out:
        notes.append(f"Left out as no speech: {parsed.words_left_out:,} words before or after it.")
    if transcript.company:
        notes.append(f"It is taken as a call of {transcript.company.title} (see --company).")
    for side, words in (
        ("company", "For the company"),
        ("analyst", "Analysts"),
        (None, "Of no known side"),
    ):
        if people := [each.speaker for each in transcript.participants if each.side == side]:
            notes.append(f"{words}: {', '.join(people)}.")
    who, labels = who_is(None, transcript), dict.fromkeys(each.label for each in parsed.said)
    others = [
        each
        for each in labels
        if each and speaker_of(each, transcript) == each != transcript.speaker
    ]
    if doubtful := [each for each in others if each in who.unsure or may_be_one_of(each, who)]:
        notes.append(f"Doubtful labels, whose uses are unattributed: {', '.join(doubtful)}.")
    return notes


def words_by(texts: Iterable[tuple[str, str]]) -> dict[str, int]:
    words: Counter[str] = Counter()
    for name, text in texts:
        words[name] += len(text.split())
    return dict((+words).most_common(_LABELS_SHOWN))


def _fuller(given: Company | None, stated: Company | None) -> Company | None:
    """Complete the company that was given with the file's name or symbol for it."""
    if given and stated and (same_company(given, stated) or is_short_for(given.title, stated)):
        return Company(stated.name or given.name, given.symbol or stated.symbol)
    return given or stated


def _company_meant(
    db: Transaction, name: str, stated: Company | None, labels: Iterable[str]
) -> Company | None:
    """Return the company that a speaker's name means, if the file, a market or a call shows one."""
    typed = company_named(name)
    if is_short_for(name, stated):
        return _fuller(typed, stated)
    known = [market.company for market, _ in db.mention_markets.one_of_each_event()]
    known += [call.company for call in db.transcripts.calls()]
    if listed := next((each for each in known if same_company(typed, each)), None):
        return listed if stated is None or same_company(listed, stated) else None
    is_symbol = typed.symbol and (not stated.symbol if stated else any(map(is_operator, labels)))
    return Company(stated.name if stated else typed.name, typed.symbol) if is_symbol else None


def _with_opening(label: str, said: Iterable[Said]) -> str:
    first = next(each.text for each in said if each.label == label)
    return f'{label} ("{" ".join(first.split()[:_OPENING_WORDS])}")'
