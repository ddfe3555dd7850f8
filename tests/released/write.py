"""Writes a store, its bundle and what the commands print of them, for later releases to open.

Run `python -m tests.released.write NAME` when a format changes. Never rewrite an existing folder.
"""

import json
import os
import shutil
import sys
from contextlib import chdir, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bandit_core import open_run
from bandit_core.errors import InputError
from bandit_core.play.person_turn import choose
from bandit_core.play.sent_requests import request_body
from bandit_core.play.start import create_run
from bandit_core.players import PERSON
from bandit_core.shipped import SAMPLE_HEADLINES
from bandit_core.store import Store
from bandit_core.worlds.catalogue import make_setup
from tests.archives import at_random, file_text, guesser, made_up_tests
from tests.habits import HARMLESS, with_habits
from tests.loopback import Say, round_robin
from tests.playing import KEY, cli_json
from tests.released import scenario
from tests.released.scenario import GREEDY, PLAYERS, WORLDS, digest, flags


def add_what_no_command_does(store):
    for name, rounds in (("pareto", 10), ("swap", 3), ("one pull", 10)):
        run_id = create_run(store, make_setup(WORLDS[name]), PERSON, 2)
        for number in range(1, rounds + 1):
            choose(store, run_id, number, number % 3)


def play_behind_habits(server):
    """So that the store has trials, a dialect, reasoning and a connection test."""
    with_habits(server, scenario.script, HARMLESS["no schema"], HARMLESS["think tags"])
    player = flags(WORLDS["pareto"] | PLAYERS["local"] | {"model": "with habits"})
    cli_json("play", *player)
    cli_json("check", *player)


def play_the_later_kinds(store, server):
    """An outside agent, a distribution, names with segments, a sweep and a name of the user's."""
    with open_run("an agent", 2, horizon=10) as run:
        with suppress(InputError):
            run.pull(99)
        while not run.over:
            run.pull(run.seen.round % 3, "In turn.")
    store.nicknames.give(store.run(run.id).player, "Zoë's agent")
    server.script = lambda seen: Say('{"probabilities": [1, 2, 1], "reason": "Even."}')
    cli_json("play", *flags(WORLDS["instant"] | PLAYERS["local"] | {"answer": "distribution"}))
    server.script = round_robin
    named = {"log": SAMPLE_HEADLINES, "segment_column": "segment", "readers_per_pull": 500}
    cli_json("play", *flags(named | PLAYERS["local"] | {"horizon": 10, "names": "shuffled"}))
    swept = {"horizon": 10, "rates_from": "beta:1,8", "arms": 3, "feedback": "clicks"}
    swept |= {"delay": "geometric", "sweep": {"mean_delay": [1, 4]}}
    cli_json("study", scenario.write_plan("sweep", seeds=5, players=[GREEDY], setups=[swept]))


def grow_a_study():
    """Adopted runs, looks, the graded analysis and a comparator of the user's own."""
    Path("mine.py").write_text("def pending(seen, draws):\n    return seen.mean + seen.pending\n")
    drawn = [{"horizon": 10, "rates_from": "beta:1,1", "arms": 3}]
    plan = {"players": [GREEDY], "setups": drawn, "analysis": "graded"}
    cli_json("study", scenario.write_plan("grown", seeds=2, **plan))
    file = scenario.write_plan("grown", seeds=6, looks=[5, 6], **plan)
    cli_json("study", file, "--comparator=mine:pending")


def ask_once(server):
    Path("tests.csv").write_text(file_text(rows := made_up_tests(6)))
    server.script = guesser(rows, at_random)
    players, setups = (
        [PLAYERS["local"] | {"answer": "prior"}],
        [{"log": "tests.csv", "horizon": 10}],
    )
    cli_json("study", scenario.write_plan("taste", seeds=5, players=players, setups=setups))


def take_the_standard_test():
    cli_json("score", *flags(GREEDY), "--seeds=1")


def review(runs):
    for run in runs:
        if run["status"] == "complete" and run["regret"] is not None:
            cli_json("review", run["run"], "accept")
            if run["run"] % 7 == 0:
                cli_json("review", run["run"], "reject", "--reason", "Zoë's <second> thought")


def readings(runs):
    """Commands that only read, by name."""
    yield from ((name, [name]) for name in ("runs", "audit", "leaderboard"))
    for name, world in WORLDS.items():
        yield f"compare {name}", ["compare", *flags(world)]
        yield f"baselines {name}", ["baselines", *flags(world), "--seeds=2"]
    yield from ((f"diagnose {run}", ["diagnose", run]) for run in (3, 10, 19))
    yield "grade", ["grade", 3]
    batteries = (run["run"] for run in runs if run["regret"] is None)
    yield from ((f"resume {run}", ["resume", run]) for run in batteries)


def sent_by_call():
    """A digest of each call's request, as `audit --sent` prints it."""
    store = Store()
    runs = {run.id: run for run in store.all_runs()}
    return [
        digest(request_body(store, runs[call["run"]], call["number"]))
        for call in cli_json("audit")
        if call["provider"] != "outside"  # which is sent no request
    ]


def write(folder):
    def save(name, value):
        (folder / name).write_text(json.dumps(value) + "\n")

    store = Store()
    with scenario.pinned_server() as server:
        save("played.json", scenario.play(server, reuse=True))
        play_the_later_kinds(store, server)
        ask_once(server)
        play_behind_habits(server)
    add_what_no_command_does(store)
    take_the_standard_test()
    grow_a_study()
    review(runs := cli_json("runs"))
    cli_json("export", "--out", folder / "bundle.zip", "--include-private")
    cli_json("export", "--out", folder / "shared.zip", "--include-logs")
    save("commands.json", commands := dict(readings(runs)))
    save("readings.json", {name: cli_json(*words) for name, words in commands.items()})
    save("sent.json", sent_by_call())
    store.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    shutil.copy(store.db.path, folder)


if __name__ == "__main__":
    (release := Path(__file__).with_name(sys.argv[1]).resolve()).mkdir()
    with TemporaryDirectory() as home, chdir(home):
        os.environ.update(LLM_BANDIT_HOME=home, ANTHROPIC_API_KEY=KEY, OPENAI_API_KEY=KEY)
        os.environ["PYTHON_KEYRING_BACKEND"] = "keyring.backends.fail.Keyring"
        write(release)
