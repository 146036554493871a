"""Records who is who on an earnings call, and whose labels are doubtful in any transcript."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from oddsdesk.model.speech import Attendee, Doubt, Participant, Segment, Side, Transcript
from oddsdesk.services.context import Transaction
from oddsdesk.speech import calls
from oddsdesk.speech.companies import same_company
from oddsdesk.speech.labels import same_person
from oddsdesk.speech.matching import current_segments


def with_whole_record(
    transcript: Transcript,
    segments: Sequence[Segment],
    attendees: Sequence[Attendee] = (),
    maybe_headings: Collection[str] = (),
) -> Transcript:
    """Work out the participants and the doubts from all that was said."""
    current = current_segments(segments)
    turns = calls.turns_of((each.speaker, each.text) for each in current)
    voices = {speaker for speaker, _ in turns if speaker}
    doubts: dict[str, Doubt] = {each: "heading" for each in maybe_headings if each in voices}
    doubts |= dict.fromkeys(calls.long_operators(turns), "long_operator")
    doubts.pop(transcript.speaker or "", None)
    has_list = any(each.side or calls.side_by_title(each.title) for each in attendees)
    is_call = transcript.company or has_list or any(map(calls.is_operator, voices))
    if transcript.capture is None:  # Sides that were settled while it was live stay as they are.
        attendees = [Attendee(p.speaker, side=p.side) for p in transcript.participants if p.side]
    if transcript.speaker and (transcript.speaker_is_company or not attendees):
        attendees = [*attendees, Attendee(transcript.speaker, side="company")]
    return replace(
        transcript,
        participants=tuple(calls.participants_of(turns, attendees)) if is_call else (),
        doubts=tuple(doubts.items())[: calls.MAX_PARTICIPANTS],
    )


def with_new_voices(db: Transaction, call: Transcript, added: Sequence[Segment]) -> Transcript:
    """Add a live call's new voices, by their labels' titles or the company's earlier calls."""
    known = {call.speaker, None, *(each.speaker for each in call.participants)}
    new = dict.fromkeys(
        each.speaker for each in added if each.speaker and each.speaker not in known
    )
    if not call.company or not new or len(known) > calls.MAX_PARTICIPANTS:
        return call
    earlier = [each for each in db.transcripts.calls() if same_company(each.company, call.company)]
    people = [person for each in earlier for person in each.participants if person.side]

    def side_of(voice: str) -> Side | None:
        sides = {each.side for each in people if same_person(voice, each.speaker)}
        return calls.side_by_title(voice) or (sides.pop() if len(sides) == 1 else None)

    joined = (Participant(voice, side_of(voice)) for voice in new)
    return replace(call, participants=(*call.participants, *joined))
