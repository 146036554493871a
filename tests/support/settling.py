"""Settles the legs of an arbitrage from their rows alone. It shares no code with the desk."""

import pytest


def lead(leg, home_team, home, away):
    """Return by how much the leg's outcome is ahead, before its line."""
    if leg["outcome"] in ("Over", "Under"):
        return (home + away) * (1 if leg["outcome"] == "Over" else -1)
    return home - away if leg["outcome"] == home_team else away - home


def share_won(leg, home_team, home, away, *, has_draw):
    """Return 1 for a win and -1 for a loss. A quarter line is two bets of half the stake."""
    if leg["market_type"] == "h2h" and has_draw:
        won = home == away if leg["outcome"] == "Draw" else lead(leg, home_team, home, away) > 0
        return 1 if won else -1
    line = (leg["line"] or 0) * (-1 if leg["outcome"] == "Over" else 1)
    halves = (line - 0.25, line + 0.25) if line * 2 % 1 else (line, line)
    leads = [lead(leg, home_team, home, away) + half for half in halves]
    return sum((each > 0) - (each < 0) for each in leads) / 2


def profit_of(leg, share, commission):
    kept = 1 - commission / 100
    if "contracts" in leg:
        pays = (1 + share * (-1 if leg["side"] == "lay" else 1)) / 2
        return leg["contracts"] * pays - leg["stake"]
    winnings = leg["quoted_odds"] - 1
    if leg["side"] == "lay":
        return -share * leg["backer_stake"] * (winnings if share > 0 else kept)
    return share * leg["stake"] * (winnings * kept if share > 0 else 1)


def check_every_score(row, *, commissions, has_draw, can_tie, most):
    """Check the row's worst, best and listed results against every score up to `most` a side."""
    home_team, profits = row["event"].split(" vs ")[0], {}
    # A margin needs one side's score only, and so does a total.
    for home, away in [(n, 0) for n in range(2 * most)] + [(0, n) for n in range(1, 2 * most)]:
        if can_tie or home != away or row["score"] == "total":
            shares = (
                share_won(leg, home_team, home, away, has_draw=has_draw) for leg in row["legs"]
            )
            profits[home - away if row["score"] == "margin" else home + away] = sum(
                profit_of(leg, share, commissions.get(leg["source"], 0))
                for leg, share in zip(row["legs"], shares, strict=True)
            )
    cents = 0.011 * len(row["legs"])
    assert sum(leg["stake"] for leg in row["legs"]) == pytest.approx(row["stake"], abs=cents)
    for name, profit in (("return_pct", min), ("best_return_pct", max)):
        assert row[name] * row["stake"] / 100 == pytest.approx(profit(profits.values()), abs=cents)
    for score, profit in profits.items():
        (listed,) = (
            each["profit"]
            for each in row["results"]
            if each.get("lowest", score) <= score <= each.get("highest", score)
        )
        assert listed == pytest.approx(profit, abs=cents)
    if row["kind"] == "arbitrage":
        assert row["return_pct"] >= 0
        assert row.get("decided_return_pct", row["return_pct"]) > 0
