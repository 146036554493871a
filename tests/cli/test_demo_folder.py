"""Where `serve --demo` keeps its made-up data."""

import pytest

from oddsdesk.cli.demo.folder import NAME, demo_folder
from tests.support.served import serving_process


def files_in(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.slow
def test_the_demo_lives_inside_a_real_home_and_leaves_it_as_it_was(gate, home):
    before = files_in(home)

    with serving_process(None, "--demo") as demo:
        key = demo.process.stdout.readline().split()[-1]
        sports = {row["sport"] for row in demo.ask(key, "list_sports")["data"]}
        assert (home / NAME / "oddsdesk.db").exists()

    assert f"The demo's home is {home / NAME}, which is discarded" in "".join(demo.log)
    assert sports == {"demo_league"}
    assert files_in(home) == before


def test_a_second_demo_goes_elsewhere_and_neither_leaves_anything(home):
    with demo_folder(home) as first:
        (first / "prices").touch()
        with demo_folder(home) as second:
            assert (first, second.is_relative_to(home)) == (home / NAME, False)
        assert (first / "prices").exists()

    assert (home.exists(), second.exists()) == (False, False)


@pytest.mark.parametrize("is_a_demos", [True, False])
def test_only_what_a_killed_demo_left_is_cleared(home, is_a_demos):
    left = home / NAME / ("made-up" if is_a_demos else "notes.txt")
    left.parent.mkdir(parents=True)
    left.touch()

    with demo_folder(home) as folder:
        assert (folder == home / NAME) == is_a_demos

    assert left.exists() != is_a_demos
