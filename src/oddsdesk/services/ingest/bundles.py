"""Imports another desk's replay bundle. Nothing in it is trusted before it is checked."""

import hashlib
import zlib
from collections import Counter
from typing import BinaryIO
from zipfile import BadZipFile, ZipFile

import msgspec

from oddsdesk.feeds.formats.limits import MAX_CAPTURE_BYTES
from oddsdesk.model.amounts import ONE
from oddsdesk.model.bundles import CONTENTS, KIND, MANIFEST, Contents, Manifest, Member
from oddsdesk.model.responses import Unreadable
from oddsdesk.model.tape import TapeMarket, venue_of
from oddsdesk.proof.canonical import read_object
from oddsdesk.proof.signatures import fault_of
from oddsdesk.services.ingest.streams import recording_id
from oddsdesk.services.ingest.tape_target import Taped, TapeTarget
from oddsdesk.venues.registry import references_in

_FIRST_NAME_AT = 30


def is_bundle(file: BinaryIO) -> bool:
    """Whether the first entry is a bundle's manifest, which shows even in a truncated archive."""
    file.seek(0)
    head = file.read(_FIRST_NAME_AT + len(MANIFEST))
    return head.startswith(b"PK\x03\x04") and head[_FIRST_NAME_AT:] == MANIFEST.encode()


def import_bundle(file: BinaryIO, target: TapeTarget) -> Taped:
    try:
        with ZipFile(file) as archive:
            return _import(archive, target)
    except (BadZipFile, zlib.error, KeyError, EOFError, NotImplementedError, RuntimeError):
        raise Unreadable("is a replay bundle that is damaged or cut off") from None
    except (ValueError, ArithmeticError) as error:
        raise Unreadable(f"is not a replay bundle that this version reads: {error}") from None


def _import(archive: ZipFile, target: TapeTarget) -> Taped:
    from oddsdesk.replay import rows as bulk
    from oddsdesk.store.tape.files import MOST_ROWS, decode

    signed = read_object(_read(archive, MANIFEST))
    if fault := fault_of(signed, None):
        raise Unreadable(f"has a manifest that does not hold: {fault}")
    manifest = msgspec.convert(signed, Manifest)
    if manifest.kind != KIND or [each.name for each in manifest.files[:1]] != [CONTENTS]:
        raise ValueError("its manifest is of another kind")
    contents = msgspec.json.decode(_checked(archive, manifest.files[0]), type=Contents)
    ids = [_checked_id(market) for market in contents.markets]
    key, taped = recording_id(" ".join(m.sha256 for m in manifest.files)), Taped(venue_of(ids[0]))
    if target.is_held(key):
        return taped
    with target.importing(key) as tape_import:
        last = 0
        for member in manifest.files[1:]:
            rows = decode(_checked(archive, member), ids)
            if not 0 < len(rows) < MOST_ROWS:
                raise Unreadable("has a tape file with no rows or too many")
            if fault := bulk.fault_of(rows, last):
                raise Unreadable(f"has a tape file that cannot be used: {fault}")
            last = int(rows[-1, bulk.AT])
            tape_import.add(rows, contents.markets)
        taped.markets, taped.spoken = contents.markets, contents.spoken
        target.finish(tape_import, taped)
    taped.counts = +Counter(books=len(ids), transcripts=len(contents.spoken))
    taped.notes = [f"It is signed with the key {manifest.public_key}. Check that with its sender."]
    return taped


def _read(archive: ZipFile, name: str) -> bytes:
    if archive.getinfo(name).file_size > MAX_CAPTURE_BYTES:
        raise Unreadable(f"has a file over the limit of {MAX_CAPTURE_BYTES // 2**20} MiB")
    return archive.read(name)


def _checked(archive: ZipFile, member: Member) -> bytes:
    content = _read(archive, member.name)
    if hashlib.sha256(content).hexdigest() != member.sha256:
        raise Unreadable("has a file that is not the one that its manifest signs")
    return content


def _checked_id(market: TapeMarket) -> str:
    if [named.market_id for named in references_in(market.market_id)] != [market.market_id]:
        raise ValueError("a market's id is not one")
    fee, ticks = market.terms.fee, market.terms.ticks
    parts = (fee.rate, fee.exponent, fee.maker_share) if fee else ()
    if not all(0 <= part <= 100 for part in parts) or not all(0 < s <= ONE for _, s in ticks):
        raise ValueError("a market's terms are out of range")
    return market.market_id
