"""Implements `oddsdesk sim`, `run` and `strategy`."""

import signal
import sys
import threading
from contextlib import ExitStack, redirect_stdout
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from oddsdesk.cli.options import JsonFlag, checked
from oddsdesk.cli.output import open_context, print_done, progress_bar, say, show, stop_signal
from oddsdesk.model.time import parse_instant, rfc3339

if TYPE_CHECKING:
    from oddsdesk.replay.orders import Fill
    from oddsdesk.services.context import Context

app = typer.Typer(
    help="Choose the strategy files that the opt-in tools may run.", no_args_is_help=True
)

StrategyPath = Annotated[
    Path, typer.Argument(help="A Python file with a subclass of oddsdesk.Strategy.")
]
Markets = Annotated[
    list[str] | None,
    typer.Option("--market-id", "--market", help="Repeatable. Default: the file's own markets."),
]
EventOption = Annotated[str | None, typer.Option(help="Its markets, or whose transcript is heard.")]
LatencyOption = Annotated[
    int | None, typer.Option(help="The feed's delay plus the order's. Default: 100.")
]
Cash = Annotated[float | None, typer.Option(help="Default: 10,000.")]
FeeRate = Annotated[float | None, typer.Option(help="For markets whose fee is unknown.")]
Params = Annotated[
    list[str] | None,
    typer.Option("--param", metavar="NAME=VALUE", help="Sets a class attribute. Repeatable."),
]
InstantOption = Annotated[
    int | None, typer.Option(parser=parse_instant, metavar="TIME", help="RFC 3339.")
]


class RunMode(StrEnum):
    PAPER = "paper"
    LIVE = "live"


def sim(
    file: StrategyPath,
    markets: Markets = None,
    event_id: EventOption = None,
    recording: Annotated[
        str | None, typer.Option(help="Only this recording, such as a paper run's.")
    ] = None,
    start: InstantOption = None,
    end: InstantOption = None,
    latency_ms: LatencyOption = None,
    cash: Cash = None,
    fee_rate: FeeRate = None,
    params: Params = None,
    sweep: Annotated[
        list[str] | None, typer.Option(metavar="NAME=A,B", help="Values to try. Repeatable.")
    ] = None,
    data: Annotated[str | None, typer.Option(help="tape (default), candles or trades.")] = None,
    interval: Annotated[str | None, typer.Option(help="Of candles, such as 1m or 1h.")] = None,
    series: Annotated[str | None, typer.Option(help="Each market of this series.")] = None,
    max_book_age_seconds: Annotated[
        int | None, typer.Option(help="Nothing fills on an older sampled book. Default: 60.")
    ] = None,
    once: Annotated[bool, typer.Option("--once", help="Do not try other latencies.")] = False,
    as_json: JsonFlag = False,
) -> None:
    """Replay a strategy file on recorded books, candles or trades."""
    from oddsdesk.services.backtest.arguments import ReplayedOn
    from oddsdesk.services.backtest.strategies.files import read_source
    from oddsdesk.services.backtest.strategies.replaying import StrategyConditions, backtest

    given = {"latency_ms": latency_ms, "cash": cash, "fee_rate": fee_rate, "params": params}
    more = {"sweep": sweep, "max_book_age_seconds": max_book_age_seconds}
    conditions = checked(StrategyConditions, given | more)
    scope = checked(ReplayedOn, {"data": data, "interval": interval}).scope(markets or (), event_id)
    scope = scope._replace(recording=recording, series=series, start=start, end=end)
    with open_context(as_json) as context:
        with progress_bar(file.name) as progress, redirect_stdout(sys.stderr):
            watched = context.reporting_to(progress)
            key = backtest(watched, read_source(file), scope, conditions, varies_latency=not once)
        _show(context, key, as_json)


