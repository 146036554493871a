"""Removes the page numbers and headings that text from a PDF has in mid-sentence."""

import re
from collections import Counter
from collections.abc import Sequence

_PAGE_NUMBER = re.compile(r"(?:page )?\d{1,4} of \d{1,4}|page \d{1,4}", re.IGNORECASE)
_IN_A_LINE = re.compile(r"Page \d{1,4} of \d{1,4}")
_DIGITS = re.compile(r"\d+")
_BREAK = "\f"
_MOST_LINES = 3
"""How many lines a page's heading or footer may have."""
_LONG, _LONGEST = 5, 30
"""A repeated run of this many words at the edge of the pages is no coincidence."""


def without_page_furniture(text: str) -> tuple[list[str], list[str]]:
    """Return the lines without page numbers or what stands at most pages' edges, and the latter."""
    if len(_IN_A_LINE.findall(text)) > 1:
        text = _IN_A_LINE.sub(_BREAK, text)
    pages: list[list[str]] = []
    for part in text.split(_BREAK):
        pages.append([])
        for line in part.splitlines():
            if _PAGE_NUMBER.fullmatch(_spaced(line)):
                pages.append([])
            else:
                pages[-1].append(line)
    pages = [page for page in pages if any(map(str.strip, page))]
    headings: list[str] = []
    for edge in (-1, 0) * _MOST_LINES if len(pages) > 1 else ():
        for page in pages:
            while page and not page[edge].strip():
                del page[edge]
        headings += _strip_edge(list(filter(None, pages)), edge)
    lines = [line for page in pages for line in page]
    for heading in (each for each in headings if len(each.split()) >= _LONG):
        anywhere = re.compile(r"\s+".join(map(re.escape, heading.split())))
        lines = [anywhere.sub(" ", line) for line in lines]
    return lines, headings


def _strip_edge(pages: Sequence[list[str]], edge: int) -> list[str]:
    """Remove what most pages begin or end with, also where it shares a line with speech."""
    lines = [_spaced(page[edge]) for page in pages]
    enough = max((len(pages) - 1) / 2, 1)
    inner = {_spaced(line) for page in pages for line in page[1:-1]}
    has = str.endswith if edge else str.startswith
    shapes = Counter(_DIGITS.sub("0", line) for line in lines)
    for heading in dict.fromkeys([*lines[:_LONG], *_shared_words(lines, edge, enough)]):
        is_long, shape = len(heading.split()) >= _LONG, _DIGITS.sub("0", heading)
        if not is_long and (heading in inner or heading.endswith((".", "?", ":"))):
            continue  # A speaker's label, or a short answer.
        whole = [_DIGITS.sub("0", line) == shape for line in lines] if shapes[shape] else []
        joined = [is_long and has(line, heading) for line in lines]
        if max(sum(whole), sum(joined)) <= enough:
            continue
        for at, (page, line) in enumerate(zip(pages, lines, strict=True)):
            if whole and whole[at]:
                del page[edge]
            elif joined[at]:
                page[edge] = line.removesuffix(heading) if edge else line.removeprefix(heading)
        return [heading]
    return []


def _shared_words(lines: Sequence[str], edge: int, enough: float) -> list[str]:
    """Return the longest run of words with which most of the lines begin or end."""
    words = [line.split() for line in lines]
    for size in range(_LONGEST, _LONG - 1, -1):
        runs = Counter(
            " ".join(each[-size:] if edge else each[:size]) for each in words if len(each) >= size
        )
        if shared := [run for run, times in runs.most_common(1) if times > enough]:
            return shared
    return []


def _spaced(line: str) -> str:
    return " ".join(line.split())
