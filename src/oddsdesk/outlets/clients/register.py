"""Puts the desk's entry into one client's configuration file."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import HOME_VARIABLE
from oddsdesk.outlets.clients import jsonc_text, toml_text
from oddsdesk.outlets.clients.entry import LIMITING_OPTIONS, ServerEntry
from oddsdesk.outlets.clients.files import back_up, replace_content
from oddsdesk.outlets.clients.locations import McpClient

_BOM = "\ufeff"


@dataclass(frozen=True)
class Registration:
    """The result of registering. It holds nothing read from the file, which may have secrets."""

    status: Literal["added", "updated", "unchanged"]
    fields: dict[str, Any]
    backup: Path | None
    notes: list[str]


def register(client: McpClient, entry: ServerEntry, *, dry_run: bool = False) -> Registration:
    fields = ({"type": "stdio"} if client.names_transport else {}) | entry.fields
    try:
        original = _read(client.file)
        edited, earlier = _edited(original or b"", client, entry.name, fields)
        backup = None
        if edited != original and not dry_run:
            backup = None if original is None else back_up(client.file, original)
            replace_content(client.file, edited)
    except ValueError as error:
        raise Refusal(
            "invalid_argument",
            f"{client.file} was left as it is: {error}. Fix that and install again.",
        ) from None
    except OSError as error:
        raise Refusal(
            "not_configured",
            f"{client.file} was left as it is: {error.strerror}. Check the file and its folder.",
        ) from None
    if earlier is None:
        return Registration("added", fields, backup, [])
    notes = list(_surprises(earlier, fields))
    return Registration("unchanged" if edited == original else "updated", fields, backup, notes)


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _edited(
    content: bytes, client: McpClient, name: str, fields: dict[str, Any]
) -> tuple[bytes, dict[str, Any] | None]:
    """Return the new content, and the entry of that name in the old content."""
    syntax = toml_text if client.file.suffix == ".toml" else jsonc_text
    try:
        whole = content.decode()
    except UnicodeDecodeError:
        raise ValueError("it is not saved as UTF-8") from None
    text = whole.removeprefix(_BOM)
    bom = _BOM if text != whole else ""
    held = syntax.parse(text)
    wanted = {client.section: {name: fields}}
    changes = list(_changes(held, wanted))
    earlier = held.get(client.section, {}).get(name)
    if earlier and "url" in earlier:
        raise ValueError(f"the name {name} is taken by a remote server, which needs another name")
    for keys, value in changes:
        text = syntax.with_value(text, keys, value)
    return (bom + text).encode(), earlier


def _changes(
    held: object, wanted: dict[str, Any], keys: tuple[str, ...] = ()
) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yield the fewest values to set, so that whatever the user put beside them stays."""
    if not isinstance(held, dict):
        raise ValueError(f"{'.'.join(keys) or 'its top level'} does not hold names and values")
    for key, value in wanted.items():
        if key in held and isinstance(value, dict):
            yield from _changes(held[key], value, (*keys, key))
        elif held.get(key) != value:
            yield (*keys, key), value


def _surprises(earlier: dict[str, Any], fields: dict[str, Any]) -> Iterator[str]:
    for option in LIMITING_OPTIONS:
        if option in str(earlier.get("args")) and option not in fields["args"]:
            yield f"The entry loses {option}. To keep it, install again with that option."
    env = earlier.get("env")
    if isinstance(env, dict) and HOME_VARIABLE in env and "env" not in fields:
        yield f"The entry keeps its {HOME_VARIABLE}, and takes its data and key from that folder."
