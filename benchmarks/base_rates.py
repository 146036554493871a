"""`get_base_rate` over stdio, on 1,000 made-up transcripts of one speaker."""

import random
from collections.abc import Iterator
from contextlib import closing
from datetime import date, timedelta
from itertools import accumulate, product
from pathlib import Path
from statistics import median

from benchmarks.harness import BARE_SERVER, DESK_SERVER, Figure, Session
from oddsdesk.services.context import Context
from oddsdesk.services.mentions.describing import Description
from oddsdesk.services.mentions.importing import import_transcript

TRANSCRIPTS, WORDS = 1000, 7000
"""About the length of a central bank's press conference."""

_VOCABULARY = [
    "".join(letters)
    for letters in product("bdfgklmnprst", "aeiou", "bdfgklmnprst", "aeiou", "klmn")
]
_ROUNDS = 20


def run(scratch: Path) -> Iterator[Figure]:
    _fill(scratch)
    word = _VOCABULARY
    # From the commonest word, said 700 times an event, to one that is seldom said.
    phrases = [word[0], f"{word[15]} (40+ times)", word[300], word[9000], f"{word[0]} {word[40]}"]
    phrases += [f"{word[1]} {word[0]} {word[2]}", f"{word[100]} / {word[200]} / {word[400]}"]
    times: dict[tuple[str, str], list[float]] = {
        asked: [] for asked in product(phrases, ("kalshi", "polymarket"))
    }
    empty = []
    with Session(BARE_SERVER, scratch) as bare, Session(DESK_SERVER, scratch / "home") as desk:
        question = {"name": "get_base_rate", "arguments": {"speaker": "Chair", "phrase": word[0]}}
        if (
            desk.request("tools/call", **question)["structuredContent"]["data"]["hits"]
            != TRANSCRIPTS
        ):
            raise RuntimeError("the rate does not rest on every transcript")
        for _ in range(_ROUNDS):
            empty += [bare.time_call("empty") for _ in range(25)]
            for (phrase, venue), its_times in times.items():
                asked = {"speaker": "Chair", "phrase": phrase, "venue": venue}
                its_times.append(desk.time_call("get_base_rate", **asked))
    baseline = 1000 * median(empty)
    usual = 1000 * median(time for each in times.values() for time in each)
    slowest = 1000 * max(map(median, times.values()))
    detail = f"{usual:.1f} ms against {baseline:.2f} ms; the slowest phrase {slowest:.1f} ms"
    yield Figure("get_base_rate p50, times an empty tool", usual / baseline, detail, at_most=100)


def _fill(scratch: Path) -> None:
    """Words are drawn by Zipf's law, as in real speech."""
    noise, path = random.Random(3), scratch / "transcript.txt"
    weights = list(accumulate(1 / rank for rank in range(1, len(_VOCABULARY) + 1)))
    with closing(Context(scratch / "home")) as context:
        for number in range(TRANSCRIPTS):
            turns = (
                noise.choices(_VOCABULARY, cum_weights=weights, k=WORDS // 40) for _ in range(40)
            )
            path.write_text("\n\n".join(f"Chair: {' '.join(words)}." for words in turns))
            day = date(2020, 1, 1) + timedelta(days=number)
            given = Description(event_id=f"briefing-{number}", speaker="Chair", date=day)
            import_transcript(context, path, given)
