"""A threshold backtest on football-data files, in pandas alone. It shares no code with the desk.

    python -m benchmarks.pandas_backtest MIN_EDGE_PCT FILE...

It takes every book's early 1X2 price that beats Pinnacle's, with the margin removed by the power
method, and grades it by the result and by Pinnacle's close.
"""

import json
import sys

import numpy as np
import pandas as pd

BOOKS = (
    "B365",
    "BW",
    "IW",
    "LB",
    "WH",
    "VC",
    "SJ",
    "BS",
    "GB",
    "BF",
    "1XB",
    "BFD",
    "BMGM",
    "BV",
    "CL",
)
SIDES = "HDA"
PINNACLE_WENT_STALE = "2025-07-23"
STAKE = 100


def prices(games: pd.DataFrame, prefix: str) -> np.ndarray:
    """Return a book's three prices, or none where they make no working market."""
    odds = games.reindex(columns=[prefix + side for side in SIDES]).to_numpy(float)
    booksum = (1 / odds).sum(axis=1, keepdims=True)
    return np.where((booksum >= 0.995) & (booksum <= 1.3), odds, np.nan)


def fair(odds: np.ndarray) -> np.ndarray:
    low, high = np.full((len(odds), 1), 0.5), np.full((len(odds), 1), 3.0)
    for _ in range(50):
        power = (low + high) / 2
        is_over = (odds**-power).sum(axis=1, keepdims=True) > 1
        low, high = np.where(is_over, power, low), np.where(is_over, high, power)
    return odds**-low


def backtest(paths: list[str], min_edge_pct: float) -> dict[str, float]:
    games = pd.concat(pd.read_csv(path, encoding="utf-8-sig") for path in paths)
    games = games[pd.to_datetime(games.Date, dayfirst=True, format="mixed") < PINNACLE_WENT_STALE]
    early, close = fair(prices(games, "PS")), fair(prices(games, "PSC"))
    won = games.FTR.to_numpy()[:, None] == np.array(list(SIDES))
    odds = np.stack([prices(games, book) for book in BOOKS])
    taken = 100 * (odds * early - 1) >= min_edge_pct
    return {
        "bets": int(taken.sum()),
        "profit": float(STAKE * (odds * won - 1)[taken].sum()),
        "clv_pct": float(100 * np.nanmean((odds * close - 1)[taken])),
    }


if __name__ == "__main__":
    print(json.dumps(backtest(sys.argv[2:], float(sys.argv[1]))))
