"""The real server and a real browser."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.server import QUIET_CHROMIUM, Server

PATIENCE = 120_000  # milliseconds


@pytest.fixture(scope="session")
def shared_home(tmp_path_factory):
    return tmp_path_factory.mktemp("served") / "home"


@pytest.fixture
def home(shared_home, monkeypatch):
    """Empty as each test begins."""
    shutil.rmtree(shared_home, ignore_errors=True)
    monkeypatch.setenv("FAIRVIZ_HOME", str(shared_home))
    return shared_home


@pytest.fixture(scope="session")
def server(shared_home):
    """Loading its libraries takes longer than some tests do, so they share it."""
    with Server(env=os.environ | {"FAIRVIZ_HOME": str(shared_home)}) as started:
        yield started


@pytest.fixture
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=[*QUIET_CHROMIUM, "--disable-gpu"],
        )


@pytest.fixture
def tab(home, server, browser):
    """Fails the test if a page asks anything of another host, or ends on a traceback."""
    tab = browser.new_page(base_url=server.url, viewport={"width": 1366, "height": 2200})
    tab.set_default_timeout(PATIENCE)
    addresses, logged_before = [], len(server.output())
    tab.on("request", lambda request: addresses.append(request.url))
    yield tab
    assert [a for a in addresses if not a.startswith((server.url, "data:", "blob:"))] == []
    assert tab.get_by_test_id("stException").all_inner_texts() == []
    assert "Traceback" not in server.output()[logged_before:]
