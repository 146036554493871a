"""Makes up a recording of a contract's last hour and its result, and runs a simulation on it."""

import json
from pathlib import Path

from oddsdesk.model.time import DAY
from oddsdesk.services.backtest.simulations import SimulationRequest, run_simulation
from oddsdesk.services.context import Context
from oddsdesk.services.ingest.files import ImportOptions, import_file
from oddsdesk.venues.demo import tape_demo

RULE = {"market_id": tape_demo().FOG_TICKER, "price_below": 0.45, "price": 0.47, "size": 200}


def add_tape(context: Context, home: Path) -> None:
    start = context.clock() - DAY
    listing, stream = home / "made-up-fog-market.json", home / "made-up-stream.jsonl"
    listing.write_text(json.dumps(tape_demo().fog_listing(start)), encoding="utf-8")
    import_file(context, listing, ImportOptions())
    lines = ({"received_ms": start + ms, "frame": frame} for ms, frame in tape_demo().fog_frames())
    stream.write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    import_file(context, stream, ImportOptions())
    run_simulation(context, SimulationRequest.of({"rules": [RULE]}))
