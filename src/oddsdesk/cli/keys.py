"""Implements `oddsdesk key` and `namespace`."""

from typing import TYPE_CHECKING, Annotated

import typer

from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import open_context, print_done, say

if TYPE_CHECKING:
    from oddsdesk.model.time import Instant
    from oddsdesk.services.context import Context

app = typer.Typer(help="API keys for `serve --http`.", no_args_is_help=True)
namespaces = typer.Typer(help="Which namespaces are the operator's own.", no_args_is_help=True)

KeyId = Annotated[str, typer.Argument(metavar="KEY_ID", help="As `key list` shows it.")]
GrantsOption = Annotated[
    list[str] | None,
    typer.Option(
        "--grant", metavar="TOOLSET", help="A toolset, all of those, metrics or listen. Repeatable."
    ),
]
SourcesOption = Annotated[
    list[str] | None,
    typer.Option("--source", help="A source, or all that may be served. Repeatable."),
]
Expires = Annotated[str | None, typer.Option(metavar="TIME", help="RFC 3339, or days such as 30d.")]

_MAX_CREDITS = 10**15


@app.command()
def create(
    namespace: Annotated[str, typer.Option(help="Whose it is. `local` is the operator's own.")],
    grants: GrantsOption = None,
    sources: SourcesOption = None,
    credits: Annotated[
        int | None, typer.Option(min=0, max=_MAX_CREDITS, help="Default: no limit.")
    ] = None,
    expires: Expires = None,
    as_json: JsonFlag = False,
) -> None:
    """Make a key and print it, this once. Without grants it can read no data."""
    from oddsdesk.services.account.keys import create_key, row_of

    with open_context(as_json) as context:
        now = context.clock()
        expires_at = _expiry(expires, now) if expires else None
        secret, key = create_key(
            context, namespace, _toolsets(grants), _names(sources), credits, expires_at
        )
        _warn_of_unknown(context, sources)
    print_done({"key": secret, **row_of(key, now)}, as_json)
    say("The key is shown this once.", stderr=True)
    if not (key.toolsets and key.sources):
        say(
            "It reads no data until it has a toolset and a source, as from "
            f"`oddsdesk key grant {key.id} --grant odds --source all`.",
            stderr=True,
        )
    elif not key.is_own:
        say(
            "Feeds that forbid redistribution are not served to this namespace. If it is your own, "
            f"run `oddsdesk namespace own {key.namespace}`.",
            stderr=True,
        )


@app.command("list")
def list_keys(as_json: JsonFlag = False) -> None:
    """Show every key, without its secret."""
    from oddsdesk.services.account.keys import current_keys, row_of

    with open_context(as_json) as context:
        rows = [row_of(key, context.clock()) for key in current_keys(context)]
    print_done(rows, as_json, None if rows else "There is none. Run `oddsdesk key create`.")


@app.command()
def grant(
    key_id: KeyId,
    grants: GrantsOption = None,
    sources: SourcesOption = None,
    remove: Annotated[
        bool, typer.Option("--remove", help="Take these grants away instead.")
    ] = False,
    credits: Annotated[
        int | None, typer.Option(min=0, max=_MAX_CREDITS, help="Add this many.")
    ] = None,
    unlimited: Annotated[
        bool, typer.Option("--unlimited", help="Lift the limit on credits.")
    ] = False,
    expires: Expires = None,
    as_json: JsonFlag = False,
) -> None:
    """Give a key more toolsets, sources, credits or time. It holds from the next request."""
    from oddsdesk.services.account import keys

    if credits is not None and (unlimited or remove):
        raise typer.BadParameter(
            "--credits only adds, and goes with neither --unlimited nor --remove"
        )
    with open_context(as_json) as context:
        expires_at = _expiry(expires, context.clock()) if expires else None
        key = keys.change_grants(context, key_id, _toolsets(grants), _names(sources), remove=remove)
        if not remove:
            _warn_of_unknown(context, sources)
        if credits is not None and key.credits is None:
            say(f"This key had no limit. It now has {credits} credits.", stderr=True)
        if unlimited or credits is not None:
            key = keys.add_credits(context, key.id, credits)
        if expires_at:
            key = keys.set_expiry(context, key.id, expires_at)
        print_done(keys.row_of(key, context.clock()), as_json)


@app.command()
def revoke(
    key_id: Annotated[str, typer.Argument(help="As `key list` shows it, or the key itself.")],
    as_json: JsonFlag = False,
) -> None:
    """End a key for good, on every server. Its open streams are closed."""
    from oddsdesk.services.account.keys import revoke_key, row_of

    with open_context(as_json) as context:
        key = revoke_key(context, key_id)
        print_done(row_of(key, context.clock()), as_json, f"{key.id} is revoked.")


@namespaces.command()
def own(name: str, as_json: JsonFlag = False) -> None:
    """Mark a namespace as yours.

    It then gets data that may not be passed on, and your webhook.
    """
    _mark(name, as_json, is_own=True)


@namespaces.command()
def disown(name: str, as_json: JsonFlag = False) -> None:
    """Mark a namespace as someone else's, as every new one is."""
    _mark(name, as_json, is_own=False)


def _mark(name: str, as_json: bool, *, is_own: bool) -> None:
    from oddsdesk.services.account.keys import mark_namespace

    with open_context(as_json) as context:
        print_done({"own_namespaces": mark_namespace(context, name, is_own=is_own)}, as_json)


def _warn_of_unknown(context: "Context", sources: list[str] | None) -> None:
    from oddsdesk.services.account.keys import unknown_sources

    if unknown := unknown_sources(context, _names(sources)):
        say(
            f"No book or venue is known as {', '.join(unknown)}, so that shows nothing yet. "
            "A feed is not a source: `oddsdesk call list_sources` has the names.",
            stderr=True,
        )


def _names(typed: list[str] | None) -> list[str]:
    from oddsdesk.model.setting_types import names_in

    return names_in(typed or [])


def _toolsets(typed: list[str] | None) -> list[str]:
    from oddsdesk.model.access import ALL, LISTEN, METRICS
    from oddsdesk.operations.table import LOCAL_TOOLSETS, TOOLSETS

    served = [name for name in TOOLSETS if name not in LOCAL_TOOLSETS]
    names = _names(typed)
    if set(names) - {*served, METRICS, LISTEN, ALL}:
        raise typer.BadParameter(
            f"choose from {', '.join(served)}, {ALL} of those, {METRICS} or {LISTEN}",
            param_hint="--grant",
        )
    return [name for name in names if name != ALL] + (served if ALL in names else [])


def _expiry(typed: str, now: "Instant") -> "Instant":
    from oddsdesk.model.time import DAY, parse_instant

    days = typed.strip().lower().removesuffix("d")
    try:
        expires_at = (
            now + int(days) * DAY if days.isdecimal() and len(days) < 5 else parse_instant(typed)
        )
    except ValueError:
        expires_at = now
    if expires_at <= now:
        raise typer.BadParameter(
            "must be a time that is ahead, or days such as 30d", param_hint="--expires"
        )
    return expires_at
