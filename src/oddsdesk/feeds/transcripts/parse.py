"""Recognises a transcript's format by its content, as a whole file or line by line."""

import gzip
import hashlib
import re
import textwrap
import zlib
from collections.abc import Collection, Iterable, Iterator
from typing import BinaryIO

import msgspec

from oddsdesk.feeds.formats.limits import MIB
from oddsdesk.feeds.formats.tables import Table, decode, text_table
from oddsdesk.feeds.transcripts import documents, vendors, wire
from oddsdesk.feeds.transcripts.captions import TIMING, VTT, Captions, cues_in, read_captions
from oddsdesk.feeds.transcripts.front_matter import company_welcoming
from oddsdesk.feeds.transcripts.text import read_text
from oddsdesk.feeds.transcripts.turns import UNKNOWN, Turns
from oddsdesk.model.names import as_key, tidy
from oddsdesk.model.responses import Unreadable
from oddsdesk.model.speech import MAX_SEGMENT_CHARACTERS, ParsedTranscript, Said

MAX_TRANSCRIPT_BYTES = 8 * MIB

_GZIP = b"\x1f\x8b"
_NOT_TEXT = {
    b"\xd0\xcf\x11\xe0": "is an old or password-protected Word file. Save it as .docx",
    b"{\\rtf": "is rich text. Save it as plain text",
    b"RIFF": "is audio, which `oddsdesk listen --audio` takes",
    b"ID3": "is audio, which `oddsdesk listen --audio` takes",
}
_PAGE = re.compile(r"<(?:!doctype html|html|head|body|div|article|p|h1|meta)\b", re.IGNORECASE)
_ARCHIVE = re.compile(rb"^Content-Type: multipart/related", re.IGNORECASE | re.MULTILINE)
_JSON = re.compile(r'^(\[\s*)?\{\s*"', re.MULTILINE)
_TEXT_COLUMN = re.compile(r'(^|[,;\t|])[ "]*text[ "]*($|[,;\t|])', re.IGNORECASE | re.MULTILINE)
_SPEAKER_COLUMNS = ("speaker", "speaker_name", "name")
_HEADER = re.compile(r'[\w "]+(?:(?:[,;](?! )|\t)[\w "]+)+')
_NEW_VOICE = re.compile(r'(?<![^\s"])(?:>>|&gt;&gt;)\s*(\w[^\n<>"]{0,11})')
_HEAD, _FIRST_LINES = 2000, 100_000


def read_bytes(file: BinaryIO) -> bytes:
    """Read a transcript file up to the size limit, unpacking it if it is gzipped."""
    is_packed = file.read(len(_GZIP)) == _GZIP
    file.seek(0)
    try:
        raw = (gzip.GzipFile(fileobj=file) if is_packed else file).read(MAX_TRANSCRIPT_BYTES + 1)
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise Unreadable("is a damaged or cut-off gzip file") from None
    if len(raw) > MAX_TRANSCRIPT_BYTES:
        raise Unreadable(f"is over the limit of {MAX_TRANSCRIPT_BYTES // MIB} MiB for a transcript")
    return raw


def text_of(raw: bytes) -> str:
    for mark, cause in _NOT_TEXT.items():
        if raw.startswith(mark):
            raise Unreadable(cause)
    text = re.sub(r"\r\n?", "\n", decode(raw)).lstrip("\ufeff").strip()
    if "\0" in text:
        raise Unreadable("is not text: it has NUL characters")
    return text


def read_transcript(raw: bytes, known_labels: Collection[str]) -> ParsedTranscript:
    """Parse a whole transcript or raise `Unreadable`, since a partial one gives wrong counts."""
    if (text := _document_text(raw)) is None:
        parsed = _from_text(text := text_of(raw), known_labels)
    elif len(text) > MAX_TRANSCRIPT_BYTES:
        raise Unreadable(f"has over {MAX_TRANSCRIPT_BYTES // MIB} MiB of text")
    else:
        parsed = read_text(text, known_labels)
    segments = [piece for said in parsed.said for piece in _pieces(said)]
    if not segments:
        raise Unreadable("has no speech in it")
    # Rolling captions repeat a mark, so only marks before different words show several voices.
    if not any(each.label for each in segments) and len({*_NEW_VOICE.findall(text)}) > 1:
        segments = [each._replace(label=UNKNOWN) for each in segments]
    return parsed._replace(said=segments, company=parsed.company or company_welcoming(segments))


def _document_text(raw: bytes) -> str | None:
    if raw.startswith(b"%PDF"):
        return documents.pdf_text(raw).replace("\0", "")
    if raw.startswith(b"PK\x03\x04"):
        return documents.word_text(raw)
    if _ARCHIVE.search(raw[:_HEAD]):
        return documents.page_text(decode(documents.archived_page(raw)))
    return None


