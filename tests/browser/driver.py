"""Starts the dashboard, and uses it as a person would."""

import copy
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

COMMAND = Path(sys.executable).with_name("superlearner")
QUIET_BROWSER = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
PATIENCE = 60_000
# The headless shell comes first, because it needs much less CPU time than the whole browser.
_BROWSER_NAMES = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
CHROMIUM = next(filter(None, map(shutil.which, _BROWSER_NAMES)), None)
expect.set_options(timeout=PATIENCE)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET_BROWSER)


@contextmanager
def serve(command=COMMAND, log=subprocess.DEVNULL, env=None, cwd=None, app=None):
    """A dashboard on a free loopback port: its address and its process. `app` replaces app.py."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    arguments = [command, "--port", str(port), "--no-browser"]
    if app:
        # Streamlit reads .streamlit/config.toml from the working directory too.
        cwd, options = Path(__file__).parents[2], [f"--server.port={port}", "--server.headless=true"]
        arguments = [sys.executable, "-m", "streamlit", "run", app, *options]
    process = subprocess.Popen(arguments, stdout=log, stderr=log, env=os.environ | (env or {}), cwd=cwd)
    try:
        while not _answers(address):
            assert process.poll() is None, "the dashboard did not start"
            time.sleep(0.1)
        yield address, process
    finally:
        process.terminate()
        process.wait()


def _answers(address):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{address}/_stcore/health"):
            return True
    except OSError:
        return False


class Visitor:
    """One person at their own browser."""

    def __init__(self, browser, address, **options):
        self.address, self.requests = address, []
        defaults = {"viewport": {"width": 1366, "height": 768}, "reduced_motion": "reduce"}
        self.context = browser.new_context(**defaults | options)
        self.context.set_default_timeout(PATIENCE)
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.page = self.context.new_page()
        self.main = self.page.get_by_test_id("stMain")
        self.page.goto(address)
        self.sees("Or open an example")

    def open_tab(self, path=""):
        """The same person in a second browser tab."""
        other = copy.copy(self)
        other.page = self.context.new_page()
        other.main = other.page.get_by_test_id("stMain")
        other.page.goto(f"{self.address}/{path}")
        other.main.get_by_role("heading").first.wait_for()
        other.settle()
        return other

    @property
    def foreign_requests(self):
        return [url for url in self.requests if not url.startswith((f"{self.address}/", "data:", "blob:"))]

    def settle(self):
        """Until the page has stopped changing."""
        for _ in range(2):
            self.page.wait_for_timeout(120)
            self.page.locator("[data-testid=stApp][data-test-script-state=notRunning]").wait_for()

    def sees(self, text):
        expect(self.main.get_by_text(text).filter(visible=True).first).to_be_visible()

    def go(self, title):
        self.page.get_by_test_id("stSidebarNav").get_by_text(title, exact=True).click()
        expect(self.main.get_by_role("heading", name=title).first).to_be_visible()
        self.settle()

    def click(self, name, role="button", nth=0):
        self.page.get_by_role(role, name=name).filter(visible=True).nth(nth).click()
        self.settle()

    def double_click(self, locator):
        """The page is redrawn between the two clicks, as it may be under a slow double click."""
        locator.hover()
        for click_count in (1, 2):
            self.page.mouse.down(click_count=click_count)
            self.page.mouse.up(click_count=click_count)
            self.settle()

    def tab(self, name):
        self.click(name, "tab")

    def upload(self, name, content, nth=0):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        self.main.locator("input[type=file]").nth(nth).set_input_files(file)
        self.settle()

    def choose(self, label, option):
        box = self.page.get_by_role("combobox", name=label).filter(visible=True).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        self.settle()

    def type(self, label, text):
        box = self.page.get_by_label(label).and_(self.page.locator("input")).filter(visible=True).first
        box.fill(text)
        box.press("Enter")
        self.settle()

    def slide(self, label, key, times=1):
        slider = self.page.get_by_role("slider", name=label)
        for _ in range(times):
            slider.press(key)
            self.settle()

    def fit(self):
        self.click("Fit the Super Learner")
        self.wait_for_results()

    def wait_for_results(self):
        self.page.locator(".st-key-verdict").wait_for()
        self.wait_for_work()

    def wait_for_work(self):
        """Until no progress bar is left."""
        while (bar := self.main.get_by_role("button", name="Cancel")).count():
            bar.first.wait_for(state="detached")
            self.settle()

    def pages(self):
        return self.page.get_by_test_id("stSidebarNavLink").locator("p").all_inner_texts()

    def tabs(self):
        return self.main.get_by_role("tablist").first.get_by_role("tab").all_inner_texts()

    def table(self, key):
        """The cells of the sheet with this key or title, as a screen reader gets them."""
        sheet = self.page.locator(f".st-key-sheet-{key}")
        sheet.scroll_into_view_if_needed()
        expect(sheet.locator("canvas tbody td").first).to_be_attached()
        return [row.locator("th, td").all_text_contents() for row in sheet.locator("canvas tr").all()]

    def download(self, button):
        with self.page.expect_download() as waiting:
            button.click()
        return waiting.value.path().read_bytes()
