"""Chooses the tiers of the `sharp` reference by log loss on football-data's closing prices.

Each round takes the source that most beats the consensus of the sources still unplaced, since that
consensus is what would serve without it. Held-out seasons are only reported.
"""

from collections.abc import Sequence
from math import log, sqrt
from statistics import fmean, stdev
from typing import NamedTuple

import tomlkit

from benchmarks.real_lines import ClosedMatch, closed_matches
from oddsdesk.model.markets import H2H
from oddsdesk.model.quotes import AWAY, DRAW, HOME, Quote
from oddsdesk.model.sources import source_of
from oddsdesk.pricing.consensus import (
    MIN_REFERENCE_SOURCES,
    Chances,
    demargin,
    fair_chances,
    one_an_operator,
)
from oddsdesk.pricing.sharp import SharpTier
from tests.support.paths import ROOT

TIERS = ROOT / "src/oddsdesk/pricing/data/sharp.toml"

HEADER = """\
# The tiers of the `sharp` reference, best first. Written by `python -m scripts.choose_sharp`, which
# compares log loss on closing three-way soccer prices from football-data.co.uk.

"""

EXCHANGE_MARGIN_PCT = 5.0
LEAST_MATCHES = 500


class ScoredMatch(NamedTuple):
    winner: str
    votes: dict[str, tuple[Quote, Chances]]
    """Each operator's quote and its de-margined probabilities."""


class LogLossGain(NamedTuple):
    """How much lower a tier's log loss is than the consensus's, on the matches that have both."""

    mean: float
    standard_error: float
    matches: int

    def __str__(self) -> str:
        return f"{self.mean:+.5f} ± {self.standard_error:.5f} on {self.matches:,} matches"


def main() -> None:
    matches = closed_matches()
    fitting = [scored(match) for match in matches if not match.held_out]
    held_out = [scored(match) for match in matches if match.held_out]
    tiers = choose(fitting)
    for placed in range(len(tiers) + 1):
        print(f"Candidates for tier {placed + 1}, by their gain in log loss over the consensus:")
        for tier, gain in ranked(fitting, placed=tiers[:placed]):
            later = gain_of(tier, held_out, placed=tiers[:placed]) or "none"
            print(f"  {tier.source:14} {gain}; held out: {later}")
    entries = [{key: value for key, value in tier._asdict().items() if value} for tier in tiers]
    TIERS.write_text(HEADER + tomlkit.dumps({"tiers": entries}), encoding="utf-8")
    print(f"Wrote {', '.join(tier.source for tier in tiers)} to {TIERS.relative_to(ROOT)}")


def scored(match: ClosedMatch) -> ScoredMatch:
    home, away = match.score
    quotes = one_an_operator(match.quotes.get(H2H, []))
    votes = zip(quotes.values(), demargin(list(quotes.values()), "power"), strict=True)
    winner = HOME if home > away else AWAY if away > home else DRAW
    return ScoredMatch(winner, dict(zip(quotes, votes, strict=True)))


def choose(matches: Sequence[ScoredMatch]) -> list[SharpTier]:
    """Add tiers for as long as the best candidate's gain is more than its standard error."""
    tiers: list[SharpTier] = []
    while candidates := ranked(matches, placed=tiers):
        tier, gain = candidates[0]
        if gain.mean <= gain.standard_error:
            break
        tiers.append(tier)
    return tiers


def ranked(
    matches: Sequence[ScoredMatch], *, placed: Sequence[SharpTier]
) -> list[tuple[SharpTier, LogLossGain]]:
    operators = {operator for match in matches for operator in match.votes}
    gains = []
    for operator in sorted(operators - {tier.source for tier in placed}):
        is_exchange = source_of(operator).kind == "exchange"
        tier = SharpTier(operator, EXCHANGE_MARGIN_PCT if is_exchange else None)
        gain = gain_of(tier, matches, placed=placed)
        if gain and gain.matches >= LEAST_MATCHES:
            gains.append((tier, gain))
    return sorted(gains, key=lambda pair: -pair[1].mean)


def gain_of(
    tier: SharpTier, matches: Sequence[ScoredMatch], *, placed: Sequence[SharpTier]
) -> LogLossGain | None:
    taken, gains = {each.source for each in placed}, []
    for winner, votes in matches:
        rest = [chances for operator, (_, chances) in votes.items() if operator not in taken]
        if tier.source in votes and len(rest) >= MIN_REFERENCE_SOURCES:
            quote, chances = votes[tier.source]
            if tier.accepts(quote):
                gains.append(log(chances[winner] / fair_chances(rest)[winner]))
    if len(gains) < 2:
        return None
    return LogLossGain(fmean(gains), stdev(gains) / sqrt(len(gains)), len(gains))


if __name__ == "__main__":
    main()
