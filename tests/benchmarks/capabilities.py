"""How often scripted agents are named for the capability that was taken from them."""

import random

from bandit_core.analysis.capabilities.lacks import capabilities_of
from bandit_core.players import make_player
from bandit_core.store import Store
from bandit_core.worlds.catalogue import make_setup
from tests.agent.agents import ABLATIONS, record_run
from tests.benchmarks.line import Line

SEEDS, STUDIES = range(1_000, 1_040), 100  # the margins were chosen on seeds below 200
AGENTS = ("test", 10, 60), ("test", 20, 100), ("train", 3, 17)


def lines(folder):
    store, chance = Store(folder / "capabilities"), random.Random(0)
    for task, look_every, compact_every in AGENTS:
        setup = make_setup({"world": "restless", "task": task})
        player = make_player("outside", "scripted").on(setup)
        studies = [sorted(chance.sample(range(len(SEEDS)), 10)) for _ in range(STUDIES)]
        runs = {
            lacks: [
                record_run(store, setup, player, seed, lacks, look_every, compact_every)
                for seed in SEEDS
            ]
            for lacks in ("", *ABLATIONS)
        }
        named = {lacks: [] for lacks in runs}
        for seeds in studies:
            for lacks, own in runs.items():
                named[lacks].append(capabilities_of(store, [own[seed] for seed in seeds]).lacks[:1])
        where = f"`{task}`, looking every {look_every} pulls"
        wrong = sum(map(bool, named[""])) / STUDIES
        yield Line(f"{where}: the good agent", f"{wrong:.0%}", "", "", "≤ 5%", wrong <= 0.05)
        right = [named[ablation].count([ablation]) / STUDIES for ablation in ABLATIONS]
        target, met = ("≥ 90%", min(right) >= 0.9) if task == "test" else ("none", True)
        shown = " / ".join(f"{share:.0%}" for share in right)
        yield Line(f"{where}: without {' / '.join(ABLATIONS)}", shown, "", "", target, met)
    yield from never_looking(store, chance)


def never_looking(store, chance):
    """On studies of five seeds, which is the fewest that get a finding."""
    for fields in ({"task": "train"}, {"task": "custom", "horizon": 200}, {"task": "test"}):
        setup = make_setup({"world": "restless", **fields})
        player = make_player("outside", "five seeds").on(setup)
        named = []
        for lacks in ("investigation", ""):
            runs = [record_run(store, setup, player, seed, lacks) for seed in SEEDS]
            found = [capabilities_of(store, chance.sample(runs, 5)) for _ in range(STUDIES)]
            named.append(sum(study.stops_looking for study in found) / STUDIES)
        work = f"{setup.horizon} pulls, five seeds: named for never looking again / the good agent"
        is_met = named[0] >= 0.9 and named[1] <= 0.05
        yield Line(work, f"{named[0]:.0%} / {named[1]:.0%}", "", "", "≥ 90% / ≤ 5%", is_met)
