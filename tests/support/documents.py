"""Saves made-up lines of text as a PDF, a Word file or a web page."""

import html
import io

import docx
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def as_pdf(*pages):
    font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
    font["/Encoding"] = "/WinAnsiEncoding"
    named = DictionaryObject({NameObject(name): NameObject(value) for name, value in font.items()})
    fonts = DictionaryObject({NameObject("/F1"): named})
    writer = PdfWriter()
    for text in pages:
        page, content = writer.add_blank_page(612, 792), DecodedStreamObject()
        lines = (f"<{line.encode('cp1252', 'replace').hex()}> Tj T*" for line in text.splitlines())
        content.set_data(f"BT /F1 10 Tf 14 TL 50 750 Td {' '.join(lines)} ET".encode())
        page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
        page.replace_contents(content)
    writer.write(out := io.BytesIO())
    return out.getvalue()


def as_word(text):
    document = docx.Document()
    for line in filter(None, text.splitlines()):
        document.add_paragraph(line)
    document.save(out := io.BytesIO())
    return out.getvalue()


def as_page(text):
    """With a site's own matter around it, and the first word of each line in bold."""
    lines = (html.escape(line).partition(" ") for line in text.splitlines() if line)
    body = "".join(f"<p><strong>{first}</strong>\n {rest}</p>" for first, _, rest in lines)
    return (
        "<!DOCTYPE html><html><head><title>Ferry</title><script>ferry()</script></head><body>"
        f"<nav>Ferry news</nav><article>{body}</article><footer>More on the ferry.</footer></body>"
    ).encode()
