"""No command's output may replace one of the desk's own files."""

import pytest

from tests.support.gate import Gate
from tests.support.programs import run_json

pytestmark = pytest.mark.one_machine

OWN = [
    "oddsdesk.db",
    "ODDSDESK.DB",
    "oddsdesk.db-wal",
    "oddsdesk.db-journal",
    "config.toml",
    "teams.toml",
    "signing-key.pem",
    "boosts.jsonl",
    "boosts-team.jsonl",
    "objects/tape/new.parquet",
    "journals/rec_1/0.journal",
    "kalshi-demo/oddsdesk.db",
    "objects/../oddsdesk.db",
]
REFUSAL = "among a desk's own files"


@pytest.fixture(autouse=True)
def _used(desk, context, tmp_path):
    gate = Gate(desk, context, tmp_path)
    gate.price()
    gate.pending()


def test_the_audit_log_is_not_exported_over_them(home, tmp_path):
    (tmp_path / "alias").symlink_to(home)
    for number, name in enumerate(OWN):
        (link := tmp_path / f"link-{number}").symlink_to(home / name)
        for out in (home / name, tmp_path / "alias" / name, link):
            assert REFUSAL in run_json("audit", "export", "--out", out).get("message", ""), out

    assert run_json("audit", "export", "--out", home / "log.jsonl")["ok"]
    assert run_json("doctor")["ok"]


def test_own_files_that_lie_outside_the_home_are_kept_too(home, tmp_path, monkeypatch):
    key, disk = (home / "signing-key.pem").rename(tmp_path / "key.pem"), tmp_path / "disk"
    monkeypatch.setenv("ODDSDESK_SIGNING_KEY_FILE", str(key))
    (home / "objects" / "captures").rename(disk)
    (home / "objects" / "captures").symlink_to(disk)

    for out in (key, next(disk.glob("*/*.gz"))):
        assert REFUSAL in run_json("audit", "export", "--out", out)["message"]


@pytest.mark.parametrize("table", ["fair-prices", "markets", "history", "trades"])
def test_no_table_is_exported_among_the_tapes(home, table):
    out = home / "objects" / "tape" / "prices.parquet"

    assert REFUSAL in run_json("export", table, "--out", out)["message"]


def test_nor_by_the_python_api_or_a_backup(desk, home):
    assert REFUSAL in desk.export_fair_prices(home / "objects" / "prices.csv")["message"]
    assert REFUSAL in run_json("backup", home / "objects" / "copy")["message"]


def test_a_backups_files_are_kept_like_the_homes(tmp_path):
    copy = tmp_path / "copy"
    assert run_json("backup", copy)["ok"]
    (tmp_path / "link").symlink_to(copy / "oddsdesk.db")
    before = (copy / "oddsdesk.db").read_bytes()

    for out in (*(copy / name for name in OWN), tmp_path / "link"):
        assert REFUSAL in run_json("audit", "export", "--out", out).get("message", ""), out
    among_objects = copy / "objects" / "prices.csv"
    assert REFUSAL in run_json("export", "fair-prices", "--out", among_objects)["message"]
    assert REFUSAL in run_json("backup", copy / "objects" / "copy")["message"]

    assert (copy / "oddsdesk.db").read_bytes() == before
    assert run_json("audit", "export", "--out", copy / "log.jsonl")["ok"]
