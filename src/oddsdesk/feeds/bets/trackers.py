"""Reads the exports of the trackers Pikkit and Action Network."""

from oddsdesk.feeds.bets.rows import Layout, Row, having
from oddsdesk.feeds.tables.names import squashed
from oddsdesk.feeds.tables.notation import read_line
from oddsdesk.model.bets import MAX_LEGS, MAX_TEXT, Bet, BetLeg
from oddsdesk.model.markets import H2H, SPREADS, TOTALS
from oddsdesk.model.names import as_key, fold, tidy
from oddsdesk.model.sources import source_key
from oddsdesk.model.sports import sport_key

_TYPES = {"ml": H2H, "spread": SPREADS}
_PERIODS = {"game": "", "live": "", "": "", "firsthalf": "_h1", "secondhalf": "_h2"}


def legs_in(text: str, sport: str | None) -> tuple[BetLeg, ...]:
    if len(texts := [tidy(it)[:MAX_TEXT] for it in text.split("|") if it.strip()]) > MAX_LEGS:
        raise ValueError(f"it has over {MAX_LEGS} legs")
    if not texts:
        raise ValueError("it names no selection")
    return tuple(BetLeg(each, sport=sport) for each in texts)


def _pikkit(row: Row) -> Bet:
    def time(name: str) -> int | None:
        return row.optional_time(f"{name}_iso") or row.optional_time(name)

    league, source = row["leagues"], source_key(row.needed("sportsbook"))
    status = row.status(row["status"].upper().removeprefix("SETTLED_"))
    profit = None if status == "open" else row.optional_amount("profit")
    return Bet(
        bet_id=f"{source} {row.needed('bet_id')}",
        origin="pikkit",
        placed_at=time("time_placed") or row.time("time_placed"),
        source=source,
        legs=legs_in(row["bet_info"], sport_key(league) if league and "|" not in league else None),
        odds=row.odds(),
        stake=row.amount("amount"),
        is_free=status == "loss" and profit == 0,
        status=status,
        profit=profit,
        settled_at=time("time_settled"),
        note=row.text("tags"),
    )


def _action_leg(row: Row) -> BetLeg:
    """Name the side as home or away, which are as in the game's own text."""
    first, _, second = as_key(row["type"]).partition("_")
    period, line = squashed(row["period"]), read_line(row["odds_spread_total"])
    subject = None
    if first in _TYPES and second in ("home", "away"):
        text, market = second, _TYPES[first]
    elif first in ("over", "under") and not second:
        text, market = first, TOTALS
    elif first in ("home", "away") and second in ("over", "under"):
        text, market, subject = second, "team_totals", first
    else:
        text, market, line = row.needed("pick_desc"), "other", None
    return BetLeg(
        text,
        game=row.text("game"),
        sport=sport_key(row["league"]) if row["league"] else None,
        starts_at=row.time("start_time", may_be_ahead=True),
        market_type=market + _PERIODS.get(period, f"_{period[:40]}"),
        line=None if market == H2H else line,
        subject=subject,
        is_live="live" in (period, *fold(row["pick_desc"]).split()),
    )


def _action(row: Row) -> Bet:
    leg, odds, status = _action_leg(row), row.odds(), row.status(row["result"])
    unit = "money" if row.history.has_any("money_wagered") else "units"
    stake, source = abs(row.optional_amount(f"{unit}_wagered") or 0), row.text("source")
    return Bet(
        bet_id=f"{leg!r} {odds:.6f} {stake}".lower(),
        origin="action_network",
        placed_at=leg.starts_at or 0,  # The export has no time of placing, and no book.
        source=source and source_key(source),
        legs=(leg,),
        odds=odds,
        stake=stake,
        status=status,
        profit=None if status == "open" else row.optional_amount(f"{unit}_net"),
        note=row.text("tag"),
    )


LAYOUTS = (
    Layout(
        "pikkit",
        having("bet_id", "sportsbook", "status", "odds", "amount", "time_placed", "bet_info"),
        _pikkit,
        ("time_placed", "time_settled"),
        date_order="mdy",
        odds_format="decimal",
    ),
    Layout(
        "action_network",
        having("Start Time", "Game", "Pick Desc", "Type", "Period", "Odds", "Units Wagered"),
        _action,
        ("start_time",),
        odds_format="american",
    ),
)