def run(
    file: StrategyPath,
    mode: Annotated[RunMode, typer.Option(help="live sends orders to Kalshi.")] = RunMode.PAPER,
    markets: Markets = None,
    event_id: EventOption = None,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long.")] = None,
    latency_ms: LatencyOption = None,
    cash: Cash = None,
    fee_rate: FeeRate = None,
    params: Params = None,
    production: Annotated[
        bool, typer.Option("--production", help="Live: real money, in place of Kalshi's demo.")
    ] = False,
    max_order_size: Annotated[float, typer.Option(help="Live: contracts in one order.")] = 10,
    max_position: Annotated[float, typer.Option(help="Live: contracts in one market.")] = 50,
    max_loss: Annotated[float, typer.Option(help="Live: dollars, if every position lost.")] = 25,
    as_json: JsonFlag = False,
) -> None:
    """Run a strategy file on the live feed, and record that feed, until stopped."""
    from oddsdesk.services.backtest.inputs import BacktestScope
    from oddsdesk.services.backtest.strategies.files import read_source
    from oddsdesk.services.backtest.strategies.forward import Forward
    from oddsdesk.services.backtest.strategies.live import Live, environment
    from oddsdesk.services.backtest.strategies.live_orders import Caps
    from oddsdesk.services.backtest.strategies.replaying import StrategyConditions

    if mode is RunMode.PAPER and production:
        raise typer.BadParameter("it goes with --mode live", param_hint="--production")
    if mode is RunMode.LIVE and (cash, latency_ms) != (None, None):
        raise typer.BadParameter("--cash and --latency-ms are for paper. See --max-loss.")
    given = {"latency_ms": latency_ms, "cash": cash, "fee_rate": fee_rate, "params": params}
    conditions = checked(StrategyConditions, given)
    limits = {"max_order_size": max_order_size, "max_position": max_position, "max_loss": max_loss}
    caps, scope, stop = checked(Caps, limits), BacktestScope(markets or (), event_id), stop_signal()
    if sys.platform != "win32":  # A closed terminal must not leave orders resting.
        signal.signal(signal.SIGHUP, lambda *_: stop.set())
    with open_context(as_json) as context:
        with ExitStack() as stack, redirect_stdout(sys.stderr):
            source = read_source(file)
            if mode is RunMode.LIVE:
                feed = stack.enter_context(environment(context, production=production))
                live = Live(context, source, scope, conditions, _tell, feed, caps)
                _tell(f"Orders go to {live.venue.base_url}, within {caps}.")
                forward: Forward = live
            else:
                forward = Forward(context, source, scope, conditions, _tell)
            _tell(f"Running {forward.id} ({mode}), recorded as {forward.session.id}.")
            if seconds is not None:
                timer = threading.Timer(seconds, stop.set)
                stack.callback(timer.cancel)
                timer.start()
            forward.run(stop, _tell_fill)
        _show(context, forward.id, as_json)


@app.command()
def register(
    file: StrategyPath,
    name: Annotated[str | None, typer.Option(help="Default: the file's, without .py.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Let the opt-in tools run this file, exactly as it is now."""
    from oddsdesk.services.backtest.strategies import files

    with open_context(as_json) as context:
        pinned = files.register(context, file, name)
        text = f"Registered {pinned.name} at sha256:{pinned.sha256}."
        if not context.settings.strategy_tools:
            text += " A server offers its tools only with ODDSDESK_STRATEGY_TOOLS=1."
    print_done(pinned._asdict(), as_json, text)


@app.command("list")
def list_registered(as_json: JsonFlag = False) -> None:
    """List the registered files."""
    from oddsdesk.services.backtest.strategies import files

    with open_context(as_json) as context:
        rows = [file._asdict() for file in files.registered(context)]
    print_done(rows, as_json, None if rows else "None is registered.")


@app.command()
def remove(name: str, as_json: JsonFlag = False) -> None:
    """Take a file's registration away. The file itself stays."""
    from oddsdesk.services.backtest.strategies import files

    with open_context(as_json) as context:
        files.unregister(context, name)
    print_done({"name": name}, as_json, f"Removed {name}.")


def _tell(text: str) -> None:
    say(text, stderr=True)


def _tell_fill(fill: "Fill") -> None:
    _tell(
        f"{rfc3339(fill.at)} {fill.side} {fill.size:g} {fill.outcome} of {fill.market_id} at "
        f"{fill.price:g}, fee {fill.fee:g}"
    )


def _show(context: "Context", key: str, as_json: bool) -> None:
    from oddsdesk.operations.envelope import answer_envelope
    from oddsdesk.services.backtest.simulations import first_page

    envelope: dict[str, Any] = answer_envelope(first_page(context, key))
    if not as_json and envelope.pop("page", None):
        _tell(f"`oddsdesk call get_simulation simulation_id={key}` pages through all the fills.")
    show(envelope, as_json)
