"""Implements `oddsdesk serve`."""

import gc
from contextlib import ExitStack, closing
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
    names = toolset_names(toolsets)
    with ExitStack() as stack:
        home, label = None, {}
        if demo:
            from oddsdesk.cli.demo.data import LABEL, demo_home

            home, label = stack.enter_context(demo_home()), {"demo": LABEL}
        context = stack.enter_context(closing(Context(home)))
        if not http and (remote := remote_of(context, names, read_only, audience)):
            serve_stdio(remote)
            return
        pipeline = Pipeline(context, names, read_only, label, audience=audience)
        pipeline = with_jobs(pipeline, demo=demo)
        if http:
            _serve_http(pipeline, host, port, demo=demo)
        else:
            serve_stdio(pipeline)


def _serve_http(pipeline: "Pipeline", host: str, port: int, *, demo: bool) -> None:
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
        serve_http(pipeline, host, port)
