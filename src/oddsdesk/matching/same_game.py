"""Compares two contracts that are each about one game."""

import re
from contextlib import suppress
from datetime import date

from oddsdesk.matching.findings import Findings
from oddsdesk.matching.fixtures import fixture_of, start_together
from oddsdesk.matching.matchups import NEW_YORK, SLUG_DAY
from oddsdesk.matching.periods import take_periods
from oddsdesk.matching.questions import Question
from oddsdesk.matching.selections import Selection, Unclear
from oddsdesk.matching.team_aliases import League, TeamAliases, is_swapped, teams_named
from oddsdesk.model.contracts import VenueEvent
from oddsdesk.model.games import Matchup
from oddsdesk.model.markets import H2H
from oddsdesk.model.names import fold
from oddsdesk.model.time import to_datetime
from oddsdesk.model.venues import profile_of

_SCHEDULED = re.compile(r"scheduled (?:for|on|to \w+ \w+ on) ([^:\n]{3,30})")


def compare_selections(ours: Selection, theirs: Selection, found: Findings) -> None:
    """Compare two selections on one game, which must have the same side as home."""
    found.is_on_a_game = True
    found.agreements.append("subject: both are on the whole of one game.")
    if ours.market_type != theirs.market_type:
        found.object("different", f"predicate: {ours.market_type} against {theirs.market_type}.")
    elif ours.line != theirs.line:
        found.object("related", f"threshold: the line is {ours.line:g} against {theirs.line:g}.")
    elif ours.pays_on == theirs.pays_on:
        found.agreements.append("polarity: their first outcomes pay on the same result.")
    elif ours.pays_on == theirs.pays_on[::-1]:
        found.turn("there are two results, and each one's first outcome is the other's second.")
    else:
        found.object("related", "polarity: a draw is possible, so neither is the other's inverse.")


def compare_games(
    team_aliases: TeamAliases, one: Question, other: Question, found: Findings
) -> bool:
    """Compare two contracts as bets on a game's result. Return False if words must decide."""
    ours, theirs = _matchup(one, other), _matchup(other, one)
    if ours is None or theirs is None:
        _compare_days(one, other, found)
        return False
    leagues = [team_aliases.at_venue(each.venue, each.code) for each in (ours, theirs)]
    if leagues[0] and leagues[1] and leagues[0].key != leagues[1].key:
        found.object("different", f"subject: {leagues[0].key} against {leagues[1].key}.")
        return True
    league = leagues[0] or leagues[1] or League("")
    first, second = (fixture_of(league, [each]) for each in (ours, theirs))
    swapped = is_swapped(league, first.sides, second.sides)
    if swapped is None:
        games = " against ".join(" and ".join(each.sides) for each in (ours, theirs))
        found.object("different", f"subject: {games}.")
    elif not start_together(first, second, surely=False):
        found.object("different", "period: the same sides, in games that start at other times.")
    else:
        if not start_together(first, second):
            found.object("unsure", "period: a date alone does not show that it is the same game.")
        if not all(leagues) and not _share_a_league(league, (one, ours), (other, theirs)):
            found.object("unsure", "subject: nothing shows that both are of one competition.")
        return _compare_results(league, (one, ours), (other, theirs), swapped, found)
    return True


def names_of_sides(team_aliases: TeamAliases, question: Question) -> list[list[str]]:
    """Return what another venue may call each side, if the question is on a game."""
    matchup = _matchup(question, question)
    league = (matchup and team_aliases.at_venue(matchup.venue, matchup.code)) or League("")
    found = []
    for side in matchup.sides if matchup else ():
        first, *rest = (title := league.title_of(side)).split()
        found.append([side, first, *rest[-1:], *league.teams.get(title, ())])
    return found


def _compare_results(
    league: League,
    one: tuple[Question, Matchup],
    other: tuple[Question, Matchup],
    swapped: bool,
    found: Findings,
) -> bool:
    selections = []
    may_draw = not league.key and any(
        matchup.has_draw or q.reader.implies_draw(q.listed.contract) for q, matchup in (one, other)
    )
    for question, stated in (one, other):
        listed, matchup = question.listed, stated._replace(has_draw=stated.has_draw or may_draw)
        event = listed.event or VenueEvent("", matchup.venue, "", "", listed.title)
        try:
            selections.append(
                question.reader.selection_of(
                    league, matchup, event, listed.contract, question.terms
                )
            )
        except Unclear as doubt:
            found.object("unsure", f"polarity: at {question.venue}, {doubt}.")
            return True
    ours, theirs = selections
    if ours and theirs:
        if not league.key and ours.market_type != H2H:
            found.object("unsure", "predicate: what is counted in this competition is not known.")
        compare_selections(ours, theirs.swapped() if swapped else theirs, found)
    elif ours or theirs:
        who = (one if ours else other)[0].venue
        found.object("different", f"stage: only {who}'s is on the result of the whole game.")
    return bool(ours or theirs)


def _share_a_league(league: League, *pair: tuple[Question, Matchup]) -> bool:
    """Whether both are of one competition. Two clubs may meet in several sports on one day."""
    # A venue may give a league's corners, halves and women's games each a code of their own.
    for _, each in pair:
        codes = {code for venue, code in league.codes if venue == each.venue}
        if codes and each.code not in codes and profile_of(each.venue).codes_name_leagues:
            return False
    for (_, ours), (question, theirs) in (pair, pair[::-1]):
        said = fold(f"{theirs.code} {question.text} {question.terms.rules[:500]}").split()
        if ours.code and ours.code.lower() in said:
            return True
    is_unstated = not all(matchup.code for _, matchup in pair)
    sides = [side for _, matchup in pair for side in matchup.sides]
    is_listed = all(len(teams_named(league, side)) == 1 for side in sides)
    return is_unstated and (league.sides == "people" or (is_listed and league.sides == "clubs"))


def _matchup(question: Question, other: Question) -> Matchup | None:
    """Return the question's matchup, even for a market that was saved without its event."""
    listed, terms = question.listed, question.terms
    contract = listed.contract
    if matchups_found := question.matchup or (
        listed.event and question.reader.matchup_of(listed.event, [(contract, terms)])
    ):
        return matchups_found
    day = _day(question, other)
    return question.reader.lone_matchup(listed, terms, day) if day else None


def _compare_days(one: Question, other: Question, found: Findings) -> None:
    """Compare the days of the games, since a prop's title is the same for every game."""
    if not any(each.key_facts.game_day or each.matchup for each in (one, other)):
        return
    ours, theirs = _day(one, other), _day(other, one)
    if ours and theirs and ours != theirs:
        found.object("different", f"period: a game on {ours} against one on {theirs}.")
    elif bool(ours) != bool(theirs):
        who = one if ours else other
        found.object("unsure", f"period: only {who.venue}'s is on one game, on {ours or theirs}.")


def _day(question: Question, other: Question) -> date | None:
    """Return the game's day in New York. If the rules omit the year, use the other's."""
    contract, terms = question.listed.contract, question.terms
    with suppress(ValueError):
        if coded := question.key_facts.game_day:
            return date(*coded)
        if terms.starts_at:
            return to_datetime(terms.starts_at).astimezone(NEW_YORK).date()
        scheduled = _SCHEDULED.search(terms.rules[:600].lower())
        for period in take_periods(scheduled[1])[0] if scheduled else ():
            year = period.year or min(question.years or other.years, default=None)
            if year and period.month and period.day:
                return date(year, period.month, period.day)
        if in_slug := SLUG_DAY.search(contract.slug or ""):
            return date.fromisoformat(in_slug[1])
    return None
