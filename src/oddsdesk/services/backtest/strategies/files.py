"""Reads strategy files, and pins those that the opt-in tools may run."""

import hashlib
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from oddsdesk.disk import refusing_unreadable
from oddsdesk.model.refusal import Refusal
from oddsdesk.replay.strategy import Strategy
from oddsdesk.services.context import Context

if TYPE_CHECKING:
    from oddsdesk.store.tape.simulations import StrategyFile

MAX_FILE_BYTES = 1024 * 1024

_MODULE = "oddsdesk_strategy"


@dataclass(frozen=True)
class StrategySource:
    """Holds a strategy file's bytes, read once so that what was hashed is what runs."""

    path: str
    content: bytes

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def load(self) -> type[Strategy]:
        """Run the file and return its strategy class, the most derived if there are several."""
        module = sys.modules[_MODULE] = ModuleType(_MODULE)
        module.__file__ = self.path
        with self.blamed():
            exec(compile(self.content, self.path, "exec", dont_inherit=True), vars(module))
        classes = {each for each in vars(module).values() if isinstance(each, type)}
        own = [c for c in classes if issubclass(c, Strategy) and c.__module__ == _MODULE]
        last = [each for each in own if not any(each in other.__mro__[1:] for other in own)]
        if len(last) != 1:
            raise Refusal(
                "invalid_argument",
                f"{self.path} must have one subclass of oddsdesk.Strategy, and has {len(last)}.",
            )
        if isinstance(last[0].markets, str) or isinstance(last[0].phrases, str):
            raise Refusal("invalid_argument", f"In {self.path}, markets and phrases must be lists.")
        return last[0]

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn an error that passed through the file into a refusal with its line number."""
        try:
            yield
        except Refusal:
            raise
        except (Exception, SystemExit) as error:
            frames = traceback.extract_tb(error.__traceback__)
            lines = [frame.lineno for frame in frames if frame.filename == self.path]
            lines += [error.lineno] if isinstance(error, SyntaxError) else []
            if not (lines or isinstance(error, TypeError)):  # A method with other parameters.
                raise
            place = f"{self.path}, line {lines[-1]}" if lines and lines[-1] else self.path
            raise Refusal("invalid_argument", f"{place}: {type(error).__name__}: {error}") from None


def read_source(path: Path) -> StrategySource:
    with refusing_unreadable(path), path.open("rb") as file:
        content = file.read(MAX_FILE_BYTES + 1)
    if len(content) > MAX_FILE_BYTES:
        raise Refusal("invalid_argument", f"{path} is over the limit of 1 MiB.")
    return StrategySource(str(path), content)


def register(context: Context, path: Path, name: str | None) -> "StrategyFile":
    """Pin a file by its hash, after compiling it without running it."""
    from oddsdesk.store.tape.simulations import StrategyFile

    source, name = read_source(path.absolute()), name or path.stem
    if not re.fullmatch(r"\w[\w .-]{0,63}", name):
        raise Refusal("invalid_argument", "Pass a --name of up to 64 letters, digits and dashes.")
    with source.blamed():
        compile(source.content, source.path, "exec", dont_inherit=True)
    file = StrategyFile(name, source.path, source.sha256)
    with context.store.write() as db:
        db.strategy_files.put(file)
    return file


def registered(context: Context) -> list["StrategyFile"]:
    with context.store.read() as db:
        return db.strategy_files.all()


def unregister(context: Context, name: str) -> None:
    with context.store.write() as db:
        if not db.strategy_files.remove(name):
            raise Refusal("not_found", "No strategy has this name. See `oddsdesk strategy list`.")


def registered_source(context: Context, name: str) -> StrategySource:
    files = {file.name: file for file in registered(context)}
    if name not in files:
        raise Refusal(
            "not_found",
            "No strategy is registered under this name. The user registers one in their own "
            "terminal with `oddsdesk strategy register FILE.py`.",
            alternatives=[{"strategy": each} for each in files],
        )
    source = read_source(Path(files[name].path))
    if source.sha256 != files[name].sha256:
        raise Refusal(
            "forbidden",
            "The file has changed since it was registered. The user must read it and register it "
            "again.",
        )
    return source
