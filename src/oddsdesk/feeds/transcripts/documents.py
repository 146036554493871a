"""Takes the text out of a PDF, a Word file or a saved web page."""

import email
import email.policy
import io
import logging
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from oddsdesk.feeds.formats.limits import MIB
from oddsdesk.model.responses import Unreadable

MAX_PAGES = 500
MAX_UNPACKED_BYTES = 64 * MIB

_NOT_SHOWN = "head script style noscript template svg nav aside footer button select figcaption"
_BLOCKS = "address article blockquote dd div dt h1 h2 h3 h4 h5 h6 li main p pre section table tr"
_LINE_END = "\ue000"
"""Stands for a line's end while a page's own white space is collapsed."""


def pdf_text(raw: bytes) -> str:
    """Return the pages' text, with a form feed between pages."""
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)  # It warns of flaws that it has mended.
    with _reading("PDF"):
        pages = PdfReader(io.BytesIO(raw)).pages
        if len(pages) > MAX_PAGES:
            raise Unreadable(f"is over the limit of {MAX_PAGES} pages for a transcript")
        texts = [page.extract_text() for page in pages]
        # A page that is only a picture may hold speech, which would go uncounted.
        scanned = [n + 1 for n, text in enumerate(texts) if not text.strip() and pages[n].images]
    inner = [number for number in scanned if 1 < number < len(texts)]
    if inner or not any(map(str.strip, texts)):
        where = f" on page {inner[0]}" if inner else ""
        raise Unreadable(f"is a PDF with no text{where}. If it is a scan, run OCR on it first")
    return "\n\f\n".join(texts)


def word_text(raw: bytes) -> str:
    """Return a Word file's paragraphs, and a line for each row of its tables."""
    from docx import Document
    from docx.table import Table

    with _reading("Word file or zip archive"):
        with zipfile.ZipFile(io.BytesIO(raw)) as archive:
            if "word/document.xml" not in archive.namelist():
                raise Unreadable(
                    "is a zip archive, and no Word file. Unpack it, or save it as text"
                )
            if sum(each.file_size for each in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise Unreadable(f"unpacks to over the limit of {MAX_UNPACKED_BYTES // MIB} MiB")
        paragraphs: list[str] = []
        for block in Document(io.BytesIO(raw)).iter_inner_content():
            if isinstance(block, Table):
                paragraphs += ["\t".join(cell.text for cell in row.cells) for row in block.rows]
            else:
                paragraphs.append(block.text)
    return "\n\n".join(paragraphs)


def page_text(markup: str) -> str:
    """Return what a web page shows, a paragraph for each block, without its menus and margins."""
    from bs4 import BeautifulSoup

    with _reading("web page"):
        page = BeautifulSoup(markup, "html.parser")
        for tag in page.select(", ".join(_NOT_SHOWN.split())):
            tag.extract()
        for tag in page.find_all("pre"):
            tag.string = tag.get_text().replace("\n", _LINE_END)
        for names, end in ((_BLOCKS, 2 * _LINE_END), ("br", _LINE_END), ("td th", " ")):
            for tag in page.find_all(names.split()):
                tag.insert(0, end)
                tag.append(end if tag.name != "br" else "")
        whole = " ".join(page.get_text().split())
        bodies = (" ".join(tag.get_text().split()) for tag in page.select("article, main"))
        text = min(
            (body for body in bodies if len(body) > 0.8 * len(whole)), key=len, default=whole
        )
    return re.sub(r"\n{3,}", "\n\n", re.sub(f" ?{_LINE_END} ?", "\n", text))


def archived_page(raw: bytes) -> bytes:
    """Return the page in a browser's single-file archive (MHTML)."""
    with _reading("web archive"):
        body = email.message_from_bytes(raw, policy=email.policy.default).get_body(("html",))
        markup = body.get_payload(decode=True) if body else None
    if not isinstance(markup, bytes):
        raise Unreadable("is a web archive with no page in it")
    return markup


@contextmanager
def _reading(kind: str) -> Iterator[None]:
    """Name the cause, since these libraries raise errors of every type on a damaged file."""
    try:
        yield
    except Unreadable:
        raise
    except Exception as error:
        cause = type(error).__name__
        raise Unreadable(f"is a damaged or password-protected {kind} ({cause})") from None
