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

_MARGINS = "head script style noscript template svg nav aside footer button select figcaption"
_BLOCKS = "address article blockquote dd div dt h1 h2 h3 h4 h5 h6 li main p pre section table tr"
_NOT_SHOWN = frozenset(_MARGINS.split())
_GAPS = dict.fromkeys(_BLOCKS.split(), "\n\n") | {"br": "\n", "td": " ", "th": " "}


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
    from bs4.element import NavigableString, Tag

    with _reading("web page"):
        page = BeautifulSoup(markup, "lxml")
    pieces: list[str] = []
    length, articles = 0, []
    # An entry is a node, or the name of a tag that ends with the place where its text began.
    stack: list[object] = [page]
    while stack:
        node, piece = stack.pop(), ""
        if isinstance(node, tuple):
            piece = "" if node[0] == "br" else _GAPS.get(node[0], "")
            articles += [(node[1], length)] if node[0] in ("article", "main") else []
        elif isinstance(node, Tag) and node.name not in _NOT_SHOWN:
            stack += [(node.name, length), *reversed(node.contents)]
            piece = _GAPS.get(node.name, "")
        elif type(node) is NavigableString:
            is_preformatted = node.parent is not None and node.parent.name == "pre"
            piece = str(node) if is_preformatted else re.sub(r"\s+", " ", node)
        pieces.append(piece)
        length += len(piece)
    start, end = next((span for span in articles if span[1] - span[0] > 0.8 * length), (0, length))
    lines = (" ".join(line.split()) for line in "".join(pieces)[start:end].split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines))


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
