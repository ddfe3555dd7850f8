import pytest

import bandit_core
from bandit_core.analysis.verdicts.compare import compare
from bandit_core.bundle.verify import verify
from bandit_core.errors import InputError
from bandit_core.play.person_turn import choose
from bandit_core.play.start import create_run
from bandit_core.players import PERSON
from bandit_core.worlds.catalogue import make_setup
from tests.bundles import exported
from tests.playing import comparator, played, scripted

pytestmark = pytest.mark.usefixtures("undrawn_charts")


@pytest.mark.parametrize(
    "fields", [{}, {"world": "drift"}, {"world": "restless", "task": "custom"}], ids=str
)
@pytest.mark.full_size
def test_a_person_plays_any_world_in_a_group_of_their_own(store, fields):
    setup = make_setup({"horizon": 10, **fields})
    greedy, run_id = played(store, comparator("greedy"), setup), create_run(store, setup, PERSON, 0)
    for move in store.moves(greedy.id):
        for _ in range(2):  # a double click
            choose(store, run_id, move.round, move.arm)
    assert store.moves(run_id) == store.moves(greedy.id)
    store.review_all([greedy, store.run(run_id)], "accepted")
    assert [group.player.label for group in compare(store.runs())][1] == "A person (no AI)"
    verify(exported(store))


@pytest.mark.full_size
def test_a_notebook_policy_meets_the_comparators_on_the_same_seeds(store, server):
    found = bandit_core.evaluate(
        lambda seen, draws: seen.pulls * 0 + [0, 1], rates=[0.2, 0.7], shuffle_labels=False
    )
    assert (set(found["regret"]), found.loc["uniform", "verdict"]) == ({0}, "beats")
    assert found.loc["uniform", "difference"] == pytest.approx(-50, abs=3)
    with pytest.raises(InputError, match="never NaN"):
        bandit_core.evaluate(lambda seen, draws: seen.pulls * float("nan"))
    played(store, scripted(server))
    assert len(bandit_core.calls().merge(bandit_core.runs(), on="run")) == 10
