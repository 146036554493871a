"""Made-up files, and short ways to import them and to read back what they gave."""

import json

from tests.support.clock import at
from tests.support.payloads import AWAY, HOME
from tests.support.stores import raw_captures

COLUMNS = "sport,home,away,starts_at,source,market_type,outcome,line,odds,observed_at"


def row(outcome, odds, **changes):
    """A row of the user's own table: by default, Pinnacle's moneyline an hour before the start."""
    values = ("NBA", HOME, AWAY, at(0), "Pinnacle", "h2h", outcome, "", odds, at(-60))
    cells = dict(zip(COLUMNS.split(","), values, strict=True)) | changes
    return ",".join(f'"{cell}"' if "," in str(cell) else str(cell) for cell in cells.values())


def pair(home, away, /, **changes):
    return [row("home", home, **changes), row("away", away, **changes)]


def sheet(*rows, header=COLUMNS):
    return "".join(f"{line}\n" for line in (header, *rows))


def series_line(time, *events):
    return json.dumps({"captured_at": time, "response": events}) + "\n"


def save(folder, content, name="saved"):
    if not isinstance(content, str | bytes):
        content = json.dumps(content, indent=1)
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


class Importer:
    def __init__(self, desk, folder):
        self.desk, self.folder = desk, folder

    def take(self, content, name="saved", **options):
        answer = self.desk.import_file(save(self.folder, content, name), **options)
        assert answer["ok"], answer
        return answer["data"]

    def refusal(self, content, **options):
        """The message, once it is shown to name the file and to have left the store as it was."""
        before = self.held()
        path = save(self.folder, content)
        answer = self.desk.import_file(path, **options)
        assert not answer["ok"], answer
        assert answer["message"].startswith(str(path))
        assert self.held() == before
        return answer["message"]

    def held(self):
        return self.health()["counts"], sorted(raw_captures(self.folder / "home"))

    def health(self, **arguments):
        return self.desk.call("get_pipeline_health", limit=100, **arguments)["data"]

    def event(self):
        (event,) = self.desk.call("list_events")["data"]
        return event

    def ask(self, tool, **arguments):
        return self.desk.call(tool, event_id=self.event()["event_id"], **arguments)

    def quotes(self, **arguments):
        answer = self.ask("get_odds", limit=100, **arguments)
        assert answer["ok"], answer
        return answer["data"]

    def odds(self, **arguments):
        """Each source's decimal prices, where it has one quote."""
        quotes = self.quotes(**arguments)
        odds = {q["source"]: [outcome["odds"] for outcome in q["outcomes"]] for q in quotes}
        assert len(odds) == len(quotes)
        return odds

    def kept_out(self, **arguments):
        return {q["source"]: q["kept_out"] for q in self.quotes(**arguments) if q["kept_out"]}


def refused_rows(report):
    return [(entry["line"], entry["reason"]) for entry in report["refused_rows"]]


def every_answer(desk):
    answers = [desk.call(tool) for tool in ("list_events", "list_sources", "get_history_coverage")]
    for event in answers[0]["data"]:
        named = {"event_id": event["event_id"]}
        answers += [desk.call(tool, **named) for tool in ("get_ticks", "get_opening_closing")]
        for tool in ("get_odds", "get_fair_price"):
            answers += [desk.call(tool, **named, as_of=at(minute)) for minute in (-60, -50, 0, 20)]
    return answers
