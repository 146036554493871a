"""Reads a bet's text, as a book or a bettor words it, into its teams, market, side and line.

A text is taken for a market of the whole game only if every word of it is accounted for.
"""

import re
from functools import cache
from typing import Any, NamedTuple

from oddsdesk.model.bets import BetLeg
from oddsdesk.model.markets import H2H, SPREADS, TOTALS, family_of, main_market_type, market_key
from oddsdesk.model.names import as_key
from oddsdesk.model.quotes import OVER, UNDER
from oddsdesk.model.tables import shipped_table

OTHER, TEAM_TOTALS = "other", "team_totals"

_BETWEEN = re.compile(r" (@|at|vs?\.?|versus) |(?<=\w)(@)(?=\w)", re.IGNORECASE)
_GAME_NUMBER = re.compile(r"(?: -)? \(?game ([12])\)?$", re.IGNORECASE)
_BRACKETS = re.compile(r" ?[(\[][^()\[\]]*[)\]](?=$| [(\[])")
_BRACKETED_LINE = re.compile(r"\(([+-]?\d+(?:\.\d+)?)\)")
_MATCHUP_FIRST = re.compile(r"(.+? (?:@|at|vs?\.?) .+?)(?::| -|,) (?!game \d)(.+)", re.IGNORECASE)
_ENDS_IN_ODDS = re.compile(r" (@ ?)?[+-]\d{3,5}$")
_LIVE = re.compile(r"\(?\blive\b\)?", re.IGNORECASE)
_ORDINALS = {"first": "1st", "second": "2nd", "third": "3rd", "fourth": "4th"}
_ORDINAL = re.compile(rf"\b({'|'.join(_ORDINALS)})\b", re.IGNORECASE)
_FIGURE = r"\d{0,4}\.?\d{1,4}"
_SCORES = ("points", "runs", "goals")


class Wording(NamedTuple):
    teams: tuple[str, ...]
    """As written. Where the market is not known, its words may still be in front of the first."""
    is_away_first: bool
    game_number: int | None
    market: str
    period: str
    outcome: str
    line: float | None
    subject: str | None
    is_live: bool

    @property
    def market_type(self) -> str:
        return f"{self.market}_{self.period}" if self.period else self.market


class _Pick(NamedTuple):
    market: str
    outcome: str
    line: float | None = None
    subject: str | None = None
    rest: str = ""


def read_leg(leg: BetLeg) -> Wording:
    text, game = _plain(leg.text), leg.game and _plain(leg.game)
    if not (game or leg.event_id) and (parts := _MATCHUP_FIRST.fullmatch(text)):
        game, text = parts.groups()
    numbered = _GAME_NUMBER.search(game or text)
    text = _ENDS_IN_ODDS.sub("", _GAME_NUMBER.sub("", text))
    teams, is_away_first = _teams_in(_GAME_NUMBER.sub("", game) if game else text)
    is_within = not (game or leg.event_id) and len(teams) == 2
    period, selection = _period_in(_LIVE.sub("", teams[0] if is_within else text))
    typed_period, typed = _typed(leg.market_type or "")
    pick = _pick_in(selection, typed, leg.line, is_within=is_within)
    if is_within:
        teams = _unbracketed(pick.rest if pick else selection), teams[1]
    elif not game:
        named = pick and (pick.subject or pick.outcome)
        teams = (named,) if named and named not in (OVER, UNDER) else ()
    if pick is None or (pick.rest and not is_within):
        pick = _Pick(typed if family_of(typed) == "other" and typed else OTHER, leg.text, leg.line)
    elif typed and typed != pick.market and not (pick.subject and typed == TOTALS):
        is_named = family_of(typed) == "other" or typed.startswith(pick.market) or "team" in typed
        pick = pick._replace(market=typed if is_named else OTHER)
    if leg.subject and pick.market == TOTALS:
        pick = pick._replace(market=TEAM_TOTALS)
    return Wording(
        teams=tuple(map(_unbracketed, teams)),
        is_away_first=is_away_first,
        game_number=int(numbered[1]) if numbered else None,
        market=pick.market,
        period=period or typed_period,
        outcome=pick.outcome,
        line=pick.line,
        subject=leg.subject or pick.subject,
        is_live=leg.is_live or bool(_LIVE.search(text)),
    )


def is_of_the_score(market: str) -> bool:
    """Whether a total with a subject would be a team's total, if that subject is a team."""
    return market.removeprefix("player_") in (*_SCORES, TEAM_TOTALS)


def _plain(text: str) -> str:
    text = text.replace("\N{MINUS SIGN}", "-").replace("\N{VULGAR FRACTION ONE HALF}", ".5")
    text = re.sub(r"(?<=\d),(?=\d)", ".", _BRACKETED_LINE.sub(r"\1", text))
    return _ORDINAL.sub(lambda found: _ORDINALS[found[1].lower()], " ".join(text.split()))


