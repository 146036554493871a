"""The caveats on a price at a line that the reference does not deal."""

from collections.abc import Collection

from oddsdesk.pricing.caveats import PriceCaveat
from oddsdesk.pricing.curves.parameters import CheckedModel
from oddsdesk.pricing.curves.prices import LinePrice


def line_caveats(
    price: LinePrice, *, line: float, quoted: Collection[float], model: CheckedModel | None
) -> list[PriceCaveat]:
    """Return how far to trust a price at `line`, given the lines that the reference quotes."""
    if price.is_pooled:
        text = "The reference's lines were out of order, so this one is averaged with the next."
        return [PriceCaveat("pooled", text)]
    if price.basis == "quoted":
        return []
    # Without a quoted line, the curve rests on the winner market.
    distance = min((abs(line - other) for other in quoted), default=abs(line))
    if model and distance > model.doubtful_beyond:
        text = (
            f"This line is {distance:g} from the reference's nearest. So far out, the score model "
            f"has missed by {model.far_error:g} points of probability, which outweighs most edges."
        )
        return [PriceCaveat("model_doubtful", text)]
    if model and price.basis == "modelled":
        text = (
            "A score model priced this line. Its usual error is "
            f"{model.usual_error:.1f} points of probability, or about {2 * model.usual_error:g}% "
            "of edge at even odds."
        )
        return [PriceCaveat("modelled", text)]
    return [PriceCaveat("interpolated", "This line is priced between two of the reference's.")]
