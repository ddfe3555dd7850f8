"""Every world, kind of player and prompt variant, played through the command line.

What a release printed and sent is pinned beside its store, so add steps and change none.
"""

import hashlib
import json
import re
import socket
from contextlib import closing, contextmanager
from pathlib import Path
from unittest.mock import patch

import tomli_w

from tests.loopback import MODELS, Loopback, Raw, Say, pull, python
from tests.playing import by_the_table, cli_json

PORT = 18731  # a server's address is part of a study's id
URLS = {id_: f"http://127.0.0.1:{PORT}" + "/v1" * (id_ != "anthropic") for id_ in MODELS}
PLAYERS = {id_: {"provider": id_, "model": MODELS[id_], "base_url": URLS[id_]} for id_ in MODELS}
GREEDY = {"provider": "comparator", "model": "greedy"}
PRICED = {**PLAYERS["local"], "model": "priced", "effort": "high", "max_tokens": 99}
PRICED |= {"input_price": 1.5, "output_price": 6}

LOG = "story,click,delay\n" + "Rain,1,2\nRain,0,0\nRain,0,never\nSun,1,0\n" * 20
TALLY = '{"a":[[false,0,9],[true,2,3]],"b":[[false,1,6],[true,0,6]]}'
MACHINES = {"world": "restless", "task": "custom", "horizon": 20, "context_tokens": 1000}
WORLDS = {
    "pareto": {"horizon": 10},
    "instant": {"horizon": 10, "delay": "instant", "rates": "0.2,0.7,0.4"},
    "loss": {"horizon": 10, "delay": "loss", "slow_arms": "random"},
    "swap": {"world": "drift", "horizon": 12},
    "smooth": {"world": "drift", "drift": "smooth", "delay": "loss", "horizon": 12},
    "log": {"log": "log.csv", "horizon": 10, "slow_arms": "random", "with_replacement": True},
    "own delays": {"log": "log.csv", "horizon": 10, "delay_column": "delay"},
    "custom": {**MACHINES, "machines": 4},
    "one pull": {**MACHINES, "horizon": 10, "sandbox": "none", "one_pull_a_turn": True},
    "train": {"world": "restless", "task": "train", "sandbox": "none"},
    "published-train": {"world": "restless", "task": "published-train"},
}
LONG_WORLDS = {
    task: {"world": "restless", "task": task}
    for task in ("test", "published-test", "published-smoke")
}
VARIANTS = [
    {},
    {"reason_first": True},
    {"hide_pending": True},
    {"told_of_change": True},
    {"system_prompt": "Play well, Zoë."},
]
PLANS = {
    "variants": {
        "players": list(PLAYERS.values()),
        "setups": [WORLDS["swap"], {**MACHINES, "horizon": 10}],
        "prompts": VARIANTS,
    },
    "verdicts": {
        "description": "Two players, <five> seeds.",
        "seeds": 5,
        "first_seed": 3,
        "budget_usd": 5.0,
        "shuffle_labels": False,
        "players": [PRICED, GREEDY],
        "setups": [WORLDS["pareto"], {"world": "log", "horizon": 10, "tally": TALLY}],
    },
    "sandboxes": {
        "players": [PLAYERS["local"]],
        "setups": [
            {**MACHINES, "horizon": 10, "sandbox": sandbox} for sandbox in ("monty", "none")
        ],
    },
    "half": {"seeds": 3, "max_calls": 14, "players": [PRICED], "setups": [WORLDS["loss"]]},
}


def script(seen):
    """Depends on the request alone."""
    if "tools" not in seen.body:
        return by_the_table(seen)
    left = seen.pulls_left
    if seen.wants_notes:
        return Say(f"Notes at {left}.")
    if len(seen.messages) <= 2 and left % 20 == 0:
        return Say("Let me think.")
    code = python("open('notes.txt', 'w').write('Zoë')\nprint(6 * 7)").uses
    return Say("Pulling.", uses=pull(left % 3, 9, 1, 2, 0).uses + code * (left % 3 == 1))


