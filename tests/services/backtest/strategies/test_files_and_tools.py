"""Strategy files in a replay, and the opt-in tools."""

import ast

import pytest

from oddsdesk.model.refusal import Refusal
from oddsdesk.operations.visibility import visible
from oddsdesk.services.backtest.inputs import BacktestScope
from oddsdesk.services.backtest.strategies import jobs
from oddsdesk.services.backtest.strategies.files import read_source, register
from oddsdesk.services.backtest.strategies.replaying import StrategyConditions, backtest
from tests.support.paths import ROOT
from tests.support.programs import ask, connect, run, run_json
from tests.support.speech import kalshi_id, kalshi_mentions, say
from tests.support.streams import GULLS, delta, snapshot, t, trade
from tests.support.venues import notes

EXAMPLES = ROOT / "examples"
TOOLS = {"draft_strategy", "backtest_strategy", "run_paper"}
FERRY = kalshi_id("Ferry")
TAKER = f"""
markets = [{GULLS!r}]
def on_book(self, book):
    print("noise")
    self.buy(book.market_id, size=1, price=0.45)
"""


@pytest.fixture
def opted_in(monkeypatch):
    monkeypatch.setenv("ODDSDESK_STRATEGY_TOOLS", "1")


@pytest.fixture
def tape(stream):
    trades = [(2000, trade("0.40", "30")), (3000, trade("0.45", "4", "yes"))]
    stream(
        (0, snapshot()), *trades, (4000, delta("no", "0.56", "5")), (9000, delta("no", "0.1", "5"))
    )


@pytest.fixture
def briefing(context, stream, save, clock):
    save(kalshi_mentions("Ferry"))
    ticker = FERRY.partition(":")[2]
    stream((0, snapshot(ticker=ticker)), (9000, delta("yes", "0.01", "1", ticker)))
    clock.set(t(1000))
    say(context, "The ferry is late.")
    clock.set(t(60_000))


def replayed(desk, context, path, *markets):
    key = backtest(
        context, read_source(path), BacktestScope(markets), StrategyConditions(fee_rate=0.07)
    )
    return desk.call("get_simulation", simulation_id=key)["data"]


def test_the_examples_run(desk, context, tape, briefing):
    resting = replayed(desk, context, EXAMPLES / "rest_and_exit.py", GULLS)
    hearing = replayed(desk, context, EXAMPLES / "buy_on_mention.py", FERRY)

    assert [(f["side"], f["price"], f["size"]) for f in resting["fills"]] == [
        ("buy", 0.40, 10),
        ("sell", 0.42, 4),
    ]
    assert [(f["at"], f["price"]) for f in hearing["fills"]] == [(t(1100), 0.45)]


def test_a_strategy_with_no_transcript_to_hear_is_told_so(desk, context, tape):
    source = read_source(EXAMPLES / "buy_on_mention.py")

    key = backtest(context, source, BacktestScope([GULLS]), StrategyConditions())

    assert "No transcript" in notes(desk.call("get_simulation", simulation_id=key))


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("def on_book(self, book):\n    1 / 0", "line 4: ZeroDivisionError"),
        ("def on_book(self, book)\n    pass", "line 3: SyntaxError"),
        ("def on_book(self):\n    pass", "takes 1 positional argument"),
        ("def on_book(self, b):\n    self.buy(b.market_id, size=1, price=45)", "between 0 and 1"),
        (
            "def on_book(self, b):\n    self.buy('KXNO-1', size=1, price=0.4)",
            "not among the markets",
        ),
        ("def on_start(self):\n    raise SystemExit", "line 4: SystemExit"),
        ("markets = 'KXGULLS-25-GUL'", "must be lists"),
    ],
)
def test_a_fault_in_a_file_is_named_with_its_place(desk, context, tape, write, body, said):
    with pytest.raises(Refusal, match=said):
        replayed(desk, context, write(body), GULLS)


