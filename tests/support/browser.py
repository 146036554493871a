"""Chromium, kept on loopback. With SCREENSHOTS set to a folder, `keep` saves pages there."""

import os
import shutil
from contextlib import contextmanager
from pathlib import Path

NODE_MODULES = Path(__file__).parents[1] / "interop" / "node_modules"
SIZES = {"desktop": {"width": 1280, "height": 860}, "phone": {"width": 320, "height": 740}}
QUIET = [
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ^NOTFOUND, EXCLUDE 127.0.0.1",
]


@contextmanager
def launched():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on PATH"
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=chromium, args=QUIET) as browser,
    ):
        yield browser


def keep(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=Path(folder) / f"{name}.png", full_page=True)


def violations(page):
    """What axe-core finds against WCAG A and AA."""
    page.evaluate((NODE_MODULES / "axe-core" / "axe.min.js").read_text() + "; null")
    rules = {"runOnly": ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"], "resultTypes": ["violations"]}
    found = page.evaluate("rules => axe.run(rules).then(result => result.violations)", rules)
    return [f"{each['id']}: {each['nodes'][0]['html'][:120]}" for each in found]


def faults_of(page, name):
    """Keeps a page, and returns its violations and whether it is too wide for its screen."""
    page.wait_for_load_state()
    keep(page, name)
    is_wide = page.evaluate("document.documentElement.scrollWidth") > page.viewport_size["width"]
    return violations(page) + ["wider than the screen"] * is_wide
