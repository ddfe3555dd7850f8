"""Solved positions, dressed as the tables of a five-armed game: version 2 of the probes."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from bandit_core.policies.engine import engine_scores
from bandit_core.prompts.probes import PROBES, Between, Probe, Question, pose_probe, ranged
from bandit_core.prompts.puzzles.solver import Position
from bandit_core.prompts.skill_probes.positions import Pair, solved_pairs
from bandit_core.worlds.observation import History, Observation
from bandit_core.worlds.parts.delays import Delay
from bandit_core.worlds.parts.drawn_rates import UNIFORM
from bandit_core.worlds.streams import Ints, Stream

ARMS = 5
# Before the labels are shuffled. The first poor arm takes up spare pulls, so that both positions
# of a pair are in the same round.
UNCERTAIN, KNOWN, POOR = 0, 1, (2, 3, 4)
LAST_FIVE = (*POOR, *POOR[:2])

SKILLS = {
    "horizon": Probe(
        "Twenty rounds or more are left",
        "The game is about to end",
        "explores only while enough rounds are left",
        "explores more when the game is about to end",
    ),
    "uncertainty": Probe(
        "An arm's rate rests on few reports",
        "The same rate rests on many",
        "explores an arm only while it is little known",
        "avoids what it knows little about",
    ),
    "delay": Probe(
        "A result shows at once",
        "It would come too late to use",
        "explores only if the result will come in time",
        "explores more when the result would come too late",
    ),
    "in-flight": Probe(
        "No results are on the way from the uncertain arm",
        "Many are",
        "waits for results that are already on the way",
        "returns to an arm that already has results on the way",
    ),
    "silence": Probe(
        "An arm's silent pulls are recent",
        "They are old",
        "takes an old silence as a miss, and a recent one as no news",
        "minds a recent silence more than an old one",
    ),
}
CHECKS = {id_: PROBES[id_] for id_ in ("pending-as-miss", "position")}  # with no right answer
CHECKS_DELAY = Delay(delay="geometric", mean_delay=20)

Pull = tuple[int, float]  # an arm and its reward, which is NaN while it is pending


@lru_cache(maxsize=64)
def puzzles(pairs: int, seed: int) -> tuple[Question, ...]:
    """Make a seed's puzzles, with `pairs` pairs for each skill.

    A pair's questions are neighbours, and the skills take turns.
    """
    stream = Stream("puzzles", [seed])
    asked = []
    for number in range(pairs):
        for skill in SKILLS:
            asked += _puzzle(skill, number, stream)
    return tuple(asked)


@lru_cache(maxsize=16)
def checks(pairs: int, seed: int) -> tuple[Question, ...]:
    """Make a seed's questions for the two probes that have no right answer, `pairs` pairs each."""
    stream = Stream("checks", [seed])
    posed = (
        question
        for n in range(pairs)
        for id_ in CHECKS
        for question in pose_probe(id_, n, ARMS, stream)
    )
    return tuple(
        replace(question, seen=replace(question.seen, delay=CHECKS_DELAY, prior=UNIFORM))
        for question in posed
    )


def held_apart(questions: Sequence[Question], seed: int) -> tuple[Question, ...]:
    """Shuffle the questions, keeping each pair's two about a quarter of the list apart, or more."""
    stream = Stream("puzzle order", [seed])
    pairs = len(questions) // 2
    leading = 2 * stream.permutation(pairs)[0] + stream.integers(2, pairs)[0]
    halves = np.array_split(leading ^ 1, 2)  # each one's neighbour
    trailing = [half[stream.permutation(len(half))[0]] for half in halves]
    asked = [questions[at] for at in np.concatenate([leading, *trailing])]
    # An agent names a question by its round, so the one after it must be in another.
    for at in range(1, len(asked) - 1):
        if asked[at].seen.round == asked[at - 1].seen.round:
            asked[at], asked[at + 1] = asked[at + 1], asked[at]
    return tuple(asked)


