import textwrap

import pytest

from tests.support.recording import hurry


@pytest.fixture(autouse=True)
def _hurried(monkeypatch):
    hurry(monkeypatch)


@pytest.fixture
def write(tmp_path):
    """A strategy file from the body of its class."""

    def write(body):
        path = tmp_path / "mine.py"
        members = textwrap.indent(textwrap.dedent(body), "    ")
        path.write_text(f"from oddsdesk import Strategy\nclass Mine(Strategy):\n{members}\n")
        return path

    return write