def _unbracketed(name: str) -> str:
    """Drop pitchers and "(Neutral Venue)", and keep the state of a school such as Miami (OH)."""
    return _BRACKETS.sub(lambda it: it[0] if len(it[0].strip()) == 4 else "", name).strip(" -")


def _teams_in(text: str) -> tuple[tuple[str, ...], bool]:
    if not (found := list(_BETWEEN.finditer(text))):
        return tuple(text.split(" - ", 1)), False
    last = found[-1]
    is_away_first = last[0].strip().lower() in ("@", "at")
    return (text[: last.start()], text[last.end() :]), is_away_first


def _period_in(text: str) -> tuple[str, str]:
    """Return the part of the game that a text names, and the text without it or any idle words."""
    period = ""
    for pattern, key in _periods():
        if found := pattern.search(text):
            period, text = found.expand(key), f"{text[: found.start()]} {text[found.end() :]}"
            break
    return period, " ".join(_patterns()["idle"].sub(" ", text).split())


@cache
def _typed(market_type: str) -> tuple[str, str]:
    """Return the period and the market that a column or an argument names."""
    period, rest = _period_in(_plain(main_market_type(market_type).replace("_", " ")))
    known = (key for key in (H2H, SPREADS, TOTALS) if _patterns()[f"just {key}"].fullmatch(rest))
    key = next(known, market_key(rest))
    return period, {"team_total": TEAM_TOTALS, "dnb": "draw_no_bet"}.get(key, key)


def _pick_in(text: str, typed: str, line: float | None, *, is_within: bool) -> _Pick | None:
    patterns = _patterns()
    for name in ("subject after", "subject before", TOTALS):
        if found := patterns[name].fullmatch(text):
            parts = found.groupdict()
            side = OVER if found["side"][0] in "oO" else UNDER
            figure = float(found["line"]) if found["line"] else line
            subject = parts.get("subject")
            market = f"player_{as_key(parts['stat'] or 'points')}" if subject else TOTALS
            if (
                figure is not None
                and line in (None, figure)
                and (parts.get("stat") or not subject or typed or "team" in text.lower())
            ):
                return _Pick(market, side, figure, subject, found["rest"] or "")
    unsigned = patterns["unsigned"].fullmatch(text) if typed == SPREADS else None
    if found := patterns[SPREADS].fullmatch(text) or unsigned:
        figure = 0.0 if found["line"][0] in "pP" else float(found["line"])
        if abs(figure) < 100 and line in (None, figure):
            return _Pick(SPREADS, found["team"], figure, None, found["rest"] or "")
        return None
    if found := patterns["no_draw"].fullmatch(text):
        return _Pick("draw_no_bet", found["team"], None, None, found["rest"] or "")
    if found := patterns[H2H].fullmatch(text):
        return _Pick(H2H, found["team"], None, None, found["rest"] or "")
    if is_within or (typed == SPREADS and line is None):
        return None
    is_a_spread = line is not None and typed in ("", SPREADS)
    return _Pick(SPREADS, text, line) if is_a_spread else _Pick(H2H, text)


@cache
def _words() -> dict[str, Any]:
    return shipped_table("oddsdesk.matching", "data/bet_wordings.toml")


@cache
def _periods() -> list[tuple[re.Pattern[str], str]]:
    listed = _words()["periods"].items()
    return [
        (re.compile(rf"(?:- )?(?<![\w.+-])\(?{it}\)?(?!\w)(?: -(?= ))?", re.I), key)
        for it, key in listed
    ]


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    said = {name: f"(?:{'|'.join(its)})" for name, its in _words().items() if name != "periods"}
    rest, team = r"(?: (?:- )?(?P<rest>.+))?", r"(?P<team>.+?)(?: -)?"
    side = rf"(?P<side>over|under|[ou](?= ?\d)) ?(?P<line>{_FIGURE})?"
    subject = r"(?P<subject>(?!(?:game|match) total)\D.*?)"
    texts = {
        "idle": rf"(?<!\w){said['idle']}(?!\w)",
        "subject after": rf"{side} {subject}(?: -)? (?:team )?total (?P<stat>\w+){rest}",
        "subject before": rf"{subject}(?: team total)? {side}(?: (?:team )?total)?"
        rf"(?: (?P<stat>\w+))?{rest}",
        TOTALS: rf"{side}(?: {said['total']})?{rest}",
        SPREADS: rf"{team} (?P<line>[+-]{_FIGURE}|pk|0(?![\d.])|{_FIGURE}(?= {said['spread']}\b))"
        rf"(?: {said['spread']})?{rest}",
        "unsigned": rf"{team} (?P<line>(?!0\d)\d{{1,2}}(?:\.\d+)?)(?P<rest>)",
        "no_draw": rf"{team} {said['no_draw']}{rest}",
        H2H: rf"{team} {said['winner']}{rest}",
        f"just {H2H}": said["winner"],
        f"just {SPREADS}": said["spread"],
        f"just {TOTALS}": rf"(?=.*(?:total|/|over)){said['total']}|over under",
    }
    return {name: re.compile(text, re.IGNORECASE) for name, text in texts.items()}
