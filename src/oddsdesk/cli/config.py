"""Implements `oddsdesk config`."""

import os
import sys
from typing import Annotated

import typer

from oddsdesk.cli.options import JsonFlag
from oddsdesk.cli.output import open_context, print_done, print_json, print_value, say
from oddsdesk.model.refusal import Refusal

app = typer.Typer(help="Show and change the settings in the home folder.", no_args_is_help=True)

SettingName = Annotated[str, typer.Argument(help="As `config show` lists it.")]


@app.command()
def show(as_json: JsonFlag = False) -> None:
    """Each setting, its value and where that comes from. Secrets are not shown."""
    from oddsdesk.model.settings import read_config

    with open_context(as_json) as context:
        values, stored = context.settings.model_dump(mode="json"), read_config(context.home)
    rows = [
        {
            "name": name,
            "value": value,
            "from": "environment" if _variable(name) else "config" if name in stored else "default",
        }
        for name, value in values.items()
    ]
    if as_json:
        print_json({"ok": True, "data": {"home": str(context.home), "settings": rows}})
    else:
        say(f"Home: {context.home}")
        print_value(rows)


@app.command("set")
def set_value(
    name: SettingName,
    value: Annotated[
        str | None, typer.Argument(help="Asked for if left out. Never for a secret.")
    ] = None,
    as_json: JsonFlag = False,
) -> None:
    """Store a setting. A secret is asked for, or read from standard input."""
    from oddsdesk.model.settings import is_secret
    from oddsdesk.services.upkeep.config_file import known_setting, store_setting

    with open_context(as_json) as context:
        name = known_setting(name)
        if value is not None and is_secret(name):
            raise Refusal(
                "invalid_argument",
                f"A secret is never taken as an argument, where shell history keeps it. Run "
                f"`oddsdesk config set {name}` and type it, or pipe it in.",
            )
        text = ask(name, hidden=is_secret(name)) if value is None else value
        if not text.strip():
            raise Refusal(
                "invalid_argument", f"No value was given. To remove it: `config unset {name}`."
            )
        store_setting(context.home, name, text)
    overridden = _variable(name)
    note = f" {overridden} is set and takes precedence." if overridden else ""
    print_done({"name": name, "overridden_by": overridden}, as_json, f"Stored {name}.{note}")


@app.command()
def unset(name: SettingName, as_json: JsonFlag = False) -> None:
    """Remove a setting from config.toml, even a misspelt one."""
    from oddsdesk.model.settings import setting_name
    from oddsdesk.services.upkeep.config_file import known_setting, remove_setting

    with open_context(as_json) as context:
        removed = remove_setting(context.home, setting_name(name))
        name = setting_name(name) if removed else known_setting(name)
    print_done({"name": name, "removed": removed}, as_json, f"{name} is not in config.toml now.")


def ask(question: str, *, hidden: bool) -> str:
    if sys.stdin.isatty():
        return str(typer.prompt(question, hide_input=hidden, err=True))
    return sys.stdin.readline().rstrip("\r\n")


def _variable(name: str) -> str | None:
    from oddsdesk.model.settings import ENV_PREFIX

    variable = ENV_PREFIX + name.upper()
    return variable if os.environ.get(variable) else None
