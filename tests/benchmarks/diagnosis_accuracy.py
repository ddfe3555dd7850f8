"""The figures in docs/evidence.md: the tests' own checks, on more seeds of the default set-up."""

import numpy as np

from bandit_core.analysis.behaviour.candidates import candidates
from bandit_core.worlds.catalogue import make_setup
from tests import players
from tests.analysis.test_delay_claims import FIXED, claims, named
from tests.analysis.test_diagnosis import BUILT, NEAR_UNIFORM, diagnosed, rate, signs
from tests.benchmarks.line import Line

LAPSES = (0, 0.1, 0.3)
USUAL = make_setup({})
BOTH = (USUAL, FIXED)


def _share(work, found, least=0.0, most=1.0):
    share, target = np.mean(found), f"≥ {least:.0%}" if least else f"≤ {most:.0%}"
    return Line(work, f"{share:.1%} of {np.size(found):,}", "", "", target, least <= share <= most)


def from_runs(folder):
    ignoring = [(player, lapse) for player in players.IGNORE_PENDING for lapse in LAPSES]
    for work, seeds, together in (("one run", 12, 1), ("five seeds", 15, 5)):
        found = [claims(*case, range(seeds), together, USUAL) for case in ignoring]
        yield _share(f"A claim about delay from {work}, where there is none", found, most=0.05)
    found = [
        claims(policy, 0.1, range(20), 20, on) for policy in players.IGNORE_PENDING for on in BOTH
    ]
    yield _share("The same from 20 seeds, under Pareto and fixed delays", found, most=0.05)
    for player, name in (
        (players.try_once, "greedy"),
        (players.pending_as_miss, "pending-as-miss"),
    ):
        found = np.equal([named(player, lapse, range(20), 1, USUAL) for lapse in LAPSES], name)
        yield _share(f"`{player.__name__}` is called `{name}`", found, least=0.9)
    found = [claims(players.wary_of_silence, lapse, range(20), 1, USUAL) for lapse in LAPSES]
    yield _share("`wary_of_silence`, which is no candidate, gets a claim", found, least=0.9)
    for player in (players.pending_as_miss, players.wary_of_silence):
        found = [claims(player, lapse, range(30), 3, USUAL) for lapse in LAPSES]
        yield _share(f"`{player.__name__}` gets a claim from three seeds", found, least=0.9)
    listed = [id_ for id_ in candidates(USUAL) if id_ not in NEAR_UNIFORM]
    found = [
        diagnosed(id_, seed, 0.1, USUAL).behaves_like == id_ for id_ in listed for seed in range(12)
    ]
    yield _share("A listed candidate, with 10% lapses, is called by its name", found, least=0.9)


def from_probes(folder):
    found = [np.equal(signs(score, 0.2, 200)[id_], 1) for id_, score in BUILT.items()]
    yield _share("A probe detects a player built to have its behaviour", found, least=0.9)
    flagged = [signs(rate, lapse, 1_000) for lapse in (0, 0.2, 0.6)]
    each = [
        np.abs(found_signs[id_])
        for found_signs in flagged
        for id_ in ("pending-as-miss", "in-flight")
    ]
    yield _share(
        "A delay probe flags one that ignores pending pulls", max(each, key=sum), most=0.05
    )


def lines(folder):
    yield from from_runs(folder)
    yield from from_probes(folder)
