"""Ties the legs of bets to the games that are held, and says why where it cannot."""

from collections.abc import Collection, Iterable, Iterator
from typing import Literal, NamedTuple

from oddsdesk.matching.bet_games import (
    BetTimes,
    GameIndex,
    HeldGame,
    meant_among,
    names_team,
    side_of,
)
from oddsdesk.matching.bet_wordings import OTHER, TEAM_TOTALS, Wording, is_of_the_score, read_leg
from oddsdesk.matching.team_aliases import League
from oddsdesk.model.bets import Bet, BetLeg
from oddsdesk.model.events import Event
from oddsdesk.model.markets import H2H, SPREADS, family_of
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import AWAY, DRAW, HOME, OVER, UNDER, own_line
from oddsdesk.model.sports import always_three_way, sport_names
from oddsdesk.model.time import DAY, Instant
from oddsdesk.services.games import Linker
from oddsdesk.services.odds.choosing import is_draw

Untied = Literal["no_game", "several_games", "unread_game"]
_USUAL_NAME = 4
_WAITED_FOR_THE_END = ("win", "loss", "push", "half_win", "half_loss")


class LegKey(NamedTuple):
    """Everything that a leg's tie depends on."""

    leg: BetLeg
    times: BetTimes


class Pick(NamedTuple):
    """A leg in the terms in which quotes are stored. With no game, it is as it was written."""

    game: Event | None
    market_type: str
    outcome: str
    line: float | None
    """The home side's handicap, or the total."""
    subject: str | None = None
    is_live: bool = False
    is_against: bool = False
    """Whether it pays when the outcome does not happen, as No does on a side that may draw."""
    untied: Untied | None = None

    @property
    def outcomes(self) -> tuple[str, ...]:
        """Return the sides of its market, as far as they decide whether a tie loses."""
        is_soccer = self.game is not None and always_three_way(self.game.sport)
        has_draw = self.outcome == DRAW or "3_way" in self.market_type or self.is_against
        is_winner = family_of(self.market_type) == "winner"
        return (HOME, AWAY, DRAW) if is_winner and (has_draw or is_soccer) else (HOME, AWAY)


def keys_of(bet: Bet) -> list[LegKey]:
    has_waited = len(bet.legs) == 1 and bet.status in _WAITED_FOR_THE_END
    settled_at = bet.settled_at if has_waited else None
    return [
        LegKey(leg, BetTimes(bet.placed_at, leg.starts_at, settled_at, leg.day_hours))
        for leg in bet.legs
    ]


def tie(linker: Linker, keys: Collection[LegKey]) -> dict[LegKey, Pick]:
    aliases = linker.db.team_aliases
    wordings = {leg: read_leg(leg) for leg in {key.leg for key in keys}}
    sought = [key for key in keys if not key.leg.event_id and wordings[key.leg].teams]
    index = GameIndex(_held_games(linker, [key.times.span for key in sought]))
    candidates = {}
    for key in sought:
        league = aliases.league(sport) if (sport := key.leg.sport or "") in sport_names() else None
        candidates[key] = index.candidates(wordings[key.leg], league, key.times)
    ids = {game.event_id for its in candidates.values() for game in its}
    ids |= {key.leg.event_id for key in keys if key.leg.event_id}
    games = {each: game for game in linker.find_all(sorted(ids)) for each in game.ids}
    picks = {}
    for key in keys:
        wording, found = wordings[key.leg], [key.leg.event_id or ""]
        if key in candidates:
            linked = {
                _as_held(game, its.league)
                for its in candidates[key]
                if (game := games.get(its.event_id)) and game.status != "vanished"
            }
            found = [
                it.event_id for it in meant_among(list(linked), key.times, wording.game_number)
            ]
        if len(found) == 1 and (game := games.get(found[0])):
            picks[key] = pick_in(game, aliases.league(game.sport), wording)
        else:
            untied: Untied = (
                "several_games"
                if found[1:]
                else "no_game"
                if wording.teams or key.leg.event_id
                else "unread_game"
            )
            # Only the game's own teams can show whether a long name or a bare text is a team.
            is_doubtful = wording.teams[1:] and len(wording.teams[0].split()) > _USUAL_NAME
            is_doubtful = is_doubtful or (
                wording.outcome == key.leg.text
                and wording.market == H2H
                and not key.leg.market_type
            )
            picks[key] = Pick(
                None, OTHER if is_doubtful else wording.market_type, *wording[5:], untied=untied
            )
    return picks


def pick_in(game: Event, league: League, wording: Wording) -> Pick:
    sides, market, subject = (game.home or "", game.away or ""), wording.market, wording.subject
    other = Pick(game, OTHER, wording.outcome, None, subject, wording.is_live)
    written = [side_of(league, name, sides) for name in wording.teams]
    if len(written) == 2 and written[1] is not None:
        if not names_team(league, wording.teams[0], sides[1 - written[1]]):
            return other  # Words that were not understood stand before the first team.
        written[0] = 1 - written[1]

    def side(name: str) -> str | None:
        at = dict(zip(map(fold, wording.teams), written, strict=True)).get(fold(name))
        if fold(name) in (HOME, AWAY):  # The text's own order counts, since feeds differ on it.
            is_ordered = len(written) == 2 and wording.is_away_first
            at = written[fold(name) == HOME] if is_ordered else int(fold(name) == AWAY)
        at = side_of(league, name, sides) if at is None else at
        return None if at is None else (HOME, AWAY)[at]

    outcome, line = wording.outcome, wording.line
    if market == "draw_no_bet":
        market, line = SPREADS, 0.0
    elif market == "h2h_3_way" and always_three_way(game.sport):
        market = H2H
    if subject and is_of_the_score(market) and (team := side(subject)):
        market, subject = TEAM_TOTALS, sides[team == AWAY]
    if family_of(market) in ("winner", "handicap") and game.away:
        if not (named := DRAW if is_draw(outcome) and market != SPREADS else side(outcome)):
            return other
        outcome, line = named, own_line(named, line)
    elif family_of(market) == "total" and outcome not in (OVER, UNDER):
        return other
    market_type = wording._replace(market=market).market_type
    return Pick(game, market_type, outcome, line, subject, wording.is_live)


def _as_held(game: Event, league: League) -> HeldGame:
    is_date_only = game.start_is_date_only and game.begins_by == game.starts_at
    sides = game.home or "", game.away or ""
    return HeldGame(game.event_id, league, sides, game.begins_by, is_date_only)


def _held_games(linker: Linker, spans: Iterable[tuple[Instant, Instant]]) -> Iterator[HeldGame]:
    """Yield every feed's and venue's games in these spans. Only those that fit are linked."""
    db, aliases, joined = linker.db, linker.db.team_aliases, list[list[Instant]]()
    for first, last in sorted(spans):
        if joined and first <= joined[-1][1] + DAY:
            joined[-1][1] = max(joined[-1][1], last)
        else:
            joined.append([first, last])
    for first, last in joined:
        for event in db.events.search(linker.now, starts_after=first, starts_before=last):
            if event.home and event.away:
                yield _as_held(event, aliases.league(event.sport))
        for its in db.games.matchups_between(first, last):
            if league := aliases.at_venue(its.venue, its.code):
                yield HeldGame(
                    its.event_id, league, its.sides, its.starts_at, its.start_is_date_only
                )
