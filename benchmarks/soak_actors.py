"""The soak's processes, the work that is put to them, and a tally of what each was given."""

import json
import os
import random
import subprocess
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Self

from benchmarks.harness import DESK_SERVER, Session
from benchmarks.soak_venues import MARKETS
from oddsdesk.model.time import HOUR, rfc3339, system_clock
from oddsdesk.services.context import Context
from tests.support.programs import COMMAND, run_json
from tests.support.served import serving_process
from tests.support.speech import BRIEFING as EVENT
from tests.support.speech import CHAIR, kalshi_id

Ask = Callable[..., dict[str, Any]]
Stop = threading.Event

_HTTP_CLIENTS, _GAMES, _BOOKS = 4, 20, 10
_HEADER = "sport,home,away,starts_at,source,market_type,outcome,odds,observed_at"
_FAIR_REFUSALS = {"upstream_unavailable", "rate_limited", "outside_envelope"}


class Actors(ExitStack):
    CREDITS = 10**7

    def __init__(self, context: Context, scratch: Path) -> None:
        super().__init__()
        self._context, self._scratch, self._lock = context, scratch, threading.Lock()
        self._starts_at = rfc3339(system_clock() + 5 * HOUR)
        self.processes: dict[str, subprocess.Popen[Any]] = {}
        self.answers, self.faults, self.pushed_counts = Counter[str](), list[str](), list[int]()
        self.ferries = self.prices = self.attempts = self.paid = self.crossings = self.bets = 0

    def __enter__(self) -> Self:
        self._import_once(0)
        run_json("sync", apart=True)
        run_json("approver", "add", "lead", "--passphrase-stdin", stdin="soak-passphrase")
        self.attempts += 1
        self._games = [
            row["event_id"] for row in run_json("call", "list_events", "feed=csv")["data"]
        ]
        first = run_json("call", "list_events", "query=Home 0")["data"]
        game = next(row["event_id"] for row in first if row["home"] == "Home 0")
        run_json(
            "call", "set_alert", "kind=price", f"event_id={game}", "outcome=home", "min_odds=2"
        )
        self._start("the recorder", "record", *(f"--market-id={each}" for each in MARKETS))
        self.callback(lambda: (self._scratch / "http.log").write_text("".join(self._served.log)))
        self._served = self.enter_context(serving_process(self._context))
        self.processes["the HTTP server"] = self._served.process
        self._sessions = [
            self.enter_context(
                Session(DESK_SERVER, self._context.home, dict(os.environ), self._log(name))
            )
            for name in ("first", "second")
        ]
        for number, session in enumerate(self._sessions, 1):
            self.processes[f"stdio server {number}"] = session.process
        self._listener = self._start(
            "the listener", "listen", "--event-id", EVENT, "--speaker", CHAIR
        )
        return self

    def jobs(self) -> Iterator[Callable[[Stop], None]]:
        """They are stopped last first, so the reader of pushes outlasts the speaker."""
        yield from (self._read_pushes, self._speak, self._import)
        for session in self._sessions:
            yield partial(self._browse, partial(_over_stdio, session))
        for _ in range(_HTTP_CLIENTS):
            yield partial(
                self._browse, partial(self._over_http, self._served.key(credits=self.CREDITS))
            )

    def _log(self, name: str) -> Any:
        return self.enter_context((self._scratch / f"{name}.log").open("w", buffering=1))

    def _start(self, name: str, *arguments: str) -> "subprocess.Popen[str]":
        log = self._log(name)
        process = subprocess.Popen(
            [*COMMAND, *arguments], stdin=subprocess.PIPE, stdout=log, stderr=log, text=True
        )
        self.processes[name] = self.enter_context(process)
        self.callback(process.terminate)
        return process

    def _speak(self, stop: Stop) -> None:
        for number in count():
            is_mention = number % 3 == 0
            said = f"Item {number} is on the {'ferry' if is_mention else 'quay'}."
            print(said, file=self._listener.stdin, flush=True)
            self.ferries += is_mention
            if stop.wait(0.3):
                self._listener.stdin.close()
                self._listener.wait()
                return

    def _read_pushes(self, stop: Stop) -> None:
        """It hangs up every few seconds, and goes on from its cursor."""
        key, cursor = self._served.key(credits=self.CREDITS), "d0"
        while True:
            is_last = stop.is_set()
            with (
                self._served.stream(key, f"types=phrase_detected&cursor={cursor}") as socket,
                suppress(TimeoutError),
            ):
                for _ in count() if is_last else range(10):
                    message = json.loads(socket.recv(timeout=5))
                    cursor = message["cursor"]
                    self.pushed_counts += [message["count"]] if "count" in message else []
            if is_last:
                return

    def _import(self, stop: Stop) -> None:
        for number in count(1):
            if stop.wait(10):
                time.sleep(3)  # So that the last import is looked at.
                return
            self._import_once(number)

    def _import_once(self, number: int) -> None:
        noise, seen = random.Random(number), rfc3339(system_clock())
        rows = [
            f"Soak,Home {game},Away {game},{self._starts_at},book{book},h2h,{side},"
            f"{noise.uniform(1.85, 1.95):.2f},{seen}"
            for game in range(_GAMES)
            for book in range(_BOOKS)
            for side in ("home", "away")
        ]
        if number % 2:  # Every other import crosses the alert's level, and the next clears it.
            rows[0] = f"{rows[0].rsplit(',', 2)[0]},2.01,{seen}"
            self.crossings += 1
        (path := self._scratch / "prices.csv").write_text("\n".join([_HEADER, *rows]))
        self._note("import", run_json("import", path, apart=True))
        self.prices += len(rows)

    def _browse(self, ask: Ask, stop: Stop) -> None:
        noise = random.Random(id(ask))
        while not stop.wait(0.25):
            game, market = (
                {"event_id": noise.choice(self._games)},
                {"market_id": noise.choice(MARKETS)},
            )
            boost = {"market_type": "h2h", "outcome": "home", "boosted_odds": 3, "max_stake": 5}
            tool, arguments = noise.choice(
                [
                    ("get_fair_price", game),
                    ("get_board", game),
                    ("get_ticks", game),
                    ("search_markets", {"query": "gulls"}),
                    ("get_order_book", market | {"size": 5}),
                    ("get_trades", market),
                    ("list_recordings", {}),
                    ("get_mentions", {"market_id": kalshi_id("Ferry")}),
                    ("propose_boost", game | boost),
                    ("log_bet", game | {"outcome": "home", "odds": 1.9, "stake": 1}),
                    ("get_bets", {}),
                    ("watch_alerts", {}),
                ]
            )
            self._note(tool, ask(tool, **arguments))

    def _over_http(self, key: str, tool: str, **arguments: object) -> dict[str, Any]:
        answer: dict[str, Any] = self._served.ask(key, tool, **arguments)
        with self._lock:
            self.paid += answer["ok"]
        return answer

    def _note(self, tool: str, answer: dict[str, Any]) -> None:
        with self._lock:
            self.answers[answer.get("error", "ok")] += 1
            self.bets += tool == "log_bet" and answer["ok"]
            self.attempts += tool == "propose_boost"
            if not answer["ok"] and answer["error"] not in _FAIR_REFUSALS:
                self.faults.append(f"{tool}: {answer['message']}")


def _over_stdio(session: Session, tool: str, **arguments: object) -> dict[str, Any]:
    return session.request("tools/call", name=tool, arguments=arguments)["structuredContent"]
