"""Prices any spread or total from the lines that a reference quotes."""

from oddsdesk.pricing.curves.curve import LineCurve, line_curve
from oddsdesk.pricing.curves.game import GameCurves, fit_game
from oddsdesk.pricing.curves.joint import JointPrice, joint_price
from oddsdesk.pricing.curves.prices import (
    LineBasis,
    LineBet,
    LinePrice,
    LineQuote,
    NoPrice,
    NoPriceReason,
    ResultChances,
    WinnerQuote,
)

__all__ = [
    "GameCurves",
    "JointPrice",
    "LineBasis",
    "LineBet",
    "LineCurve",
    "LinePrice",
    "LineQuote",
    "NoPrice",
    "NoPriceReason",
    "ResultChances",
    "WinnerQuote",
    "fit_game",
    "joint_price",
    "line_curve",
]