def _from_text(text: str, known_labels: Collection[str]) -> ParsedTranscript:
    head = text[:_HEAD]
    if text.startswith("<") and _PAGE.search(head):
        return read_text(documents.page_text(text), known_labels)
    if text.startswith("<?xml"):
        raise Unreadable("is XML. Save it as text, or as WebVTT if it is captions")
    if text.startswith(VTT) or TIMING.search(head):
        return ParsedTranscript(read_captions(text, known_labels))
    if _JSON.search(head):
        return _from_json(text, known_labels)
    if _TEXT_COLUMN.search(head) and (table := text_table(f"{text}\n", _is_header)):
        return ParsedTranscript(list(_from_table(table)))
    if _lacks_text_column(head.partition("\n")[0]):
        raise Unreadable("is a table with no column named text. Give the words' column that name")
    return read_text(text, known_labels)


class LiveLines:
    """Turns lines into segments as they arrive.

    One with neither an id nor a time gets the hash of all the lines up to it, so reading the same
    input again repeats nothing, while the same sentence said twice counts twice.
    """

    def __init__(self, known_labels: Collection[str]) -> None:
        self._turns = Turns(known_labels)
        self._captions = Captions(self._turns, rolling=True)
        self._so_far = hashlib.sha256()
        self._format: str | None = None
        self._block: list[str] = []

    def read(self, line: str) -> list[Said]:
        """Return the segments that a line completes.

        Raises ValueError for a bad line. An empty line ends a cue, so send one at the end.
        """
        line = line.rstrip("\r\n")
        self._so_far.update(line.strip().encode())
        try:
            pieces = [piece for said in self._said(line) for piece in _pieces(said)]
        except Unreadable as error:
            raise ValueError(f"it {error}") from None
        made_up = f"#{self._so_far.hexdigest()[:32]}"
        return [
            said if said.is_identifiable else said._replace(id=f"{made_up}.{n}")
            for n, said in enumerate(pieces)
        ]

    def _said(self, line: str) -> Iterable[Said]:
        if self._format is None:
            # SRT begins with a bare number, which only the next line tells from speech.
            if not self._block and (not line.strip() or line.strip().isdigit()):
                self._block += line.split()
                return []
            self._format = (
                "vtt" if line.startswith(VTT) else "srt" if TIMING.match(line) else "text"
            )
        if self._format != "text":
            return self._cue(line)
        held, self._block = [Said(number) for number in self._block], []
        if line.lstrip().startswith("{"):
            return [*held, wire.read_line(line)]
        return [*held, *(Said(piece.speech, piece.label) for piece in self._turns.read(line))]

    def _cue(self, line: str) -> list[Said]:
        if line:
            self._block.append(line)
            return []
        block, self._block = "\n".join(self._block), []
        if "-->" not in block:
            return []
        cues = cues_in(f"{VTT}\n\n{block}" if self._format == "vtt" else block)
        return [said for cue in cues for said in self._captions.read(cue)]


def _from_json(text: str, known_labels: Collection[str]) -> ParsedTranscript:
    try:
        return vendors.read_document(msgspec.json.decode(text), known_labels)
    except (ValueError, OverflowError, RecursionError) as error:
        if "\n" not in text or not re.search(r"^\{.*\}\s*$", text[:_FIRST_LINES], re.MULTILINE):
            raise Unreadable(f"is not a list of segments with text ({error})") from None
    said = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                said.append(wire.said_in(vendors.line_of(msgspec.json.decode(line))))
        except (ValueError, OverflowError, RecursionError) as error:
            raise Unreadable(f"cannot be read at line {number}: {error}") from None
    return ParsedTranscript(said)


def _is_header(cells: list[str]) -> bool:
    names = set(map(as_key, cells))
    return "text" in names and not names.isdisjoint((*_SPEAKER_COLUMNS, "start", "start_time"))


def _lacks_text_column(first_line: str) -> bool:
    """Whether the line is a table's header with a speaker column.

    If such a table were read as prose, everyone's words would pass for the speaker's.
    """
    names = map(as_key, re.split(r"[,;\t]", first_line)) if _HEADER.fullmatch(first_line) else ()
    return any(name in _SPEAKER_COLUMNS for name in names)


def _from_table(table: Table) -> Iterator[Said]:
    """Yield each row's speech. Times are ignored, since their unit differs between tools."""
    for row in table.rows():
        if len(row.cells) > len(table.header):
            raise Unreadable(f"has more cells in line {row.line} than in its header")
        cells = dict(zip(map(as_key, table.header), row.cells, strict=True))
        label = next((cells[name] for name in _SPEAKER_COLUMNS if name in cells), "")
        yield Said(" ".join(cells["text"].split()), tidy(label) or None)


def _pieces(said: Said) -> list[Said]:
    """Split a long segment. A phrase may span segments, so this changes no count."""
    if "\0" in said.text or "\x1b" in said.text:
        raise Unreadable("has NUL characters or a terminal's escape codes")
    if len(said.text) <= MAX_SEGMENT_CHARACTERS:
        return [said] if said.text or said.corrects else []
    if said.id or said.corrects:
        raise Unreadable(f"has a segment of over {MAX_SEGMENT_CHARACTERS:,} characters")
    texts = textwrap.wrap(said.text, MAX_SEGMENT_CHARACTERS, break_on_hyphens=False)
    return [said._replace(text=text) for text in texts]
