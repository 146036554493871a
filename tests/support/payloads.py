"""Made-up responses in the shape of The Odds API."""

import json
from itertools import count

from tests.support.clock import at

HOME, AWAY = "Harbour City Gulls", "Ridgeway Foxes"
_numbers = count()


def market(key, *outcomes, seen=None):
    """Each outcome is (name, price), then a point and a description if it has them."""
    fields = ("name", "price", "point", "description")
    listed = [dict(zip(fields, outcome, strict=False)) for outcome in outcomes]
    return {"key": key, "last_update": seen, "outcomes": listed}


def h2h(home, away, draw=None, *, seen=None):
    return market("h2h", (AWAY, away), (HOME, home), *([("Draw", draw)] if draw else []), seen=seen)


def spread(line, home=1.91, away=1.91, *, seen=None):
    return market("spreads", (HOME, home, line), (AWAY, away, -line), seen=seen)


def total(line, over=1.91, under=1.91, *, seen=None):
    return market("totals", ("Over", over, line), ("Under", under, line), seen=seen)


def game(books, *, key="game-1", starts=None, sport="basketball_nba", home=HOME, away=AWAY):
    """`books` maps a key to one market or a list. A market with no stamp is seen when captured."""
    return {
        "id": key,
        "sport_key": sport,
        "sport_title": sport.upper(),
        "commence_time": starts or at(0),
        "home_team": home,
        "away_team": away,
        "bookmakers": [
            {"key": book, "markets": markets if isinstance(markets, list) else [markets]}
            for book, markets in books.items()
        ],
    }


def final_score(home, away, **details):
    event = game({}, **details)
    del event["bookmakers"]
    scores = [{"name": HOME, "score": str(home)}, {"name": AWAY, "score": str(away)}]
    return event | {"completed": True, "scores": scores, "last_update": None}


def write_series(folder, snapshots):
    """`snapshots` maps a capture time to one event or a list."""
    path = folder / f"series-{next(_numbers)}.jsonl"
    with path.open("w") as file:
        for time, events in snapshots.items():
            response = events if isinstance(events, list) else [events]
            print(json.dumps({"captured_at": time, "response": response}), file=file)
    return path


def load(desk, folder, snapshots):
    """Imports the snapshots, and returns the id of the first one's first event."""
    report = desk.import_file(write_series(folder, snapshots))
    assert report["ok"], report
    assert report["data"]["refused_rows"] == []
    first = next(iter(snapshots.values()))
    key = (first[0] if isinstance(first, list) else first)["id"]
    return desk.call("get_history_coverage", event_id=key)["meta"]["event"]["event_id"]


def load_table(desk, folder, rows, *, starts=None, seen=None, name=None, sport="NBA"):
    """Imports a user's CSV of one game. A row is source, market type, outcome, line and odds."""
    header = "sport,home,away,starts_at,source,market_type,outcome,line,odds,observed_at"
    lines = [f"{sport},{HOME},{AWAY},{starts or at(0)},{row},{seen or at(-30)}" for row in rows]
    path = folder / (name or f"table-{next(_numbers)}.csv")
    path.write_text("\n".join([header, *lines]) + "\n")
    assert desk.import_file(path)["ok"]
    events = desk.call("list_events", starts_after=starts or at(0), starts_before=starts or at(0))
    return events["data"][0]["event_id"]
