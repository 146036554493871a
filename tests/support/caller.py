"""A process that makes tool calls: `caller.py TOOL THREADS`, then a JSON list of arguments."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor

from oddsdesk import Desk

with Desk() as desk, ThreadPoolExecutor(int(sys.argv[2])) as pool:
    desk.call("get_fair_price", event_id="game-1")
    print("ready", flush=True)
    calls = json.loads(sys.stdin.readline())
    for answer in pool.map(lambda arguments: desk.call(sys.argv[1], **arguments), calls):
        print(answer.get("error", "ok"), flush=True)
