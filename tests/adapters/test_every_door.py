"""What holds for all five doors."""

import pytest

from bandit_core.bundle.verify import verify
from bandit_core.worlds.catalogue import make_setup
from tests.adapters.doors import DOORS
from tests.bundles import exported
from tests.playing import cli_json, comparator, played

SMOKE = {"world": "restless", "task": "published-smoke"}

pytestmark = pytest.mark.parametrize("door", DOORS, ids=lambda door: door.__name__)


@pytest.mark.full_size
def test_it_gets_the_same_moves_and_regret_as_the_built_in_path(door, store, tmp_path):
    door(SMOKE | {"shuffle_labels": False}, 0, [t % 5 for t in range(200)], tmp_path)
    [run] = store.runs()
    built_in = played(store, comparator("round-robin"), make_setup(SMOKE))
    assert (run.status, run.player.provider, run.player.model) == ("complete", "outside", "agent")
    assert (store.moves(run.id), run.regret) == (store.moves(built_in.id), built_in.regret)
    assert run.reward == pytest.approx(161.9478, abs=5e-5)


@pytest.mark.full_size
def test_its_view_is_the_same_until_the_feedback_differs(door, store, tmp_path):
    """Arm 0 clicks in one episode and not in the other, and that shows three rounds later."""
    late, arms = {"horizon": 12, "delay": "fixed", "mean_delay": 3}, [1, 7, 0, 1, 2, 1, 1]
    late["shuffle_labels"] = False
    one = door(late | {"rates": "1,0,0"}, 4, arms, tmp_path)
    other = door(late | {"rates": "0,0,0.9"}, 5, arms, tmp_path)
    first_to_differ = [a == b for a, b in zip(one, other, strict=True)].index(False)
    nudges = 4 * (door.__name__ == "by_inspect")  # which follow the last pull there
    assert len(one) - nudges - first_to_differ == 2
    assert sum("whole number from 0 to 2" in str(view) for view in one) == 1
    for run in cli_json("runs"):
        assert (run["status"], run["rounds"], run["bad_arms"]) == ("stopped", 6, 1)
    assert verify(exported(store)).runs == 2


def test_by_default_labels_are_shuffled_and_slow_arms_are_random(door, store, tmp_path):
    door({"horizon": 10}, 3, range(10), tmp_path)
    [run] = store.runs()
    assert (run.player.shuffled, run.setup.record()["slow_arms"]) == (True, "random")
    means = run.setup.episode([3]).means[0, 0]
    in_order = list(means.max() - means)
    regrets = [move.regret for move in store.moves(run.id)]
    assert regrets == pytest.approx([in_order[arm] for arm in run.arms_by_label])
    assert regrets != pytest.approx(in_order)
