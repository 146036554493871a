"""Lists what a program may depend on besides the tools, as one line for each name."""

import inspect
import re
from contextlib import closing

import typer

import oddsdesk
from oddsdesk.cli.main import app
from oddsdesk.model.settings import Settings
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.operations.prompts import offered_prompts
from oddsdesk.operations.resources import RESOURCES
from oddsdesk.operations.table import OPERATIONS
from oddsdesk.services.context import Context
from oddsdesk.surfaces.http.app import build_app


def public_names(home):
    return {
        *_commands(typer.main.get_command(app), "oddsdesk"),
        *(f"setting {name}" for name in Settings.model_fields),
        *_prompts(),
        *(f"resource {each.template}" for each in RESOURCES),
        *_routes(home),
        *(name for each in ("Desk", "Strategy", "devig") for name in _python(each)),
    }


def _commands(command, path):
    yield path
    for parameter in command.params:
        flags = (*parameter.opts, *parameter.secondary_opts)
        yield from (f"{path} {flag}" for flag in flags if flag.startswith("-"))
    for name, inner in getattr(command, "commands", {}).items():
        yield from _commands(inner, f"{path} {name}")


def _prompts():
    for name, prompt in offered_prompts(OPERATIONS).items():
        yield f"prompt {name}"
        yield from (f"prompt {name} {argument}" for argument in prompt.arguments)


def _routes(home):
    with closing(Context(home)) as context:
        routes = build_app(Pipeline(context), "127.0.0.1").app.routes
    return (f"route {re.sub('{.*?}', '{}', route.path)}" for route in routes)


def _python(name):
    public = getattr(oddsdesk, name)
    callables = {name: public}
    if inspect.isclass(public):
        callables |= {f"{name}.{n}": m for n, m in inspect.getmembers(public) if n[0] != "_"}
    for path, member in callables.items():
        yield f"python {path}"
        if callable(member):
            parameters = inspect.signature(member).parameters
            yield from (f"python {path} {each}" for each in parameters if each != "self")
