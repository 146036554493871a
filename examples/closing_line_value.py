"""Charts the closing line value of taking any price 3% over Pinnacle's, from football-data files.

Usage: python closing_line_value.py chart.png E0.csv [more files]. It needs matplotlib.
"""

import sys
import tempfile
from math import nan

from matplotlib.figure import Figure

from oddsdesk import Desk

RULE = {"market_type": "h2h", "reference": "pinnacle", "min_edge_pct": 3}


def main(chart: str, *files: str) -> None:
    with tempfile.TemporaryDirectory() as home, Desk(home) as desk:
        answers = [desk.import_file(path) for path in files]
        answers.append(desk.call("backtest_edges", **RULE))
    if refused := [each["message"] for each in answers if not each["ok"]]:
        sys.exit(refused[0])
    rows = [row for row in answers[-1]["data"]["thresholds"] if row["clv_pct"] is not None]
    levels = [row["min_edge_pct"] for row in rows]

    figure = Figure(figsize=(7, 4), layout="tight")
    axes = figure.subplots()
    axes.plot(levels, [row["clv_pct"] for row in rows], marker="o", label="Worth at the close")
    intervals = [row["clv_interval"] or (nan, nan) for row in rows]  # No band is drawn at a NaN.
    lows, highs = ([interval[end] for interval in intervals] for end in (0, 1))
    axes.fill_between(levels, lows, highs, alpha=0.2, label="95% interval")
    axes.axhline(0, color="grey", linewidth=0.8)
    axes.set(xlabel="Least edge over Pinnacle, %", ylabel="Closing line value, %")
    axes.legend()
    figure.savefig(chart)
    for row in rows:
        print(f"From {row['min_edge_pct']:g}%: {row['bets']} bets, CLV {row['clv_pct']:+.1f}%")


if __name__ == "__main__":
    main(*sys.argv[1:])
