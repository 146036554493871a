"""The `oddsdesk` command, with the made-up venue's folder among the installed ones."""

import runpy
from pathlib import Path

import oddsdesk.venues

if __name__ == "__main__":
    oddsdesk.venues.__path__.append(str(Path(__file__).with_name("folders")))
    runpy.run_module("oddsdesk", run_name="__main__")
