"""Types the manual's commands, and compares what they print with what a page shows."""

import hashlib
import re
import shlex
import sys
from pathlib import Path

from typer.testing import CliRunner

from oddsdesk.cli.main import app
from tests.support.odds_api import KEY

PASSPHRASE = "a long passphrase"

_RANDOM = re.compile(
    r"\b(?:(?:alert|batch|bet|key|odk|odt|prop|rec|sim)_(?=[0-9a-f]{12})|rcp_|"
    r"(?<!sha256:)(?=[0-9a-f]{64}\b))([\w-]+)"
)
"""Ids, secrets, public keys and the audit log's hashes, which differ in every run."""


class Terminal:
    """Gives each random id a steady alias of the same length, which later commands may use."""

    def __init__(self, folder):
        self._folder, self._aliases = folder, {}

    def type(self, command):
        """Return the exit status, and standard output and error as a terminal would mix them."""
        for real, alias in self._aliases.items():
            command = command.replace(alias, real)
        program, *words = shlex.split(command, comments=True)
        if program == "cat":
            return 0, Path(*words).read_text(encoding="utf-8")
        assert program == "oddsdesk", command
        words, saved_as = (words[:-2], words[-1]) if ">" in words else (words, None)
        if asks_for_passphrase := words[0] in ("approver", "approve"):
            words.append("--passphrase-stdin")
        typed_in = PASSPHRASE if asks_for_passphrase else KEY
        result = CliRunner().invoke(app, words, typed_in, catch_exceptions=False, prog_name=program)
        if saved_as:
            Path(saved_as).write_text(result.stdout, encoding="utf-8")
        printed = result.stderr if saved_as else result.output
        return result.exit_code, _RANDOM.sub(self._alias, self._anywhere(printed))

    def _anywhere(self, printed):
        return printed.replace(f"{self._folder}/", "~/").replace(sys.executable, "python")

    def _alias(self, found):
        real = found[1]
        steady = hashlib.sha512(str(len(self._aliases)).encode()).hexdigest()[: len(real)]
        return found[0].replace(real, self._aliases.setdefault(real, steady))


def shows(shown, printed):
    """Whether the output is as shown, line for line. A line of `...` stands for any lines."""
    lines = (
        r"(?:.*\n)*?" if line.strip() == "..." else re.escape(line) + r" *\n"
        for line in shown.splitlines()
    )
    return re.fullmatch("".join(lines), printed) is not None
