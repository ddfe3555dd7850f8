"""Comparator rounds a second, against SMPyBandits and MABWiser, with no delay for anyone."""

import contextlib
import io
import warnings
from functools import partial

import numpy as np
import scipy.special
from mabwiser.mab import MAB, LearningPolicy

from bandit_core.policies.comparators import COMPARATORS
from bandit_core.policies.simulate import simulate
from bandit_core.worlds.catalogue import make_setup
from tests.benchmarks.line import Line, in_turn, timed

scipy.special.btdtri = scipy.special.betaincinv  # its name in the SciPy that SMPyBandits knew
with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
    from SMPyBandits.Policies import UCB, Thompson

SETUP = make_setup({"delay": "instant"})
SEEDS = 1_000
PEER_SEEDS = 100  # they play one at a time, so their pace does not depend on the number
PEERS = {
    "thompson": (Thompson, LearningPolicy.ThompsonSampling(), 5),
    "ucb1": (UCB, LearningPolicy.UCB1(alpha=1), 30),
}


def ours(id_):
    return simulate(id_, SETUP, range(SEEDS)).choices


def clicks_of(seed):
    return (np.random.default_rng(seed).random((SETUP.horizon, SETUP.arms)) < SETUP.rates).tolist()


def smpybandits(kind):
    np.random.seed(0)  # which its policies draw from
    for seed in range(PEER_SEEDS):
        policy, arms = kind(SETUP.arms), []
        policy.startGame()
        for clicks in clicks_of(seed):
            arms.append(arm := policy.choice())
            policy.getReward(arm, int(clicks[arm]))
        yield arms


def mabwiser(kind):
    for seed in range(PEER_SEEDS):
        policy, arms = MAB(list(range(SETUP.arms)), kind, seed=seed), []
        for t, clicks in enumerate(clicks_of(seed)):
            arms.append(arm := t if t < SETUP.arms else policy.predict())  # it needs data first
            policy.partial_fit([arm], [int(clicks[arm])])
        yield arms


def pace(play, regrets):
    choices = []
    seconds = timed(lambda: choices.extend(play()))
    regrets.append((max(SETUP.rates) - np.take(SETUP.rates, choices)).sum(axis=1).mean())
    return len(choices) * SETUP.horizon / seconds


def lines(folder):
    for id_, (smpy, mab, target) in PEERS.items():
        players, regrets = (
            (partial(ours, id_), partial(smpybandits, smpy), partial(mabwiser, mab)),
            [],
        )
        with np.errstate(all="ignore"):
            own, *peers = in_turn(5, *(partial(pace, play, regrets) for play in players))
        assert np.ptp(regrets) < 4, f"they do not play the same policy: {regrets}"
        ratio = own / max(peers)
        yield Line(
            f"{COMPARATORS[id_].name}, rounds a second",
            f"{own:,.0f}",
            f"SMPyBandits {peers[0]:,.0f}; MABWiser {peers[1]:,.0f}",
            f"{ratio:.3g}x",
            f"≥ {target}x",
            ratio >= target,
        )
