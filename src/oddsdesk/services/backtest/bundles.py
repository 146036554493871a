"""`get_replay_bundle` packs all that a replay of some markets needs into one signed file."""

import hashlib
import io
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any
from zipfile import ZipFile, ZipInfo

import msgspec
from msgspec.structs import replace

from oddsdesk.model.bundles import CONTENTS, KIND, MANIFEST, MAX_BUNDLE_BYTES, Contents, Spoken
from oddsdesk.model.refusal import Missing, Refusal
from oddsdesk.model.tape import TapeMarket
from oddsdesk.model.time import rfc3339
from oddsdesk.proof.canonical import canonical
from oddsdesk.proof.signatures import sign
from oddsdesk.services.answers import Answer, Read, Text, Time
from oddsdesk.services.backtest.inputs import (
    BacktestInputs,
    BacktestMarket,
    BacktestScope,
    load_inputs,
)
from oddsdesk.services.backtest.phrases import is_hindsight, markets_phrases
from oddsdesk.services.backtest.replaying import check_size
from oddsdesk.services.context import Context
from oddsdesk.services.downloads import BUNDLE, DownloadLink, offer
from oddsdesk.services.markets.finding import MarketId
from oddsdesk.services.signing import signing_key

if TYPE_CHECKING:
    from oddsdesk.replay.rows import TapeRows
    from oddsdesk.services.backtest.replay_source import ReplaySource


class BundleQuery(Read):
    event_id: Text | None = None
    market_id: MarketId | None = None
    start: Time | None = None
    end: Time | None = None


class Bundle(DownloadLink):
    sha256: str
    bytes: int
    manifest: dict[str, Any]


def get_replay_bundle(context: Context, query: BundleQuery) -> Answer[Bundle]:
    if not (query.event_id or query.market_id):
        raise Refusal("invalid_argument", "Name an event_id or a market_id.")
    named = [query.market_id] if query.market_id else []
    inputs = load_inputs(
        context, BacktestScope(named, query.event_id, None, query.start, query.end)
    )
    inputs.markets = [market for market in inputs.markets if market.pieces]
    replay_source = inputs.replay_source(context, inputs.end + 1)
    check_size(replay_source)
    manifest, content = _archive(context, inputs, replay_source)
    open_texts = [each.transcript.event_id for each in inputs.spoken if each.transcript.is_open]
    data = Bundle(
        **offer(context, BUNDLE, content, open_texts),
        sha256=hashlib.sha256(content).hexdigest(),
        bytes=len(content),
        manifest=manifest,
    )
    why = "Its rights do not let its text be passed on. When the markets' phrases were said is in."
    missing = [
        Missing(what=f"the transcript {each.transcript.event_id}", why=why)
        for each in inputs.spoken
        if not each.transcript.is_open
    ]
    return Answer(data, inputs.end, missing, [*replay_source.evidence.values(), *inputs.evidence])


def _archive(
    context: Context, inputs: BacktestInputs, replay_source: "ReplaySource"
) -> tuple[dict[str, Any], bytes]:
    from oddsdesk.store.tape.files import encode

    ids = [market.contract.market_id for market in inputs.markets]
    contents = Contents([*map(_described, inputs.markets)], [*map(_passed_on, inputs.spoken)])
    files = {CONTENTS: msgspec.json.encode(contents)}
    for rows in _in_files(context, replay_source):
        files[f"tape/{len(files):06}.parquet"] = encode(rows, ids)
    if sum(map(len, files.values())) > MAX_BUNDLE_BYTES:
        raise Refusal("output_too_large", "The bundle is too large. Narrow it with start and end.")
    statement = {
        "start": rfc3339(inputs.start),
        "end": rfc3339(inputs.end),
        "market_ids": ids,
        "files": [{"name": n, "sha256": hashlib.sha256(c).hexdigest()} for n, c in files.items()],
    }
    manifest = sign(signing_key(context), KIND, statement)
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, content in {MANIFEST: canonical(manifest), **files}.items():
            archive.writestr(ZipInfo(name), content)
    return manifest, packed.getvalue()


def _in_files(context: Context, replay_source: "ReplaySource") -> Iterator["TapeRows"]:
    import numpy as np

    from oddsdesk.store.tape.sealing import ROWS_A_FILE

    held: list[TapeRows] = []
    done = 0
    for rows in replay_source:
        held.append(rows)
        done += len(rows)
        if sum(map(len, held)) >= ROWS_A_FILE:
            yield np.concatenate(held)
            held = []
            context.progress(done, max(done, replay_source.row_count))
    if held:
        yield np.concatenate(held)


def _described(market: BacktestMarket) -> TapeMarket:
    contract = market.contract
    return TapeMarket(
        contract.market_id,
        market.asset,
        any(each.is_sampled for each in market.used),
        any(each.has_venue_times for each in market.used),
        contract.event_id,
        contract.outcomes,
        market.terms,
    )


def _passed_on(spoken: Spoken) -> Spoken:
    """Return a transcript fit to share, without closed text or the operator's watched phrases."""
    transcript = replace(spoken.transcript, watch=(), watched="")
    if transcript.is_open:
        return replace(spoken, transcript=transcript)
    # A file's hash is not salted, so it would confirm a guess at the text.
    transcript = replace(transcript, capture=transcript.capture and "withheld")
    if is_hindsight(spoken):  # Without segments, nothing else shows that a listener heard none.
        transcript = replace(transcript, heard_at=None)
    return Spoken(transcript, spoken.markets, None, markets_phrases(spoken))
