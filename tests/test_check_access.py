"""The lint check that keeps grants in the store, and the store behind the services."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[1] / "scripts" / "check_access.py"


def check(package, place, code):
    (package / place).parent.mkdir(parents=True)
    (package / place).write_text(code)
    return subprocess.run([sys.executable, CHECK, package], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("code", "refused_in", "allowed_in"),
    [
        ("context.key.grants.has_source(name)", "services/bets/list.py", "store/bets/bets.py"),
        ("db.events.grants", "services/lookup.py", "store/odds/events.py"),
        ("db._grants", "services/lookup.py", "store/home.py"),
        ("from oddsdesk.model.access import Grants", "surfaces/mcp.py", "store/home.py"),
        ("name in context.key.sources", "services/odds/prices.py", "services/account/keys.py"),
        ("context.store.read()", "surfaces/web/pages.py", "services/lookup.py"),
        ("context.store.read()", "cli/keys.py", "services/lookup.py"),
    ],
)
def test_a_use_is_refused_outside_the_layer_that_owns_it(tmp_path, code, refused_in, allowed_in):
    refused = check(tmp_path / "refused", refused_in, code)

    assert refused.returncode == 1
    assert refused.stderr.startswith(f"{refused_in}:1: ")
    assert check(tmp_path / "allowed", allowed_in, code).returncode == 0


@pytest.mark.parametrize(("function", "status"), [("why_not_called", 0), ("shown_venues", 1)])
def test_one_function_decides_whether_a_caller_may_cause_a_call(tmp_path, function, status):
    code = f"def {function}(context, venue):\n    return context.may_call(venue)\n"

    assert check(tmp_path, "services/markets/session.py", code).returncode == status


@pytest.mark.slow
def test_the_package_passes():
    done = subprocess.run([sys.executable, CHECK], capture_output=True, text=True)

    assert (done.returncode, done.stderr) == (0, "")
