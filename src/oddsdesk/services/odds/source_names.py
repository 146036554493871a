"""Matches and checks the source names that a caller passes in `sources` and `reference`."""

from collections.abc import Collection, Iterable, Sequence
from difflib import get_close_matches

from oddsdesk.model.refusal import Code, Missing, Refusal
from oddsdesk.model.sources import source_named, source_of
from oddsdesk.pricing.consensus import MIN_REFERENCE_SOURCES
from oddsdesk.services.context import Transaction

GROUPS = {"books": ("book", "exchange"), "contracts": ("venue",)}
SHARP = "sharp"
_ALTERNATIVES_SHOWN = 10


def is_sharp(reference: Sequence[str] | None) -> bool:
    return any(source_named(name).key == SHARP for name in reference or ())


def is_named(source: str, names: Iterable[str]) -> bool:
    """Whether a name means this source: by any spelling, by its operator, or as a group."""
    known = source_of(source)
    for name in names:
        named = source_named(name)
        if named.key in GROUPS:
            if known.kind in GROUPS[named.key]:
                return True
        elif named.key == known.operator or named.site in (known.site, known.brand, known.operator):
            return True
    return False


def is_shown(source: str, sources: Sequence[str] | None) -> bool:
    return not sources or is_named(source, sources)


def absent_sources(names: Sequence[str] | None, present: Collection[str]) -> list[Missing]:
    """Return a note for each name with no price here, so that a misspelling is noticed."""
    return [
        Missing(what=name, why="no such source has a price here; see list_sources")
        for name in names or ()
        if not _names_any(name, present) and not is_sharp([name])
    ]


def check_source_names(
    db: Transaction,
    present: Collection[str],
    *,
    sources: Sequence[str] | None = None,
    reference: Sequence[str] | None = None,
) -> None:
    """Refuse if unknown names leave nothing to show, or too few reference books.

    `present` holds the sources that price what was asked for.
    """
    if reference and is_sharp(reference):
        if len(reference) > 1:
            raise Refusal(
                "invalid_argument",
                "reference=sharp stands alone. Pass it by itself, or name the sources.",
                alternatives=[{"reference": SHARP}],
            )
    elif reference and (unknown := _unknown(db, reference, present)):
        reference_quotes = {
            source_of(source).operator for source in present if is_named(source, reference)
        }
        if len(reference_quotes) < MIN_REFERENCE_SOURCES:
            raise _refusal("insufficient_reference", "reference", unknown, present)
    if sources and len(unknown := _unknown(db, sources, present)) == len(sources):
        raise _refusal("not_found", "sources", unknown, present)


def _names_any(name: str, sources: Iterable[str]) -> bool:
    return any(is_named(source, [name]) for source in sources)


def _unknown(db: Transaction, names: Sequence[str], present: Collection[str]) -> list[str]:
    """Return the names that are neither listed nor held for any event."""
    doubtful = [
        name
        for name in names
        if not (source := source_named(name)).is_known
        and source.key not in GROUPS
        and not _names_any(name, present)
    ]
    held = {totals.source for totals in db.captures.source_totals()} if doubtful else set()
    return [name for name in doubtful if not _names_any(name, held)]


def _refusal(code: Code, argument: str, unknown: list[str], present: Collection[str]) -> Refusal:
    """Offer the sources that have a price here, those with the most similar names first."""
    nearest = get_close_matches(source_named(unknown[0]).key, present)
    choices = list(dict.fromkeys([*nearest, *sorted(present), *GROUPS]))
    return Refusal(
        code,
        f"{argument} names {', '.join(map(repr, unknown))}, and no such source is known or has "
        "prices. Name sources from list_sources, or books or contracts.",
        alternatives=[{"source": name} for name in choices[:_ALTERNATIVES_SHOWN]],
        missing=absent_sources(unknown, present),
    )
