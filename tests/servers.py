"""Programs that a test or a benchmark starts: servers on a free loopback port, and Chromium."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.request import ProxyHandler, build_opener

from tests.needs import require
from tests.playing import ROOT, wait_until


@dataclass
class Server:
    process: subprocess.Popen
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(command, port_flag, health, log, folder=ROOT, env=None, port=None):
    port = port or free_port()

    def healthy():
        assert server.process.poll() is None, log.read_text()
        try:
            return opener.open(server.url + health).status == 200
        except OSError:
            return False

    command = [*command, port_flag, str(port)] if port_flag else command
    opener = build_opener(ProxyHandler({}))
    with log.open("a") as out:
        server = Server(
            subprocess.Popen(command, cwd=folder, env=env, stdout=out, stderr=out), port
        )
        try:
            wait_until(healthy, 120)
            yield server
        finally:
            server.process.kill()
            server.process.wait()


def chromium(playwright):
    names = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
    names = (os.environ.get("CHROMIUM", ""), *names)
    path = next(filter(None, map(shutil.which, names)), None)
    require(path, "Chromium is not on PATH, and CHROMIUM does not name it")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
    return playwright.chromium.launch(executable_path=path, args=quiet)
