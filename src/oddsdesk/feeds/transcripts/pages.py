"""Removes the page numbers and headings that text saved from a PDF has in mid-sentence."""

import re
from collections import Counter
from collections.abc import Sequence

_PAGE_NUMBER = re.compile(r"(?:page )?\d{1,4} of \d{1,4}|page \d{1,4}", re.IGNORECASE)


def without_page_furniture(lines: Sequence[str]) -> list[str]:
    """Drop page numbers, and any heading that stands next to most of them."""
    written = [(at, " ".join(line.split())) for at, line in enumerate(lines) if line.strip()]
    pages = [n for n, (_, text) in enumerate(written) if _PAGE_NUMBER.fullmatch(text)]
    beside = {each for n in pages for each in written[max(n - 1, 0) : n + 2]}
    times = Counter(text for _, text in beside)
    dropped = {at for at, text in beside if times[text] > max(len(pages) / 2, 1)}
    dropped |= {written[n][0] for n in pages}
    return [line for at, line in enumerate(lines) if at not in dropped]
