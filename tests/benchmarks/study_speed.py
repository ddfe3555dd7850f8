"""A study's time against calls x latency / workers. Run it with `make benchmark`."""

import multiprocessing
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from bandit_core.runner.study.plan import make_plan
from bandit_core.runner.study.progress import progress_of
from bandit_core.runner.study.schedule import start_study
from bandit_core.store import Store
from tests.loopback import Loopback, round_robin

WORKERS, LATENCY_S, SEEDS, HORIZON, TARGET = 8, 0.2, 8, 200, 1.15


def serve(pipe):
    server = Loopback()
    server.script = lambda seen: time.sleep(LATENCY_S) or round_robin(seen)
    pipe.send(server.url("anthropic"))
    pipe.recv()


def main():
    ours, theirs = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=[theirs], daemon=True).start()
    url, models = ours.recv(), ("claude-haiku-4-5", "claude-haiku-5-5")
    players = [{"provider": "anthropic", "model": model, "base_url": url} for model in models]
    fields = {"name": "speed", "seeds": SEEDS, "primary": "thompson", "budget_usd": 50}
    with TemporaryDirectory() as folder:
        started, store = time.perf_counter(), Store(Path(folder))
        plan = make_plan({**fields, "players": players, "setups": [{"horizon": HORIZON}]})
        scheduler = start_study(store, plan, {"anthropic": "not-a-key"}, WORKERS)
        scheduler.join()
        seconds = time.perf_counter() - started
        assert progress_of(store, scheduler.study).status == "complete"
        store.db.close()
    calls = len(models) * SEEDS * HORIZON
    ratio = seconds / (calls * LATENCY_S / WORKERS)
    print(
        f"{calls} calls, {WORKERS} workers: {seconds:.1f} s, {ratio:.3f}x ideal (target {TARGET}x)"
    )
    return ratio > TARGET


if __name__ == "__main__":
    sys.exit(main())
