"""The real server and a real browser."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server import QUIET_CHROMIUM, Server

PATIENCE = 240_000  # milliseconds


@pytest.fixture
def server(home):
    with Server() as started:
        yield started


@pytest.fixture
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=QUIET_CHROMIUM
        )


@pytest.fixture
def tab(server, browser):
    """Fails the test if a page asks anything of another host, or ends on a traceback."""
    tab = browser.new_page(base_url=server.url, viewport={"width": 1366, "height": 2200})
    tab.set_default_timeout(PATIENCE)
    addresses = []
    tab.on("request", lambda request: addresses.append(request.url))
    yield tab
    assert [a for a in addresses if not a.startswith((server.url, "data:", "blob:"))] == []
    assert tab.get_by_test_id("stException").all_inner_texts() == []
    assert "Traceback" not in server.output()
