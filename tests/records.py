"""Runs made up without playing them."""

from bandit_core.players import make_player
from bandit_core.store.records import Run
from tests.playing import SHORT

PLAYER = make_player("local", "scripted", "http://127.0.0.1:1/v1")


def make_run(id_, seed, setup=SHORT, **changes):
    fields = {
        "uid": str(id_),
        "created_at": f"{id_:06}",
        "player": PLAYER,
        "fingerprint": setup.fingerprint(seed),
        "status": "complete",
        "command": "play",
        "rounds": setup.horizon,
        "answered_by": (),
        "decision": "accepted",
        **dict.fromkeys(["system_prompt", "message", "decision_reason"], ""),
        **dict.fromkeys(["reward", "regret", "invalid", "calls", "latency_s", "tokens"], 0),
        "cost_usd": 0,
        "budget": None,
        "study": None,
        "recording": False,
    }
    return Run(id=id_, seed=seed, setup=setup, **fields | changes)
