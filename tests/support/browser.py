"""Headless Chromium for tests of pages on disk."""

import asyncio
import atexit
import shutil
from collections import defaultdict
from contextlib import contextmanager
from functools import cache
from itertools import count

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
_IDLE_TABS = defaultdict(list)  # by their options. A new tab costs three times as much as a visit
_VISITS = count()


@cache
def _launched(path):
    """Starts the one browser of this process. Returns it, and Playwright's event loop."""
    playwright = sync_playwright().start()
    browser = playwright.chromium.launch(executable_path=path, args=OFFLINE)
    loop = asyncio.get_running_loop()
    asyncio._set_running_loop(None)

    @atexit.register
    def stop():
        asyncio._set_running_loop(loop)
        browser.close()
        playwright.stop()

    return browser, loop


@contextmanager
def chromium():
    """The browser on PATH, which all tests of a process share. Skips the test if there is none."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("needs Chromium: put `chromium` on PATH")
    browser, loop = _launched(path)
    # Playwright marks its loop as running in this thread. Other tests could then start no loop of their own.
    outer = asyncio._get_running_loop()
    asyncio._set_running_loop(loop)
    try:
        yield browser
    finally:
        asyncio._set_running_loop(outer)


@contextmanager
def opened(browser, path, width=1200, **options):
    """The page at `path`. Fails the test if it logs an error, opens a dialog or asks for anything else.

    The options are those of Playwright's `new_page`, such as `has_touch` and `color_scheme`.
    """
    # With an address of its own, a visit loads a new document even if the tab showed this path before.
    address, problems = f"{path.resolve().as_uri()}?{next(_VISITS)}", []
    idle, viewport = _IDLE_TABS[browser, *options.items()], {"width": width, "height": 900}
    page = idle.pop() if idle else browser.new_page(viewport=viewport, offline=True, **options)
    listeners = {
        "console": lambda entry: entry.type in ("error", "warning") and problems.append(entry.text),
        "pageerror": lambda error: problems.append(str(error)),
        "dialog": lambda dialog: (problems.append(f"dialog: {dialog.message}"), dialog.dismiss()),
        "request": lambda sent: sent.url.partition("#")[0] != address and problems.append(sent.url),
    }
    for event, listener in listeners.items():
        page.on(event, listener)
    try:
        if page.viewport_size != viewport:
            page.set_viewport_size(viewport)
        page.goto(address)
        yield page
        page.mouse.move(0, 0)
        page.emulate_media(media="null", color_scheme=options.get("color_scheme", "light"))
    except BaseException:
        page.close()
        raise
    for event, listener in listeners.items():
        page.remove_listener(event, listener)
    idle.append(page)
    assert not problems, problems
