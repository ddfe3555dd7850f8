"""A browser tab, driven as a person would."""

import time
from urllib.parse import urljoin

from playwright.sync_api import expect
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg


class Reruns:
    """Whether the app has answered all that the page asked of it, as heard on their websocket.

    The page itself shows nothing until a rerun has begun, which on a busy machine may be late.
    """

    def __init__(self, page):
        self.awaited = None
        page.on("websocket", self._listen)

    def _listen(self, socket):
        self.awaited = "start"
        socket.on("framesent", lambda frame: self._sent(BackMsg.FromString(frame)))
        socket.on("framereceived", lambda frame: self._received(ForwardMsg.FromString(frame)))

    def _sent(self, message):
        if message.HasField("rerun_script") and not message.rerun_script.is_auto_rerun:
            self.awaited = "start"

    def _received(self, message):
        goes_on = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
        if self.awaited == "start" and message.HasField("new_session"):
            self.awaited = "end"
        elif self.awaited == "end" and message.HasField("script_finished") and not goes_on:
            self.awaited = None


class Tab:
    def __init__(self, page, url):
        self.page, self._reruns = page, Reruns(page)
        page.set_default_timeout(60_000)
        self.open(url)

    def open(self, address):
        """Afresh, so that nothing is left of the page before."""
        self.page.goto(urljoin(self.page.url, address))
        expect(self.page.get_by_role("link", name="Compare")).to_be_visible()
        self.settle()

    def settle(self):
        self.page.wait_for_timeout(200)  # some widgets pause before they send
        patience = time.monotonic() + 20  # the app ignores a fragment that has gone
        while self._reruns.awaited and time.monotonic() < patience:
            self.page.wait_for_timeout(20)
        self._reruns.awaited = None
        self.page.wait_for_selector('[data-test-script-state="notRunning"]')

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()
        self.settle()

    def go(self, page):
        if page not in ("Setup", "Play", "Review", "Compare"):
            self.page.get_by_role("button", name="More", exact=True).first.click()
        self.page.locator("a", has_text=page).filter(visible=True).first.click()
        self.settle()

    def unfold(self, wanted):
        """A set-up's settings are folded until they are asked for."""
        fold = self.page.get_by_test_id("stExpander").filter(has_text="All settings").first
        wanted.first.wait_for(state="attached")
        if not wanted.first.is_visible() and fold.count():
            fold.get_by_text("All settings").click()
        return wanted.first

    def centre(self, part):
        """Or the click's own scrolling would shut a menu."""
        part.evaluate("it => it.scrollIntoView({ block: 'center' })")
        self.settle()
        return part

    def choose(self, option):
        self.unfold(self.page.get_by_text(option, exact=True)).click()
        self.settle()

    def select(self, label, option):
        box = self.unfold(self.page.get_by_role("combobox", name=label, include_hidden=True))
        self.centre(box).click()
        self.page.get_by_role("option", name=option).first.click()
        self.settle()

    def type(self, label, text):
        field = self.unfold(self.page.locator(f'input[aria-label="{label}"]'))
        field.fill(str(text))
        field.press("Enter")
        self.settle()

    def sees(self, text, seconds=30):
        shown = self.page.get_by_text(text).filter(visible=True)
        expect(shown.first).to_be_visible(timeout=seconds * 1000)

    def use_local_server(self, url):
        self.choose("Local server")
        self.type("Server address", url)
        self.sees("Estimated cost")

    def download(self, name, hidden=False):
        """`hidden` is for a chart's toolbar, which shows only while the pointer stays over it."""
        with self.page.expect_download() as started:
            if hidden:
                self.page.locator(f'button[aria-label="{name}"]').first.dispatch_event("click")
            else:
                self.page.get_by_role("button", name=name).first.click()
        return started.value.path()
