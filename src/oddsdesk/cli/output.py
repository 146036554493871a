"""Prints every command's answers and progress, and sets the exit status of a refusal."""

import json
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, Any

import typer

from oddsdesk.cli.render import inert, render
from oddsdesk.disk import refusing_full_disk
from oddsdesk.model.refusal import Refusal

if TYPE_CHECKING:
    from oddsdesk.services.context import Context

REFUSED = 1


def say(text: str, *, stderr: bool = False) -> None:
    typer.echo(inert(text), err=stderr)


def print_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2))


def print_value(value: object, *, stderr: bool = False) -> None:
    say("\n".join(render(value)), stderr=stderr)


def print_done(data: object, as_json: bool, text: str | None = None) -> None:
    """Print a result as JSON, as `text`, or else as the data in readable form."""
    if as_json:
        print_json({"ok": True, "data": data})
    else:
        say("\n".join(render(data)) if text is None else text)


def print_answer(envelope: Mapping[str, Any], cursor_option: str = "cursor=") -> None:
    if event := envelope["meta"].get("event"):
        say(f"{event['name']}, starting {event['starts_at']}")
    print_value(envelope["data"] or "No rows.")
    print_footer(envelope, cursor_option)


def print_footer(envelope: Mapping[str, Any], cursor_option: str = "cursor=") -> None:
    """Print what an answer leaves out, what it rests on, and how to get more."""
    print_missing(envelope, stderr=False)
    captures = envelope["meta"].get("evidence_count", len(envelope["evidence"]))
    say(f"As of {envelope['as_of']}" + (f", from {captures} capture(s)." if captures else "."))
    if cursor := envelope.get("page", {}).get("next_cursor"):
        say(f"More: add {cursor_option}{cursor}")


def print_refusal(envelope: Mapping[str, Any], *, stderr: bool = True) -> None:
    say(f"Refused ({envelope['error']}): {envelope['message']}", stderr=stderr)
    if alternatives := envelope.get("alternatives"):
        print_value(alternatives, stderr=stderr)
    print_missing(envelope, stderr=stderr)


def show(envelope: Mapping[str, Any], as_json: bool, cursor_option: str = "cursor=") -> None:
    """Print an envelope, and end the command with status 1 if it is a refusal."""
    if as_json:
        print_json(envelope)
    elif envelope["ok"]:
        print_answer(envelope, cursor_option)
    else:
        print_refusal(envelope)
    if not envelope["ok"]:
        raise typer.Exit(REFUSED)


@contextmanager
def refusals_exit(as_json: bool) -> Iterator[None]:
    """Print a refusal raised inside, and end the command with status 1."""
    try:
        with refusing_full_disk("this command's files"):
            yield
    except Refusal as refusal:
        from oddsdesk.operations.envelope import refusal_envelope

        show(refusal_envelope(refusal), as_json)


@contextmanager
def open_context(as_json: bool, namespace: str | None = None) -> Iterator["Context"]:
    from oddsdesk.services.context import Context

    with refusals_exit(as_json), closing(Context()) as context:
        if namespace is None:
            yield context
        else:
            from oddsdesk.services.account.keys import namespace_name

            yield context.as_operator(namespace_name(namespace))


def stop_signal() -> threading.Event:
    """Return an event that Ctrl-C or a service manager sets to stop a long-running command."""
    stop = threading.Event()
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, lambda *_: stop.set())
    return stop


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int | None], None]]:
    """Show a bar on a terminal's standard error, and yield its `(done, total)` callback."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(
        console=Console(stderr=True), transient=True, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task(escape(inert(label)), total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def print_missing(envelope: Mapping[str, Any], *, stderr: bool) -> None:
    for entry in envelope.get("missing", ()):
        say(f"Missing: {entry['what']}: {entry['why']}".replace("\n", " "), stderr=stderr)
