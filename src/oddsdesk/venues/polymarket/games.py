"""How Polymarket's slugs and titles state a game, a selection and a question."""

import math
import re
from datetime import date

from oddsdesk.matching.listings import ListedMarkets, ListingReader
from oddsdesk.matching.matchups import NEW_YORK, SLUG_DAY, sides_in
from oddsdesk.matching.selections import OPPOSITE, GameContract, Selection, Unclear, spread
from oddsdesk.model.contracts import YES_NO, Contract, Listed, Terms, VenueEvent
from oddsdesk.model.games import Matchup
from oddsdesk.model.markets import H2H, TOTALS
from oddsdesk.model.names import fold
from oddsdesk.model.quotes import DRAW, OVER, UNDER
from oddsdesk.model.time import end_of_day
from oddsdesk.venues.polymarket.ids import POLYMARKET

_SLUG = re.compile(r"(?P<game>(?P<code>[a-z0-9]+)-.+-\d{4}-\d\d-\d\d.*?)(?:-more-markets)?")
_SIDE_BET = re.compile(r"-\d{4}-\d\d-\d\d(?:-[a-z]+)+$")
_NUMBER = r"\d{1,4}(?:\.\d{1,2})?"
_HANDICAP = re.compile(rf"Spread: (.+) \(([+-]{_NUMBER})\)")
_TOTAL = re.compile(rf"(.+): O/U ({_NUMBER})")
_WINS = re.compile(r"Will (.+?) (?:win(?: on [\d-]+)?|(?:beat|win against) [^:]+)\?")
_DRAWS = re.compile(r"Will .+ end in a draw\?")
_OR_MORE = re.compile(r"(?:win the game by|combine to score) (\d{1,4}) or more")


class PolymarketListings(ListingReader):
    def league_code(self, event: VenueEvent) -> str | None:
        return slug["code"] if (slug := _SLUG.fullmatch(event.slug)) else None

    def read_matchup(self, event: VenueEvent, markets: ListedMarkets) -> Matchup | None:
        slug, sides = _SLUG.fullmatch(event.slug), sides_in(event.title)
        starts = sorted(terms.starts_at for _, terms in markets if terms.starts_at)
        starts_at = event.starts_at or (starts[len(starts) // 2] if starts else None)
        if slug is None or sides is None or starts_at is None:
            return None
        # An event of a game's props is no second game, so it must not make the first one doubtful.
        if _SIDE_BET.search(slug["game"]) and all(
            terms.strike.get("type") != "moneyline" for _, terms in markets
        ):
            return None
        return Matchup(
            event.event_id,
            POLYMARKET,
            slug["code"],
            slug["game"],
            *sides,
            starts_at=starts_at,
            start_is_date_only=False,
            scheduled_at=None,
            has_winner=slug["game"] == event.slug,
            has_draw=any(contract.slug == f"{event.slug}-draw" for contract, _ in markets),
        )

    def read_selection(self, game: GameContract) -> Selection | None:
        contract, kind = game.contract, game.terms.strike.get("type")
        title, outcomes = contract.title or "", contract.outcomes
        if kind in ("spreads", None) and (handicap := _HANDICAP.fullmatch(title)):
            side = game.of_two(outcomes)
            if game.side(handicap[1]) != side:
                raise Unclear("its question and its outcomes name different sides")
            return spread(side, _half_line(game.terms, float(handicap[2])))
        if kind in ("totals", None) and (total := _TOTAL.fullmatch(title)):
            first, second = (fold(name).partition(" ")[0] for name in outcomes)
            if ":" in total[1] or not sides_in(total[1]) or {first, second} != {OVER, UNDER}:
                return None
            return Selection(TOTALS, _half_line(game.terms, float(total[2])), (first, second))
        if kind not in ("moneyline", None):
            return None
        if outcomes != YES_NO:
            sides = sides_in(title)
            # Without a stated type, anything more in the title may make it a prop.
            is_bare = sides and fold(title).replace(" vs ", " ") == fold(" ".join(sides))
            if (
                not (sides and (kind or is_bare or contract.slug == game.event.slug))
                or game.league.has_draws
            ):
                return None
            side = game.of_two(outcomes)
            return Selection(H2H, None, (side, OPPOSITE[side]))
        if _DRAWS.fullmatch(title):
            return Selection(H2H, None, (DRAW, None))
        named = _WINS.fullmatch(title)
        return game.winner(game.side(named[1])) if named else None

    def lone_matchup(self, listed: Listed, terms: Terms, day: date) -> Matchup | None:
        contract, slug = listed.contract, listed.contract.slug or ""
        sides = sides_in(listed.title) or (listed.event and sides_in(listed.event.title))
        if listed.title.startswith("Spread: "):
            sides = contract.outcomes
        if not sides or (" at " in listed.title and contract.outcomes == YES_NO):
            return None
        return Matchup(
            event_id="",
            venue=POLYMARKET,
            code=slug.partition("-")[0] if SLUG_DAY.search(slug) else "",
            game_key="",
            first=sides[0],
            second=sides[1],
            starts_at=terms.starts_at or end_of_day(day, NEW_YORK),
            start_is_date_only=not terms.starts_at,
            scheduled_at=None,
            has_winner=True,
            has_draw=False,
        )

    def implies_draw(self, contract: Contract) -> bool:
        """Polymarket asks yes or no of each side where a draw can happen, and else names both."""
        return contract.outcomes == YES_NO


def _half_line(terms: Terms, stated: float) -> float:
    """Return the line. The `line` field often has the wrong sign, so only its size is checked."""
    ruled, field = _OR_MORE.search(terms.rules), terms.strike.get("line")
    size = int(ruled[1]) - 0.5 if ruled else abs(stated)
    if size % 1 != 0.5 or abs(size - abs(stated)) > 0.5:
        raise Unclear("its rules do not settle which scores win at this line")
    if field and abs(float(field)) != abs(stated):
        raise Unclear("its question and its line disagree")
    return math.copysign(size, stated)
