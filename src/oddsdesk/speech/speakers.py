"""Decides whose words a market counts, and whether a speaker is one of them."""

from oddsdesk.model.names import fold
from oddsdesk.model.speech import Attribution, MentionMarket, Side, Transcript, Who
from oddsdesk.speech.calls import side_by_title
from oddsdesk.speech.companies import company_named, same_company
from oddsdesk.speech.labels import is_alike, label_key, names_nobody, same_person


def speaker_of(label: str | None, transcript: Transcript) -> str | None:
    """Return the transcript's speaker's full name, anyone else's label, or None if unknown."""
    if label is None:
        return None
    name, labels = transcript.speaker, transcript.speaker_labels
    if name and label_key(label) in map(label_key, (name, *labels)):
        return name
    if names_nobody(label):
        return None
    is_by_name = not labels and not transcript.speaker_is_company
    return name if name and is_by_name and same_person(label, name) else label


def who_is(name: str | None, transcript: Transcript) -> Who:
    """Return whose words count. With no name, that is the transcript's speaker, or else anyone."""
    own, unsure = transcript.speaker, tuple(label for label, _ in transcript.doubts)
    is_own = own and (name is None or speaker_of(name, transcript) == own or same_person(name, own))
    if (is_own and transcript.speaker_is_company) or (
        name and not is_own and same_company(company_named(name), transcript.company)
    ):
        return representatives(transcript, operator_counts=True)
    if own and is_own:
        return Who((own,), exact=True, unsure=unsure, alike_unknown=not transcript.speaker_labels)
    return Who((name,), unsure=unsure, alike_unknown=True) if name else Who()


def who_counts(market: MentionMarket, transcript: Transcript) -> Who:
    """Return whose words a market counts. An office or a group means the transcript's speaker."""
    own, unsure = transcript.speaker, tuple(label for label, _ in transcript.doubts)
    if market.voice == "anyone":
        return Who()
    if market.voice == "named":
        if len(market.speakers) == 1:
            return who_is(market.speakers[0], transcript)
        return Who(market.speakers, unsure=unsure, alike_unknown=True)
    if own is None:
        return Who(market.speakers, others_unknown=True)
    if market.company and transcript.is_call:
        return representatives(transcript, market.operator_counts)
    is_open = not transcript.speaker_labels
    return Who((own,), True, market.voice == "group" and is_open, (), unsure, is_open)


def representatives(call: Transcript, operator_counts: bool | None) -> Who:
    """Return the people who speak for a call's company. Anyone of no known side may be one."""
    unsure = tuple(label for label, _ in call.doubts)

    def of(*sides: Side | None) -> list[str]:
        return [p.speaker for p in call.participants if p.side in sides and p.speaker not in unsure]

    operators, analysts = of("operator"), of("analyst")
    own = [] if call.speaker is None or call.speaker in analysts else [call.speaker]
    theirs = [*own, *of("company"), *(operators if operator_counts else ())]
    # Labels that were given for the company, or for several people, say who belongs.
    is_listed = len(call.speaker_labels) > (0 if call.speaker_is_company else 1)
    return Who(
        tuple(dict.fromkeys(theirs)) or (call.company.title if call.company else "the company",),
        exact=True,
        others_unknown=not is_listed,
        excluded=(*analysts, *(operators if operator_counts is False else ())),
        unsure=(*unsure, *(operators if operator_counts is None else ())),
    )


def attribution_of(speaker: str | None, who: Who) -> Attribution:
    if not who.names:
        return "speaker"
    if speaker is None or speaker in who.unsure:
        return "unknown"
    if speaker in who.names or (not who.exact and any(same_person(speaker, n) for n in who.names)):
        return "speaker"
    if speaker in who.excluded:
        return "other"
    return "unknown" if who.others_unknown or may_be_one_of(speaker, who) else "other"


def may_be_one_of(label: str, who: Who) -> bool:
    """Whether the label is close to a name that counts, or is that of an unnamed executive."""
    if not who.alike_unknown:
        return False
    is_unnamed = names_nobody(fold(label).partition(" ")[0]) and side_by_title(label) == "company"
    return is_unnamed or any(is_alike(label, name) for name in who.names)
