"""Offers the desk as a Python object."""

from collections.abc import Callable, Mapping, Sequence
from datetime import date, datetime
from os import PathLike
from pathlib import Path
from typing import Any, Self

from oddsdesk.disk import scratch_folder
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.time import Clock, system_clock
from oddsdesk.operations.envelope import answer_envelope, refusal_envelope
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.replay.strategy import Strategy
from oddsdesk.services.backtest.arguments import ReplayedOn
from oddsdesk.services.backtest.simulations import first_page
from oddsdesk.services.backtest.strategies.replaying import StrategyConditions, simulate
from oddsdesk.services.context import Context
from oddsdesk.services.ingest import imports
from oddsdesk.services.ingest.files import ImportOptions, import_file
from oddsdesk.services.mentions.batches import transcript_imports
from oddsdesk.services.odds.export import ExportOptions, export_fair_prices
from oddsdesk.services.research.sql import MAX_ROWS, SqlQuery, WholeResult, answer_sql
from oddsdesk.services.times import TimeOrigin
from oddsdesk.surfaces.sql_result import SqlResult


class _Simulation(StrategyConditions, ReplayedOn):
    pass


class Desk:
    """A desk to use from Python. Every method returns the JSON object that MCP clients get.

    A refusal has `ok` false.

    `home` defaults to `ODDSDESK_HOME`, then the platform's data folder. `clock` returns the time
    in milliseconds since the Unix epoch.
    """

    def __init__(
        self, home: str | PathLike[str] | None = None, *, clock: Clock = system_clock
    ) -> None:
        self._context = Context(None if home is None else Path(home).expanduser().absolute(), clock)
        self._pipeline = Pipeline(self._context)

    @property
    def tools(self) -> list[str]:
        return list(self._pipeline.listed())

    def call(self, tool: str, /, **arguments: object) -> dict[str, Any]:
        """Run a tool by name. Times may be RFC 3339 text or `datetime` objects."""
        return self._pipeline.call(tool, arguments)

    def import_file(
        self,
        path: str | PathLike[str],
        *,
        captured_at: str | datetime | None = None,
        odds_format: str | None = None,
        timezone: str | None = None,
        date_order: str | None = None,
        market_id: str | None = None,
        set: Mapping[str, object] | Sequence[str] = (),  # noqa: A002
        map: Mapping[str, object] | Sequence[str] = (),  # noqa: A002
        sheet: str | None = None,
        replace: bool = False,
        replaces: Sequence[int] = (),
        force: bool = False,
        dry_run: bool = False,
        yes_prices: bool = False,
        event_id: str | None = None,
        speaker: str | None = None,
        speaker_labels: Sequence[str] = (),
        company: str | None = None,
        date: str | date | None = None,
        series: str | None = None,
        title: str | None = None,
        rights: str | None = None,
    ) -> dict[str, Any]:
        """Import one file, or a folder or manifest of transcripts, as `oddsdesk import` does."""
        given = {
            "captured_at": captured_at,
            "odds_format": odds_format,
            "timezone": timezone,
            "date_order": date_order,
            "market_id": market_id,
            "set": set,
            "map": map,
            "sheet": sheet,
            "replace": replace,
            "replaces": list(replaces),
            "force": force,
            "dry_run": dry_run,
            "yes_prices": yes_prices,
        }
        labels = [speaker_labels] if isinstance(speaker_labels, str) else list(speaker_labels)
        stated = {"event_id": event_id, "speaker": speaker, "speaker_labels": labels, "date": date}
        stated |= {"company": company, "series": series, "title": title, "rights": rights}
        described = {name: value for name, value in stated.items() if value}
        try:
            options = ImportOptions.of(given)
            spoken = transcript_imports(self._context, Path(path), described, options)
        except Refusal as refusal:
            return refusal_envelope(refusal)
        if spoken is None:
            return _envelope(lambda: import_file(self._context, Path(path), options))
        return (
            _envelope(spoken[0])
            if event_id
            else _together([_envelope(each) for each in spoken], path)
        )

    def sql(self, query: str) -> SqlResult:
        """Run a SELECT as `run_sql` does. `to_pandas`, `to_polars` and `to_arrow` give all rows."""
        with scratch_folder() as folder:
            whole = WholeResult(folder / "result.parquet")
            try:
                asked = SqlQuery.of({"sql": query, "limit": MAX_ROWS})
                envelope = answer_envelope(answer_sql(self._context, asked, whole))
            except Refusal as refusal:
                return SqlResult(refusal_envelope(refusal))
            return SqlResult(envelope, whole.out.read_bytes() if asked.sql else None)

    def simulate(
        self,
        strategy: type[Strategy],
        *,
        market_id: str | Sequence[str] = (),
        event_id: str | None = None,
        series: str | None = None,
        recording_id: str | None = None,
        **options: object,
    ) -> dict[str, Any]:
        """Replay a strategy class in this process, with the options of `oddsdesk sim`.

        `params` maps a class attribute to its value, and `sweep` to the values to try.
        """
        markets = [market_id] if isinstance(market_id, str) else market_id
        try:
            if not (isinstance(strategy, type) and issubclass(strategy, Strategy)):
                raise Refusal("invalid_argument", "Give a subclass of oddsdesk.Strategy itself.")
            asked = _Simulation.of(options, TimeOrigin(self._context.clock))
            scope = asked.scope(markets, event_id)._replace(recording=recording_id, series=series)
            key = simulate(self._context, strategy, scope, asked)
            return answer_envelope(first_page(self._context, key))
        except Refusal as refusal:
            return refusal_envelope(refusal)

    def imports(self) -> dict[str, Any]:
        """List the imported files, as `oddsdesk imports` does."""
        return _envelope(lambda: imports.list_imports(self._context))

    def remove_import(self, import_id: int, *, dry_run: bool = False) -> dict[str, Any]:
        """Take an import back, as `oddsdesk imports remove` does."""
        return _envelope(lambda: imports.remove_import(self._context, import_id, dry_run=dry_run))

    def restore_import(self, import_id: int, *, dry_run: bool = False) -> dict[str, Any]:
        """Undo a removal or a replacement, as `oddsdesk imports restore` does."""
        return _envelope(lambda: imports.restore_import(self._context, import_id, dry_run=dry_run))

    def purge_import(self, import_id: int, *, dry_run: bool = False) -> dict[str, Any]:
        """Delete a removed import for good, as `oddsdesk imports purge` does."""
        return _envelope(lambda: imports.purge_import(self._context, import_id, dry_run=dry_run))

    def export_fair_prices(self, out: str | PathLike[str], **options: object) -> dict[str, Any]:
        """Export fair prices, with the same options as `oddsdesk export fair-prices`."""
        return _envelope(
            lambda: export_fair_prices(self._context, Path(out), ExportOptions.of(options))
        )

    def close(self) -> None:
        self._context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _envelope(work: Callable[[], object]) -> dict[str, Any]:
    try:
        return {"ok": True, "data": work()}
    except Refusal as refusal:
        return refusal_envelope(refusal)


def _together(envelopes: Sequence[dict[str, Any]], path: str | PathLike[str]) -> dict[str, Any]:
    """Join the outcomes of several imports, as `oddsdesk import --json` does."""
    refused = [
        {"file": str(path), "error": each["error"], "message": each["message"]}
        for each in envelopes
        if not each["ok"]
    ]
    data = {"files": [each["data"] for each in envelopes if each["ok"]], "refused_files": refused}
    if not refused:
        return {"ok": True, "data": data}
    message = " ".join(each["message"] for each in refused)
    return {"ok": False, "error": refused[0]["error"], "message": message, "data": data}
