"""Headless Chromium for tests of pages on disk."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

# Without these, Chromium calls home as it starts.
OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


@contextmanager
def chromium():
    """The browser on PATH. Skips the test if there is none."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs Chromium: put `chromium` on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=OFFLINE)
        try:
            yield browser
        finally:
            browser.close()


@contextmanager
def opened(browser, path, width=1200, **options):
    """The page at `path`. Fails the test if it logs an error, opens a dialog or asks for anything else.

    The options are those of Playwright's `new_page`, such as `has_touch` and `color_scheme`.
    """
    address, problems = path.resolve().as_uri(), []
    page = browser.new_page(viewport={"width": width, "height": 900}, offline=True, **options)
    page.on("console", lambda entry: entry.type in ("error", "warning") and problems.append(entry.text))
    page.on("pageerror", lambda error: problems.append(str(error)))
    page.on("dialog", lambda dialog: (problems.append(f"dialog: {dialog.message}"), dialog.dismiss()))
    page.on(
        "request",
        lambda request: (
            request.url.partition("#")[0] != address and problems.append(f"request: {request.url}")
        ),
    )
    try:
        page.goto(address)
        yield page
    finally:
        page.close()
    assert not problems, problems
