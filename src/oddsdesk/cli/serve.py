"""Implements `oddsdesk serve`."""

import gc
import os
from contextlib import ExitStack, closing
from functools import partial
from threading import Thread
from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli.options import AudienceOption, ReadOnlyFlag, Toolsets, toolset_names
from oddsdesk.cli.output import refusals_exit, say, stop_signal

if TYPE_CHECKING:
    from oddsdesk.operations.pipeline import Pipeline


def serve(
    toolsets: Toolsets = None,
    read_only: ReadOnlyFlag = False,
    audience: AudienceOption = None,
    demo: Annotated[
        bool, typer.Option("--demo", help="Serve made-up data from a home of its own.")
    ] = False,
    http: Annotated[
        bool,
        typer.Option("--http", help="Serve MCP at /mcp, REST at /v1 and the desk at /."),
    ] = False,
    host: Annotated[str, typer.Option(help="With --http, the address to bind.")] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="With --http; 0 takes a free one.")
    ] = 8001,
    open_browser: Annotated[
        bool, typer.Option("--open", help="Serve over HTTP, and open the desk in a browser.")
    ] = False,
) -> None:
    """Serve MCP on standard input and output, or MCP and REST over HTTP."""
    gc.disable()  # What loads here lives as long as the server, so collecting it only delays.
    from oddsdesk.cli.server_jobs import with_jobs
    from oddsdesk.operations.pipeline import Pipeline
    from oddsdesk.operations.remote import remote_of
    from oddsdesk.services.context import Context
    from oddsdesk.surfaces.mcp import serve_stdio

    gc.freeze()
    gc.enable()
    names, http = toolset_names(toolsets), http or open_browser
    if open_browser and host not in ("127.0.0.1", "localhost", "::1"):
        raise typer.BadParameter("--open logs a browser in only on loopback. Leave --host out.")
    with ExitStack() as stack:
        home, label = None, {}
        if demo:
            from oddsdesk.cli.demo.data import LABEL, demo_home
            from oddsdesk.model.settings import HOME_VARIABLE, default_home

            within = default_home() if os.environ.get(HOME_VARIABLE) else None
            home, label = stack.enter_context(demo_home(within)), {"demo": LABEL}
            typer.echo(
                f"The demo's home is {home}, which is discarded when it stops. "
                "Your own data is neither read nor changed.",
                err=True,
            )
        context = stack.enter_context(closing(Context(home)))
        if not http and (remote := remote_of(context, names, read_only, audience)):
            serve_stdio(remote)
            return
        pipeline = Pipeline(context, names, read_only, label, audience=audience)
        pipeline = with_jobs(pipeline, demo=demo)
        if http:
            _serve_http(pipeline, host, port, demo=demo, open_browser=open_browser)
        else:
            serve_stdio(pipeline)


def _serve_http(
    pipeline: "Pipeline", host: str, port: int, *, demo: bool, open_browser: bool
) -> None:
    from oddsdesk.model.access import ALL, LISTEN, LOCAL
    from oddsdesk.operations.table import TOOLSETS
    from oddsdesk.services.account.keys import create_key
    from oddsdesk.surfaces.http.server import serve_http

    stop_signal()  # uvicorn raises the signal again when it has drained, before we clean up.
    with refusals_exit(as_json=False):
        if demo:
            from oddsdesk.cli.demo.data import APPROVER, PASSPHRASE
            from oddsdesk.cli.demo.visitors import prepare_for_visitors

            prepare_for_visitors(pipeline.context)
            key, _ = create_key(pipeline.context, LOCAL, [*TOOLSETS, LISTEN], [ALL])
            say(f"A key for this demo: {key}")
            say(f"In a browser, log in as {APPROVER} with the passphrase {PASSPHRASE}")
        serve_http(
            pipeline, host, port, partial(_open, pipeline) if open_browser else lambda _: None
        )


def _open(pipeline: "Pipeline", url: str) -> None:
    """Open a browser that is logged in. A browser may not return, so it gets a thread."""
    import webbrowser

    from oddsdesk.services.logins import new_ticket

    address = f"{url}/open?ticket={new_ticket(pipeline.context)}"

    def launch() -> None:
        if not webbrowser.open(address):
            say(f"No browser was found. This link logs you in once, within two minutes: {address}")

    Thread(target=launch, daemon=True).start()
