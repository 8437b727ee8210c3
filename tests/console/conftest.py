"""One real hub for a module's tests, with a token for each role, and Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.console.hub import Hub
from tests.end_to_end.browser import QUIET
from tests.end_to_end.rig import PATIENCE_S
from tests.hub.conftest import postgres  # noqa: F401

on_both_databases = pytest.mark.parametrize("hub", ["sqlite", "postgres"], indirect=True)


@pytest.fixture(scope="module")
def hub(request):
    is_large = getattr(request, "param", None) == "postgres"
    with Hub(*(["--database", request.getfixturevalue("postgres").new_database()] if is_large else [])) as made:
        yield made
        assert "Traceback" not in made.hub.log.read_text()


@pytest.fixture(
    scope="module"
)  # Playwright keeps an event loop running in this thread, which other tests must not meet.
def browser():
    if not (program := shutil.which("chromium")) and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed: apt install chromium")
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(hub, browser):
    """visit("/people", "reception") is a page, signed in. A script's error or a breach of the policy fails the test."""
    contexts, faults = [], []

    def opened(path, role="owner", width=1280):
        size = {"width": width, "height": 800}
        contexts.append(browser.new_context(base_url=hub.url, ignore_https_errors=True, viewport=size))
        if role:
            contexts[-1].add_cookies([hub.cookie(role)])
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE_S * 1000)
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.goto(path)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert faults == []
