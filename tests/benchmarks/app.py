"""A real Streamlit server, and a tab that speaks its protocol and draws nothing."""

import os
import sys
import time
from contextlib import contextmanager

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from tests.servers import serving

RUN_AGAIN = ForwardMsg.FINISHED_EARLY_FOR_RERUN


def streamlit(script, home):
    home.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "streamlit", "run", script, "--server.headless", "true"]
    env = os.environ | {"LLM_BANDIT_HOME": str(home)}
    return serving(command, "--server.port", "/_stcore/health", home / "app.log", env=env)


class Tab:
    """Its times are in milliseconds."""

    def __init__(self, socket):
        self._socket, self._intervals = socket, {}

    def _run(self, page, query, part=""):
        """The id of a progress bar's part of the page, if one is shown, which is run alone."""
        waiting = ""
        asked = BackMsg(
            rerun_script={"page_name": page, "query_string": query, "fragment_id": part}
        )
        self._socket.send(asked.SerializeToString())
        while True:
            told = ForwardMsg.FromString(self._socket.recv())
            if told.HasField("script_finished") and told.script_finished != RUN_AGAIN:
                return waiting
            if told.HasField("auto_rerun"):
                self._intervals[told.auto_rerun.fragment_id] = told.auto_rerun.interval
            element = told.delta.new_element
            assert not element.HasField("exception"), element
            assert not told.HasField("page_not_found"), page
            assert 'class="notice error' not in element.html.body, element
            if element.HasField("progress"):
                waiting = told.delta.fragment_id
            if self.sentence_at is None and 'class="lead"' in element.html.body:
                self.sentence_at = time.perf_counter()

    def __call__(self, page, query="", to_the_end=False):
        """With `to_the_end` it looks again, as a browser does, until no progress is shown.

        `first_sentence` is then when the page's answer came or, if it has none, its first view.
        """
        started, self.sentence_at = time.perf_counter(), None
        waiting = self._run(page, query)
        first_view = time.perf_counter()
        while waiting and to_the_end:
            time.sleep(self._intervals[waiting])
            # Only a run of the whole page shows that nothing is left.
            waiting = self._run(page, query, waiting) or self._run(page, query)
        self.waiting = bool(waiting)
        self.first_sentence = 1_000 * ((self.sentence_at or first_view) - started)
        return 1_000 * (time.perf_counter() - started)


@contextmanager
def tab_on(server):
    address = server.url.replace("http", "ws") + "/_stcore/stream"
    with connect(address, max_size=None, proxy=None, compression=None) as socket:
        yield Tab(socket)
