"""Reads a company's name and symbol, and decides whether two of them are one company."""

import re
from functools import cache

from oddsdesk.model.names import fold, tidy
from oddsdesk.model.speech import Company
from oddsdesk.model.tables import shipped_table

_SYMBOL = r"[A-Z]{1,5}(?:\.[A-Z]{1,2})?"
_EXCHANGE = r"[A-Z][A-Za-z]{1,11} ?: ?"
_WITH_SYMBOL = re.compile(
    rf"(?P<name>[^()]{{2,80}}?) ?\((?:{_EXCHANGE})?(?P<symbol>{_SYMBOL})(?: [-+]?[\d.]+%)?\)"
)


@cache
def call_words(name: str) -> frozenset[str]:
    return frozenset(shipped_table("oddsdesk.speech", "data/calls.toml")[name].split())


def with_symbol(text: str) -> Company | None:
    """Read the company that opens a line such as `Harbour Lines (NASDAQ:HRBR) Q3 Earnings`."""
    match = _WITH_SYMBOL.match(text)
    return Company(tidy(match["name"]), match["symbol"]) if match else None


def company_named(typed: str) -> Company:
    """Read a name, a symbol, or a name with its symbol in brackets."""
    if re.fullmatch(_SYMBOL, bare := typed.removeprefix("$")):
        return Company(symbol=bare)
    return with_symbol(typed) or Company(typed)


def has_legal_form(name: str) -> bool:
    words = fold(name).split()
    return len(words) > 1 and words[-1] in call_words("legal_forms")


def same_company(one: Company | None, other: Company | None) -> bool:
    """Whether the symbols or the names agree, apart from endings such as "Inc."."""
    return bool(one and other and _keys(one) & _keys(other))


def is_short_for(typed: str, company: Company | None) -> bool:
    """Whether the words are the company's symbol, its name or the beginning of its name."""
    is_beginning = f"{fold((company and company.name) or '')} ".startswith(f"{fold(typed)} ")
    return same_company(company_named(typed), company) or (bool(fold(typed)) and is_beginning)


def _keys(company: Company) -> set[str]:
    words = fold(company.name or "").removeprefix("the ").split()
    endings = call_words("legal_forms") | call_words("descriptions")
    while len(words) > 1 and words[-1] in endings:
        words.pop()
    return {"".join(words), fold(company.symbol or "").replace(" ", "")} - {""}
