"""The real command and the real server."""

import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager, closing, contextmanager

from mcp import Client, StdioServerParameters
from typer.testing import CliRunner

from oddsdesk.cli.main import app
from oddsdesk.operations.pipeline import Pipeline
from oddsdesk.services.context import Context
from oddsdesk.surfaces.calls import CallRunner
from oddsdesk.surfaces.mcp import build_server
from oddsdesk.surfaces.push.following import LocalFollower
from oddsdesk.surfaces.push.subscriptions import Subscriptions

COMMAND = [sys.executable, "-m", "oddsdesk"]
ERAS = ["legacy", "auto"]


def finish(*command, **options):
    return subprocess.run(
        command, capture_output=True, encoding="utf-8", timeout=300, check=False, **options
    )


def run(*arguments, stdin="", apart=False):
    """In this process, which spares a second of starting, unless `apart`. Only that has a log."""
    words = list(map(str, arguments))
    if apart:
        return finish(*COMMAND, *words, input=stdin)
    result = CliRunner().invoke(app, words, stdin, catch_exceptions=False, prog_name="oddsdesk")
    return subprocess.CompletedProcess(words, result.exit_code, result.stdout, result.stderr)


def run_json(*arguments, **options):
    finished = run(*arguments, "--json", **options)
    answer = json.loads(finished.stdout)
    assert finished.returncode == (0 if answer["ok"] else 1), finished.stderr
    return answer


@asynccontextmanager
async def connect(*arguments, era="auto", **options):
    """Start `oddsdesk serve`, for a test of its pipe, flags, remote mode or background work."""
    server = StdioServerParameters(
        command=COMMAND[0], args=[*COMMAND[1:], "serve", *arguments], env=dict(os.environ)
    )
    async with Client(server, mode=era, **options) as client:
        yield client


@asynccontextmanager
async def connect_in_process(era="auto"):
    """Connect the real client to the real server in this process, which spares two seconds."""
    with closing(Context()) as context:
        pipeline = Pipeline(context)
        follower = LocalFollower(pipeline)
        server = build_server(CallRunner(pipeline), Subscriptions(pipeline, lambda: follower))
        async with Client(server, mode=era) as client:
            yield client


async def ask(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    answer = result.structured_content
    assert json.loads(result.content[0].text) == answer
    assert result.is_error is not answer["ok"]
    return answer


@contextmanager
def running(*arguments, command=COMMAND):
    """A command that goes on until it is ended."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*command, *map(str, arguments)], encoding="utf-8", **pipes) as process:
        try:
            yield process
        finally:
            process.kill()
