"""`oddsdesk serve --open`, with a script in place of the browser."""

import os
import sys

import pytest

from tests.support.served import serving_process

pytestmark = pytest.mark.slow


def test_one_command_opens_a_browser_that_is_logged_in(context, tmp_path, monkeypatch):
    told, browser = tmp_path / "told", tmp_path / "browser"
    os.mkfifo(told)
    browser.write_text(
        f"#!{sys.executable}\nimport sys\nopen({str(told)!r}, 'w').write(sys.argv[1])"
    )
    browser.chmod(0o700)
    monkeypatch.setenv("BROWSER", str(browser))

    with serving_process(context, "--open") as served:
        address = told.read_text()
        shown = served.http.get(address, follow_redirects=True)

    assert "Get your first prices" in shown.text
    assert address.partition("ticket=")[2] not in "".join(served.log)
