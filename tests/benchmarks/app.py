"""A real Streamlit server, and a tab that speaks its protocol and draws nothing."""

import os
import sys
import time
from contextlib import contextmanager

from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from tests.benchmarks.line import timed
from tests.servers import serving


def streamlit(script, home):
    home.mkdir(exist_ok=True)
    command = [sys.executable, "-m", "streamlit", "run", script, "--server.headless", "true"]
    env = os.environ | {"LLM_BANDIT_HOME": str(home)}
    return serving(command, "--server.port", "/_stcore/health", home / "app.log", env=env)


@contextmanager
def tab_on(server):
    """Gives a function that runs a page, and says how many milliseconds that took.

    With `to_the_end` it looks again, as a browser does, until no progress is shown.
    """
    address = server.url.replace("http", "ws") + "/_stcore/stream"
    with connect(address, max_size=None, proxy=None, compression=None) as socket:

        def run(page, query):
            """It ends with the script, which leaves slow work to go on in the background."""
            waiting = False
            asked = BackMsg(rerun_script={"page_name": page, "query_string": query})
            socket.send(asked.SerializeToString())
            while not (told := ForwardMsg.FromString(socket.recv())).HasField("script_finished"):
                element = told.delta.new_element
                assert not element.HasField("exception"), element
                waiting |= element.HasField("progress")
                assert not told.HasField("page_not_found"), page
                assert 'class="notice error' not in element.html.body, element
            return waiting

        def visit(page, query="", to_the_end=False):
            def until_done():
                while run(page, query) and to_the_end:
                    time.sleep(0.5)

            return 1_000 * timed(until_done)

        yield visit
