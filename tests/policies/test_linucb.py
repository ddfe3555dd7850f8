import numpy as np
import pytest
from mabwiser.mab import MAB, LearningPolicy

from bandit_core.policies.formulas import linucb
from bandit_core.worlds.catalogue import make_setup


def test_linucb_scores_and_chooses_as_mabwisers_does():
    setup = make_setup({"segments": 4, "overlap": 0.5, "delay": "instant", "horizon": 120})
    game, features = setup.start(1), np.hstack([np.ones((4, 1)), np.eye(4)])
    theirs = MAB(list(range(setup.arms)), LearningPolicy.LinUCB(alpha=1, l2_lambda=1))
    while not game.over:
        seen = game.observe()
        ours, context = linucb(seen, None)[0], features[seen.segment]
        if game.played:
            assert [*theirs.predict_expectations(context).values()] == pytest.approx(ours)
            assert ours[theirs.predict(context)] == pytest.approx(ours.max())
        move = game.move(int(ours.argmax()))
        theirs.partial_fit([move.arm], [move.reward], context)
