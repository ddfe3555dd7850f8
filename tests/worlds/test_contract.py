"""What every world promises, and every combination of the click world's parts."""

import json
import random

import numpy as np
import pytest

from bandit_core.cli.shared.options import SETUP
from bandit_core.policies.comparators import comparators_for, playable
from bandit_core.policies.simulate import simulate
from bandit_core.prompts.versions import standard_prompt
from bandit_core.worlds.catalogue import WORLDS, make_setup
from tests.archives import archive_of, made_up_tests
from tests.pages import button, open_app
from tests.playing import plan_for
from tests.released.scenario import TALLY


def small(name):
    if name == "archive":
        return archive_of(made_up_tests(10, arms=(3, 3)), horizon=10)
    fields = {"world": name, "horizon": 10, "tally": TALLY, "task": "custom"}
    return WORLDS[name].make(
        {key: value for key, value in fields.items() if key in WORLDS[name].fields}
    )


@pytest.fixture(params=WORLDS)
def setup(request):
    return small(request.param)


def test_an_episode_depends_on_its_seed_alone(setup):
    together, alone = setup.episode([7, 3, 5]), setup.episode([3])
    for name, array in vars(alone).items():
        assert array.shape == (1, setup.horizon, setup.arms)
        assert np.array_equal(array[0], vars(together)[name][1])
    assert len({setup.fingerprint(seed) for seed in range(5)}) == 5


def test_what_a_player_sees_adds_up_and_regret_is_the_gap_in_true_means(setup):
    game, chance, means = setup.start(3), random.Random(0), setup.episode([3]).means[0]
    prompt, arrived = standard_prompt(setup), 0
    for t in range(setup.horizon):
        arm = chance.randrange(setup.arms)
        assert game.move(arm).regret == pytest.approx(max(means[t]) - means[t, arm])
        seen, arrived = game.observe(), arrived + game.last_feedback()
        assert (seen.pulls.sum(), seen.reward.sum()) == (t + 1, pytest.approx(arrived))
        assert (seen.pending >= 0).all()
        assert (seen.recent is not None) == setup.changes
        assert len(prompt.table(seen)) == setup.arms
    assert setup.changes == bool(np.ptp(means, axis=0).any())


def test_its_comparators_play_it_and_its_headline_is_among_them(setup):
    assert set(setup.headline) <= set(playable(setup))
    for id_ in comparators_for(setup):
        assert (np.diff(simulate(id_, setup, [0, 1]).regret) >= 0).all()


@pytest.mark.parametrize("name", WORLDS)
def test_it_is_read_back_as_it_was_written_in_a_store_and_in_a_plan(name, server):
    setup = small(name)
    assert make_setup(json.loads(json.dumps(setup.record()))) == setup
    assert plan_for(server, setups=[setup.record()]).groups[0][1] == setup
    assert setup.changed(horizon=11) != setup


@pytest.mark.parametrize("name", [id_ for id_ in WORLDS if id_ != "archive"])  # it is under "log"
@pytest.mark.full_size
def test_each_setting_has_a_flag_and_a_field_with_its_label_and_help(name):
    world = WORLDS[name]
    app, fields = open_app(world=world.title, task="custom"), {}
    if world.reads_log:
        button(app, "Use the synthetic sample").click().run()
        own_delays = next(box for box in app.selectbox if box.key.startswith("delay column"))
        own_delays.select_index(0)  # or they would take the place of a profile
    for delay in ("pareto", "loss", "fixed") if "delay" in world.settings else [None]:
        if delay:
            app.run().segmented_control(key="log_delay" if world.reads_log else "delay").set_value(
                delay
            ).run()
        kinds = (
            app.segmented_control,
            app.selectbox,
            app.number_input,
            app.text_input,
            app.checkbox,
        )
        fields |= {field.label: field.help for kind in kinds for field in kind}
    for setting in world.settings.values():
        assert fields[setting.label] == setting.help
        assert setting.name == "horizon" or setting.help in SETUP[setting.name]["help"]


def test_a_log_that_drifts_clicks_at_its_moving_rates():
    episode = small("drifting-log").episode(range(3000))
    clicks = (episode.luck < episode.means).mean(axis=0)
    assert clicks[0] == pytest.approx([0.25, 0.5], abs=0.03)
    assert clicks[-1] == pytest.approx([0.5, 0.25], abs=0.03)