@contextmanager
def pinned_server():
    """A server on a free port, which gets what this process sends to the released address."""
    connect = socket.socket.connect

    def redirected(own, address):
        return connect(own, server.server_address if address == ("127.0.0.1", PORT) else address)

    with closing(Loopback()) as server, patch.object(socket.socket, "connect", redirected):
        server.script = script
        yield server


def flags(fields):
    return [
        f"--{name.replace('_', '-')}" + ("" if value is True else f"={value}")
        for name, value in fields.items()
    ]


def write_plan(name, **changes):
    usual = {"name": name, "seeds": 1, "primary": "ucb1"}
    (file := Path(f"{name}.toml")).write_text(
        tomli_w.dumps(usual | PLANS.get(name, {}) | changes), encoding="utf-8"
    )
    return file


def upgraded(words):
    """A command from before the defaults changed, after the steps in CHANGELOG.md."""
    command, text = words[0], " ".join(map(str, words))
    if command in ("play", "compare", "baselines") and not re.search(
        "restless|--slow-arms|--delay-column", text
    ):
        words = [*words, "--slow-arms=best"]
    if command == "play" and not re.search("comparator|--shuffle-labels", text):
        words = [*words, "--no-shuffle-labels"]
    return words


def with_its_split(words):
    """The step in CHANGELOG.md for the task train."""
    return [*words, "--split=test"] if "--task=train" in words else words


def digest(body):
    text = re.sub(r"use_[0-9a-f]{32}", "use", json.dumps(body, sort_keys=True))
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def steps(server, **plan):
    """Each step's name, command and exit code. Files are written to the current folder."""
    Path("log.csv").write_text(LOG)
    for name, world in WORLDS.items():
        for provider, player in {**PLAYERS, "comparator": GREEDY}.items():
            if provider in ("local", "comparator") or name in ("pareto", "custom"):
                yield f"{name}, {provider}", ["play", *flags(world | player), "--seed=2"], 0
    for name, world in LONG_WORLDS.items():
        yield f"{name}, comparator", ["play", *flags(world | GREEDY)], 0
    told = {"told_of_change": True, "shuffle_labels": True}
    yield "told and shuffled", ["play", *flags(WORLDS["smooth"] | PRICED | told)], 0
    for name, player in (("local", PLAYERS["local"]), ("comparator", GREEDY)):
        yield f"probes, {name}", ["probe", *flags(player), "--pairs=1", "--seed=4"], 0
    for name in PLANS:
        yield f"plan {name}", ["study", write_plan(name, **plan), "--dry-run"], 0
        yield (
            f"study {name}",
            ["study", write_plan(name, **plan), "--workers=1"],
            int(name == "half"),
        )
    yield "a raised cap", ["study", write_plan("half", max_calls=15, **plan), "--workers=1"], 1
    for name in ("pareto", "custom"):
        server.script = lambda seen: Raw(401) if len(server.seen) == 4 else script(seen)
        yield f"stopped, {name}", ["play", *flags(WORLDS[name] | PRICED), "--budget-usd=1"], 1
    server.script = script


def play(server, **plan):
    """What each step printed and sent, less what depends on the clock. `plan` adds to each plan."""
    pins = {}
    for name, words, exit_code in steps(server, **plan):
        server.seen.clear()
        words = with_its_split(words)
        printed = cli_json(*words, exit_code=exit_code)
        printed.pop("seconds", None)
        if "comparisons" in printed:  # two servers' runs start in either order
            runs = ({**run, "run": None} for run in printed["runs"])
            printed["runs"] = sorted(runs, key=_place)
        pins[name] = {"printed": printed, "sent": sent_to(server)}
    return pins


def sent_to(server):
    return sorted(digest(seen.body) for seen in server.seen)


def _place(run):
    names = ("provider", "model", "seed", "reason_first", "hide_pending", "told_of_change")
    setup = run["setup"]
    return repr([*map(run.get, names), run["system_prompt"], setup["world"], setup.get("sandbox")])
