"""A phone with no browser, which reaches the room's listener on loopback."""

import json
from contextlib import closing
from http.client import HTTPConnection


class Phone:
    def __init__(self, listener):
        self._port, self._path, self._cookie = listener.port, f"/{listener.code}", ""
        self.request("GET", self._path)

    def request(self, method, path, headers=None):
        with closing(HTTPConnection("127.0.0.1", self._port, timeout=30)) as connection:
            connection.request(method, path, headers={"Cookie": self._cookie, **(headers or {})})
            reply = connection.getresponse()
            self._cookie = reply.getheader("Set-Cookie", self._cookie).split(";")[0]
            return reply.status, reply.read()

    def look(self):
        return json.loads(self.request("GET", f"{self._path}/ballot")[1])

    def vote(self, question, arm):
        return self.request("POST", f"{self._path}/ballot?question={question}&arm={arm}")[0]
