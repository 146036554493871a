"""Decides whether a label names a person, and whose words a market counts."""

from functools import lru_cache

from oddsdesk.model.names import fold
from oddsdesk.model.speech import Attribution, MentionMarket, Transcript, Who
from oddsdesk.speech.english import listed


def names_nobody(label: str) -> bool:
    """Whether the label is a placeholder, such as "Unidentified" or "SPEAKER_01"."""
    return all(word in listed("nobody") or word.isdigit() for word in fold(label).split())


def is_only_a_title(label: str) -> bool:
    return listed("titles").issuperset(fold(label).split())


@lru_cache(maxsize=4096)
def same_person(one: str, other: str) -> bool:
    """Whether surnames match and no given names differ, ignoring titles and middle names."""
    first, second = _name(one), _name(other)
    if not first or not second or first[-1] != second[-1]:
        return False
    if min(len(first), len(second)) == 1:
        return True
    short, long = sorted((first[0], second[0]), key=len)
    return short == long or (len(short) == 1 and long.startswith(short))


def speaker_of(label: str | None, transcript: Transcript) -> str | None:
    """Return the transcript's speaker's full name, anyone else's label, or None if unknown."""
    if label is None:
        return None
    name, labels = transcript.speaker, transcript.speaker_labels
    if name and fold(label) in map(fold, (name, *labels)):
        return name
    if names_nobody(label):
        return None
    return name if name and not labels and same_person(label, name) else label


def who_is(name: str | None, transcript: Transcript) -> Who:
    """Return whose words count. With no name, that is the transcript's speaker, or else anyone."""
    own = transcript.speaker
    if own and (name is None or speaker_of(name, transcript) == own or same_person(name, own)):
        return Who((own,), exact=True)
    return Who((name,) if name else ())


def who_counts(market: MentionMarket, transcript: Transcript) -> Who:
    """Return whose words a market counts. An office or a group means the transcript's speaker."""
    own = transcript.speaker
    if market.voice == "anyone":
        return Who()
    if market.voice == "named":
        is_alone = len(market.speakers) == 1
        return who_is(market.speakers[0], transcript) if is_alone else Who(market.speakers)
    if own is None:
        return Who(market.speakers, others_unknown=True)
    is_open = market.voice == "group" and not transcript.speaker_labels
    return Who((own,), exact=True, others_unknown=is_open)


def attribution_of(speaker: str | None, who: Who) -> Attribution:
    if not who.names:
        return "speaker"
    if speaker is None:
        return "unknown"
    if speaker in who.names or (not who.exact and any(same_person(speaker, n) for n in who.names)):
        return "speaker"
    return "unknown" if who.others_unknown else "other"


def _name(label: str) -> list[str]:
    """Return the name's words, from `Gull, Ann`, `Ann Gull, Harbour Master` or `Chair Ann Gull`."""
    words, after = (fold(part).split() for part in label.partition(",")[::2])
    if after[:1] in (["jr"], ["sr"], ["ii"], ["iii"]):
        words.append(after[0])
    elif len(words) == 1:
        words = after + words
    titled = [at for at, word in enumerate(words[:-2]) if word in listed("titles")]
    if titled and {"to", "for"}.isdisjoint(words[: titled[-1]]):  # Not their aide or interpreter.
        del words[: titled[-1]]
    while len(words) > 1 and words[0] in listed("titles"):
        del words[0]
    return words
