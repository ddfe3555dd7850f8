"""A study's time against calls x latency / workers."""

from bandit_core.store import Store
from bandit_core.studies.plan import make_plan
from tests.benchmarks.line import at_most, timed
from tests.benchmarks.server import answering_after
from tests.playing import run_plan

WORKERS, LATENCY_S, SEEDS, HORIZON = 8, 0.2, 8, 200
MODELS = ("claude-haiku-4-5", "claude-haiku-5-5")


def lines(folder):
    store, calls = Store(folder / "study"), len(MODELS) * SEEDS * HORIZON
    fields = {"name": "speed", "seeds": SEEDS, "primary": "thompson", "budget_usd": 50}
    with answering_after(LATENCY_S) as url:
        players = [{"provider": "anthropic", "model": model, "base_url": url} for model in MODELS]
        plan = make_plan({**fields, "players": players, "setups": [{"horizon": HORIZON}]})
        seconds = timed(lambda: run_plan(store, plan, WORKERS))
    assert sum(run.rounds for run in store.runs()) == calls
    work = f"A study of {calls:,} calls on {WORKERS} workers, beside calls x latency / workers"
    yield at_most(work, seconds, calls * LATENCY_S / WORKERS, 1.15, "s", ".1f")
