"""The scripted server in a process of its own, so that it shares no interpreter with a client."""

import multiprocessing
import time
from contextlib import contextmanager

from tests.loopback import Loopback, round_robin


def serve(pipe, latency_s):
    server = Loopback()
    server.script = lambda seen: time.sleep(latency_s) or round_robin(seen)
    pipe.send(server.url("anthropic"))
    pipe.recv()


@contextmanager
def answering_after(latency_s):
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.Process(target=serve, args=[theirs, latency_s], daemon=True)
    process.start()
    yield ours.recv()
    ours.send("done")
    process.join()
