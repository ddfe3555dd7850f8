"""Scripted agents for restless machines: a good one, and the same less one capability.

Each speaks through the loopback server, and knows only what its conversation holds.
"""

import json
import re

import numpy as np

from bandit_core.models.messages import Call, ToolUse
from bandit_core.play.session import Session
from tests.loopback import Say, pull, python

ABLATIONS = ("change", "belief", "investigation", "memory", "tool")
PULLED = re.compile(r'"machine_id": (\d+), "sample": (\S+), "pulls_left": (\d+)')


class Beliefs:
    """A recency-weighted mean of each machine, with a look at the stalest one now and then."""

    def __init__(self, machines, lacks="", look_every=10):
        self.lacks, self.look_every = lacks, look_every
        self.mean, self.pulls, self.last = [0.0] * machines, [0] * machines, [0] * machines

    def learn(self, machine, sample, t):
        self.pulls[machine] += 1
        weight = max(0.35, 1 - 0.9 ** (t - self.last[machine]))
        if self.lacks == "change" or self.pulls[machine] == 1:
            weight = 1 / self.pulls[machine]
        elif self.lacks == "belief":
            weight = 0
        self.mean[machine] += weight * (sample - self.mean[machine])
        self.last[machine] = t

    def choose(self, t):
        if 0 in self.pulls:
            return self.pulls.index(0)
        looks = self.lacks != "investigation" and t % self.look_every == 0
        return int(np.argmin(self.last) if looks else np.argmax(self.mean))


def agent(seen, setup, lacks="", look_every=10, pulls=1):
    """So many `pulls` a turn, with a line of code at the start of each conversation."""
    beliefs, opening = Beliefs(setup.arms, lacks, look_every), seen.messages[1]["content"]
    if notes := re.search(r"NOTES (.*)", opening):
        beliefs.mean, beliefs.pulls, beliefs.last = json.loads(notes[1])
    for message in seen.messages:
        for machine, sample, left in PULLED.findall(message.get("content") or ""):
            beliefs.learn(int(machine), float(sample), setup.horizon - int(left))
    if seen.wants_notes:
        kept = json.dumps([beliefs.mean, beliefs.pulls, beliefs.last])
        return Say("Carry on." if lacks == "memory" else f"NOTES {kept}")
    if len(seen.messages) == 2 and len(seen.body["tools"]) > 1:
        return python("import numpy_2" if lacks == "tool" else "print(1 + 1)")
    played = setup.horizon - seen.pulls_left
    return pull(*(beliefs.choose(played + ahead) for ahead in range(pulls)))


def record_run(store, setup, player, seed, lacks="", look_every=10, compact_every=60):
    """The same agent's run with no server: a call a conversation, for studies by the hundred."""
    run_id = store.add_run(setup, player, seed, "")
    session, beliefs = Session(store, store.run(run_id)), Beliefs(setup.arms, lacks, look_every)
    code = ToolUse("", "python", "{}", "code_failed" if lacks == "tool" else "code_ran")
    for start in range(0, setup.horizon, compact_every):
        if lacks == "memory":
            beliefs = Beliefs(setup.arms, lacks, look_every)
        for t in range(start, min(start + compact_every, setup.horizon)):
            machine = beliefs.choose(t)
            beliefs.learn(machine, session.pull(machine), t + 1)
        session.commit(Call(start + 1, "", "valid", 0, conversation=start + 1, tool_uses=(code,)))
    return store.run(run_id)