def test_a_file_as_windows_saves_it_runs_the_same(desk, context, tape, write):
    path = write(TAKER)
    plain = replayed(desk, context, path)
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))

    assert replayed(desk, context, path) == plain
    assert plain["fills"]


def test_the_tools_are_hidden_without_the_opt_in_and_never_offered_over_http(
    desk, served, monkeypatch
):
    assert not TOOLS & {*desk.tools, *visible("local", ["strategy"], False)}
    assert desk.call("draft_strategy")["error"] == "not_found"
    assert set(visible("local", ["strategy"], False, True)) == TOOLS
    for place, read_only in (("hosted", False), ("remote", False), ("local", True)):
        assert not visible(place, ["strategy"], read_only, True)
    (served.context.home / "config.toml").write_text("strategy_tools = true")
    assert set(desk.tools) > TOOLS
    assert {served.ask(served.key(), tool)["error"] for tool in TOOLS} == {"not_found"}


def test_a_draft_does_what_its_rules_do_and_saves_nothing(
    opted_in, desk, context, tape, briefing, home, tmp_path
):
    request = {
        "orders": [{"at": t(500), "market_id": GULLS, "outcome": "no", "price": 0.6, "size": 3}],
        "rules": [
            {"market_id": FERRY, "phrase": "late", "price": 0.9, "size": 2},
            {"market_id": GULLS, "price_below": 0.44, "price": 0.45, "size": 7},
        ],
    }
    before = set(home.rglob("*"))

    text = desk.call("draft_strategy", **request)["data"]["text"]

    assert set(home.rglob("*")) == before
    (tmp_path / "drafted.py").write_text(text)
    expected = desk.call("run_simulation", **request, fee_rate=0.07)["data"]
    assert replayed(desk, context, tmp_path / "drafted.py")["fills"] == expected["fills"]
    assert len(expected["fills"]) == 4


def test_a_phrase_stays_text_in_a_draft(opted_in, desk, tape):
    def drafted(phrase):
        rule = {"market_id": GULLS, "phrase": phrase, "price": 0.5, "size": 1}
        return desk.call("draft_strategy", rules=[rule])["data"]["text"]

    odd = 'it\'s """ \\\nimport os # {x} \u202e \u2028 end'

    assert ast.dump(ast.parse(drafted(odd))) == ast.dump(ast.parse(drafted("PLAIN"))).replace(
        "'PLAIN'", repr(odd)
    )
    assert drafted(odd).isascii()


def test_only_a_registered_and_unchanged_file_is_run(opted_in, desk, context, write):
    path = write(TAKER)
    assert desk.call("backtest_strategy", strategy=str(path))["error"] == "not_found"
    register(context, path, None)
    path.write_text(path.read_text() + "\n")

    assert desk.call("backtest_strategy", strategy="mine")["error"] == "forbidden"
    assert desk.call("run_paper", action="start", strategy="mine")["error"] == "forbidden"
    assert "mode: unknown" in desk.call("run_paper", action="start", mode="live")["message"]


@pytest.mark.slow
@pytest.mark.anyio
async def test_the_command_and_the_tool_agree_and_prints_garble_neither(opted_in, tape, write):
    path = write(TAKER)
    assert run("strategy", "register", path).returncode == 0

    by_command = run_json("sim", path, "--fee-rate", "0.07")
    async with connect() as client:
        by_tool = await ask(client, "backtest_strategy", strategy="mine", fee_rate=0.07)

    assert by_tool["data"] == by_command["data"]
    assert by_tool["data"]["fills"]


@pytest.mark.slow
def test_a_strategy_that_never_returns_is_ended(opted_in, desk, context, tape, write, monkeypatch):
    monkeypatch.setattr(jobs, "MAX_SECONDS", 1)
    register(context, write("while True:\n    pass"), None)

    assert "was stopped" in desk.call("backtest_strategy", strategy="mine")["message"]
