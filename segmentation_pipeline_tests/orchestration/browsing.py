"""Headless Chromium that can reach nothing but loopback, and says what else a page asked for."""

import contextlib
import shutil
from urllib.parse import urlsplit

import pytest

from segmentation_pipeline_tests.serving import HOST

STEP_MILLISECONDS = 90_000  # for one click on a busy machine
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE {HOST}",
]


@contextlib.contextmanager
def open_page(port):
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or pytest.fail("chromium is not on the PATH.")
    asked = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
        size = {"width": 1600, "height": 1000}
        page = browser.new_page(base_url=f"http://{HOST}:{port}", viewport=size)
        page.set_default_timeout(STEP_MILLISECONDS)
        page.on("request", lambda request: asked.append(request.url))
        yield page
        browser.close()
    assert {url for url in asked if urlsplit(url).hostname not in (HOST, None)} == set()