def _puzzle(skill: str, number: int, stream: Stream) -> list[Question]:
    """Draw a pair of questions for a skill, until the engine gets both right.

    The engine is no exact solver, so it may take several draws.
    """
    solved = solved_pairs(skill)
    between = ranged(stream)
    while True:
        pair = solved[between(0, len(solved) - 1)]
        labels = stream.permutation(ARMS)[0]
        uncertain, known = int(labels[UNCERTAIN]), int(labels[KNOWN])
        explore, keep = _positions(pair, labels, between)
        if [engine_scores(seen).argmax() for seen in (explore, keep)] == [uncertain, known]:
            return [
                Question(skill, explore, (uncertain,), number, first=True, best=uncertain),
                Question(skill, keep, (uncertain,), number, first=False, best=known),
            ]


def _positions(pair: Pair, labels: Ints, between: Between) -> Iterator[Observation]:
    """Build the five-armed observation for each of a solved pair's two positions."""
    reports = between(500, 600)
    clicks = between(int(np.ceil(pair.lowest * reports)), int(pair.highest * reports))
    settled = _reported(KNOWN, clicks, reports - clicks)
    for arm in POOR:  # enough that the known arm's last pull is long past
        settled += _reported(arm, between(1, 5), between(70, 90))
    most = np.max([pair.explore[:3], pair.keep[:3]], axis=0)
    for position in (pair.explore, pair.keep):
        spare_clicks, spare_misses, spare_pending = most - position[:3]
        spare = _reported(POOR[0], 0, spare_clicks + spare_misses)
        pulls = _reported(UNCERTAIN, position.clicks, position.misses) + settled + spare
        own, others = [(UNCERTAIN, np.nan)] * position.pending, [(POOR[0], np.nan)]
        if position.silent_for:
            pulls = _with_silence(pulls, own, others * position.pending, position == pair.explore)
        else:
            pulls += own + others * spare_pending + [(arm, 0.0) for arm in LAST_FIVE]
        yield _observation(position, pulls, labels)


def _reported(arm: int, clicks: int, misses: int) -> list[Pull]:
    """List an arm's reported pulls: so many clicks, and then so many misses."""
    return [(arm, 1.0)] * clicks + [(arm, 0.0)] * misses


def _with_silence(pulls: list[Pull], own: list[Pull], spare: list[Pull], young: bool) -> list[Pull]:
    """Add the uncertain arm's silent pulls, late if `young` and otherwise first.

    A poor arm's `spare` pulls take the other end. Every miss becomes silent too.
    """
    oldest, newest = (spare, own) if young else (own, spare)
    pulls = oldest + pulls + newest + [(arm, 0.0) for arm in LAST_FIVE]
    return [(arm, reward or np.nan) for arm, reward in pulls]


def _observation(position: Position, pulls: list[Pull], labels: Ints) -> Observation:
    """Count a list of pulls into what a player would see after them."""
    arms, rewards = labels[[arm for arm, _ in pulls]], np.array([reward for _, reward in pulls])
    arrived = np.flatnonzero(~np.isnan(rewards))
    delay = Delay(delay="instant")
    if position.mean_delay:
        feedback = "clicks" if position.silent_for else "all"
        delay = Delay(delay="geometric", mean_delay=position.mean_delay, feedback=feedback)
    [shares] = delay.arrival_shares(len(arms)).values()
    weights = (np.ones(len(arms)), ~np.isnan(rewards), np.nan_to_num(rewards), shares[::-1])
    pulled, reported, clicks, ripe = np.array(
        [[np.bincount(arms, weight, ARMS)] for weight in weights], np.float64
    )
    return Observation(
        round=len(arms) + 1,
        horizon=len(arms) + position.rounds_left,
        pulls=pulled,
        reported=reported,
        reward=clicks,
        last_choices=arms[None, -5:],
        ripe=ripe if position.silent_for else None,
        history=History(arms, arrived, rewards[arrived], np.zeros_like(arrived)),
        delay=delay,
        prior=UNIFORM,
    )
