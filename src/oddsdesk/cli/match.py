"""Implements `oddsdesk match`."""

from typing import Annotated

import typer

from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import open_context, print_done, progress_bar
from oddsdesk.model.refusal import Refusal


def match(
    again: Annotated[
        bool, typer.Option("--again", help="Redo every market, as after an edit of your synonyms.")
    ] = False,
    as_json: JsonFlag = False,
) -> None:
    """Match the markets that are held across venues, for find_arbitrage. It resumes if stopped."""
    from oddsdesk.services.matches.whole_catalogue import match_all

    with open_context(as_json) as context, progress_bar("Matching") as bar:
        if (done := match_all(context, again=again, progress=bar)) is None:
            raise Refusal("rate_limited", "Another process is matching. It needs no help.")
    text = "Read {read:,} market(s). {sure:,} sure and {likely:,} likely pair(s) are open."
    print_done(done, as_json, text.format(**done))
