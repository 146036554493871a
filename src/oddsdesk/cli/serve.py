"""`oddsdesk serve`."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Annotated

import typer

from oddsdesk.cli.options import ReadOnlyFlag, Toolsets, toolset_names

_AFTER_START_SECONDS = 1.0
_SHUTDOWN_SECONDS = 2.0


def serve(
    toolsets: Toolsets = None,
    read_only: ReadOnlyFlag = False,
    demo: Annotated[
        bool, typer.Option("--demo", help="Serve made-up data from a home of its own.")
    ] = False,
) -> None:
    """Serve MCP on standard input and output."""
    from oddsdesk.operations.pipeline import Pipeline
    from oddsdesk.services.collect.recorder import Recorder
    from oddsdesk.services.context import Context
    from oddsdesk.services.gate.worker import Worker
    from oddsdesk.surfaces.mcp import serve_stdio

    names = toolset_names(toolsets)
    with ExitStack() as stack:
        home, label = None, {}
        if demo:
            from oddsdesk.cli.demo.data import LABEL, demo_home

            home, label = stack.enter_context(demo_home()), {"demo": LABEL}
        pipeline = Pipeline(stack.enter_context(closing(Context(home))), names, read_only, label)
        if "set_recording" in pipeline.listed():
            stack.enter_context(_in_background(Recorder(pipeline.context).run))
        if "publish_boost" in pipeline.listed():
            stack.enter_context(_in_background(Worker(pipeline.context).run))
        serve_stdio(pipeline)


@contextmanager
def _in_background(run: Callable[[threading.Event], None]) -> Iterator[None]:
    stop = threading.Event()

    def work() -> None:
        if not stop.wait(_AFTER_START_SECONDS):  # The host is timing the start.
            run(stop)

    thread = threading.Thread(target=work, name=run.__qualname__, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_SHUTDOWN_SECONDS)
