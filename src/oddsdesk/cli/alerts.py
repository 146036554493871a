"""Implements `oddsdesk alerts`."""

from typing import Annotated

import typer

from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import open_context, print_answer, say, show
from oddsdesk.cli.render import table


def alerts(
    off: Annotated[
        str | None, typer.Option(metavar="ALERT_ID", help="Turn this alert off.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Your alerts, and what they last fired. `call set_alert` sets one."""
    from oddsdesk.operations.pipeline import Pipeline
    from oddsdesk.operations.remote import remote_of
    from oddsdesk.services.alerts.reading import alert_rows
    from oddsdesk.services.display import display_for

    with open_context(as_json) as context:
        runner = (remote := remote_of(context)) or Pipeline(context)
        if (
            off
            and not (changed := runner.call("set_alert", {"alert_id": off, "enabled": False}))["ok"]
        ):
            show(changed, as_json)
        answer = runner.call("watch_alerts", {})
        if answer["ok"] and not remote:
            answer["data"]["alerts"] = alert_rows(context)
            answer["missing"] = [
                it for it in answer.get("missing", ()) if not it["what"].endswith("more alerts")
            ]
        if as_json or not answer["ok"]:
            show(answer, as_json)
            return
        display, data = display_for(context), answer["data"]
    rows = [
        {
            "alert": row["alert_id"],
            "status": row["status"],
            "fired": str(row["fired_count"]),
            "watches": " ".join([row["kind"], *(f"{k}={v}" for k, v in row["target"].items())]),
        }
        for row in data["alerts"]
    ]
    say(
        "\n".join(
            [
                *(table(rows) if rows else ()),
                *(f"{display.time(it['at'])}  {it['text']}" for it in data["fired"]),
            ]
        )
    )
    print_answer({**answer, "data": f"{len(rows)} alert(s)."})
