"""Edits `config.toml`, keeping the user's comments and layout."""

from pathlib import Path

import tomlkit
from pydantic import TypeAdapter, ValidationError

from oddsdesk.disk import write_atomically
from oddsdesk.model.refusal import Refusal
from oddsdesk.model.settings import (
    CONFIG_FILE,
    Settings,
    faults_of,
    is_secret,
    read_config,
    setting_name,
)


def known_setting(typed: str) -> str:
    name = setting_name(typed)
    if name not in Settings.model_fields:
        # What was typed is not repeated: it may be `name=secret`.
        raise Refusal(
            "invalid_argument",
            "That is not the name of a setting.",
            alternatives=[{"name": known} for known in Settings.model_fields],
        )
    return name


def store_setting(home: Path, name: str, text: str) -> None:
    """Check `text` as the value of the setting `name`, then write it."""
    adapter: TypeAdapter[object] = TypeAdapter(Settings.model_fields[name].rebuild_annotation())
    try:
        value = adapter.dump_python(adapter.validate_python(text.strip()), mode="json")
    except ValidationError as error:
        raise Refusal("invalid_argument", f"{name}: {faults_of(error)}.") from None
    document = _document(home)
    spelt = next((key for key in document if setting_name(key) == name), name)
    document[spelt] = text.strip() if is_secret(name) else value
    write_atomically(home / CONFIG_FILE, document.as_string().encode())


def remove_setting(home: Path, name: str) -> bool:
    """Remove a setting, and return whether it was there."""
    if name not in read_config(home):
        return False
    write_atomically(home / CONFIG_FILE, _without(_document(home), {name}))
    return True


def config_of_a_copy(home: Path) -> bytes:
    """Return the config without secrets, or the addresses of what a copy holds for itself."""
    secrets = {name for name in Settings.model_fields if is_secret(name)}
    return _without(_document(home), secrets | {"object_store_url", "signing_key_file"})


def _without(document: tomlkit.TOMLDocument, names: set[str]) -> bytes:
    for key in [key for key in document if setting_name(key) in names]:
        del document[key]
    return document.as_string().encode()


def _document(home: Path) -> tomlkit.TOMLDocument:
    read_config(home)  # Refuses a file that cannot be parsed, before it could be overwritten.
    path = home / CONFIG_FILE
    return tomlkit.parse(path.read_text(encoding="utf-8-sig") if path.exists() else "")
