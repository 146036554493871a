"""Declares the parts of ESPN's responses that are read."""

from msgspec import Raw, Struct, field


class Wire(Struct, rename="camel"):
    pass


class Outer(Wire):
    """The members by which a scoreboard and a game's odds are told from other JSON."""

    leagues: Raw = Raw()
    events: Raw = Raw()
    items: Raw = Raw()


class League(Wire):
    slug: str


class Provider(Wire):
    id: str | int
    name: str = ""


class Team(Wire):
    id: str | int | None = None
    display_name: str = ""


class Competitor(Wire):
    home_away: str
    team: Team
    score: str | int | None = None


class StatusType(Wire):
    name: str
    state: str
    completed: bool


class Status(Wire):
    type: StatusType
    period: int | None = None


class Regulation(Wire):
    periods: int | None = None


class Format(Wire):
    regulation: Regulation = field(default_factory=Regulation)


class Competition(Wire):
    competitors: list[Competitor]
    time_valid: bool = True
    format: Format = field(default_factory=Format)
    odds: list[Raw] | None = None


class Event(Wire):
    id: str
    date: str
    status: Status
    competitions: list[Competition]


class BoardPrice(Wire):
    odds: str | float | None = None
    line: str | float | None = None


class BoardSide(Wire):
    open: BoardPrice | None = None
    close: BoardPrice | None = None
    """Until the game starts, this is the current price."""


class BoardMarket(Wire):
    home: BoardSide | None = None
    draw: BoardSide | None = None
    away: BoardSide | None = None
    over: BoardSide | None = None
    under: BoardSide | None = None


class NamedSide(Wire):
    team: Team = field(default_factory=Team)


class BoardOdds(Wire):
    """One provider's entry on a scoreboard."""

    provider: Provider
    home_team_odds: NamedSide = field(default_factory=NamedSide)
    moneyline: BoardMarket | None = None
    point_spread: BoardMarket | None = None
    total: BoardMarket | None = None


class Figure(Wire):
    """A price or a line. Its `decimal` is cut off and not rounded, so it is never read."""

    american: str | float | None = None


class Figures(Wire):
    money_line: Figure = field(default_factory=Figure)
    point_spread: Figure = field(default_factory=Figure)
    spread: Figure = field(default_factory=Figure)
    draw: Figure = field(default_factory=Figure)
    total: Figure = field(default_factory=Figure)
    over: Figure = field(default_factory=Figure)
    under: Figure = field(default_factory=Figure)


class Stages(Wire, kw_only=True):
    """`current` is left out, because after the start it may hold a price in play."""

    open: Figures = field(default_factory=Figures)
    close: Figures = field(default_factory=Figures)


class GameOdds(Stages):
    """One provider's entry in a game's own odds."""

    provider: Provider
    home_team_odds: Stages = field(default_factory=Stages)
    away_team_odds: Stages = field(default_factory=Stages)


class GameOddsPage(Wire):
    items: list[GameOdds]
