"""Stores files too large for an answer. The call that made one paid for it, so its link is free."""

import hashlib
from typing import NamedTuple

from typing_extensions import TypedDict

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import DAY, rfc3339
from oddsdesk.services.context import Context

DOWNLOADS_FOLDER = "downloads"
DOWNLOAD_ROUTE = "/v1/downloads/{name}"


class DownloadKind(NamedTuple):
    suffix: str
    media_type: str
    toolset: str
    kept_for: int


BUNDLE = DownloadKind("zip", "application/zip", "sim", 7 * DAY)
PACK = DownloadKind("json", "application/json", "evidence", DAY)

_NO_SUCH_FILE = (
    "There is no such file for this key, or it has expired. Ask the tool for a new link."
)


class DownloadLink(TypedDict):
    link: str
    expires_at: str


def offer(
    context: Context, kind: DownloadKind, content: bytes, open_texts: list[str]
) -> DownloadLink:
    """Store a file and return its link. `open_texts` names the transcripts whose text is in it."""
    name = f"{hashlib.sha256(content).hexdigest()}.{kind.suffix}"
    expires_at, objects = context.clock() + kind.kept_for, context.store.objects
    with context.store.write() as db:
        db.downloads.add(name, open_texts, expires_at)
    _expire_downloads(context)
    objects.put(download_key(name), content)
    link = objects.address(download_key(name))
    if context.key:
        link = (context.settings.public_url or "") + DOWNLOAD_ROUTE.format(name=name)
    return DownloadLink(link=link, expires_at=rfc3339(expires_at))


def kind_of(name: str) -> DownloadKind:
    for kind in (BUNDLE, PACK):
        if name.endswith(f".{kind.suffix}") and name.replace(".", "").isalnum():
            return kind
    raise Refusal("not_found", _NO_SUCH_FILE)


def download(context: Context, name: str) -> bytes:
    """Return a file to the namespace and sources it was made for, while its texts' rights hold."""
    with context.store.read() as db:
        texts = db.downloads.open_texts(name, context.clock())
        held = map(db.transcripts.get, texts or ())
        is_allowed = texts is not None and all(each.is_open for each in held if each)
    if not (content := context.store.objects.get(download_key(name)) if is_allowed else None):
        raise Refusal("not_found", _NO_SUCH_FILE)
    return content


def _expire_downloads(context: Context) -> None:
    """Remove the files whose links have all expired."""
    with context.store.write() as db:
        expired = db.downloads.expire(context.clock())
        context.store.objects.delete(*map(download_key, expired))


def download_key(name: str) -> str:
    return f"{DOWNLOADS_FOLDER}/{name}"
