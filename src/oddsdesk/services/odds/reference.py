"""Says which quotes a caller's `reference` stands for, and how many sources it needs."""

from collections.abc import Iterable, Sequence

from oddsdesk.model.quotes import CurrentQuote
from oddsdesk.model.sources import source_named, source_of
from oddsdesk.pricing.consensus import MIN_REFERENCE_SOURCES
from oddsdesk.pricing.sharp import sharp_operators, sharp_quotes
from oddsdesk.services.odds.source_names import GROUPS, is_named, is_sharp


def sources_needed(reference: Sequence[str] | None) -> int:
    """Return how many operators make a consensus. One is enough if the caller named just it."""
    names_one = reference and len(reference) == 1 and not is_sharp(reference)
    is_group = any(source_named(name).key in GROUPS for name in reference or ())
    return 1 if names_one and not is_group else MIN_REFERENCE_SOURCES


def sharp_books(usable: Sequence[CurrentQuote]) -> list[CurrentQuote]:
    """Return the quotes of the first sharp tier that has any."""
    operators = sharp_operators()
    usable = [item for item in usable if source_of(item.quote.source).operator in operators]
    accepted = sharp_quotes(item.quote for item in usable) if usable else []
    return [item for item in usable if item.quote in accepted] if accepted else []


def consensus_books(
    usable: Sequence[CurrentQuote], reference: Sequence[str] | None
) -> list[CurrentQuote]:
    """Return the quotes of a consensus. By default venues join the books only to make up two."""
    if reference and not is_sharp(reference):
        return [item for item in usable if is_named(item.quote.source, reference)]
    books = [item for item in usable if source_of(item.quote.source).kind in GROUPS["books"]]
    return books if operator_count(books) >= MIN_REFERENCE_SOURCES else list(usable)


def reference_books(
    usable: Sequence[CurrentQuote], reference: Sequence[str] | None
) -> tuple[list[CurrentQuote], int]:
    """Return the reference's quotes, and how many operators among them make a fair price."""
    if is_sharp(reference) and (sharp := sharp_books(usable)):
        return sharp, 1
    return consensus_books(usable, reference), sources_needed(reference)


def operator_count(quotes: Iterable[CurrentQuote]) -> int:
    return len({source_of(item.quote.source).operator for item in quotes})
