from hypothesis import strategies as st

from bandit_core.worlds import make_setup

seeds = st.integers(0, 999_999_999)
click_setups = st.fixed_dictionaries(
    {
        "horizon": st.integers(10, 40),
        "rates": st.lists(st.floats(0, 1), min_size=2, max_size=6),
        "delay": st.sampled_from(["pareto", "instant", "loss"]),
        "slow_arms": st.sampled_from(["best", "random"]),
    }
).map(make_setup)
setups = click_setups


def choices(setup):
    return st.lists(st.integers(0, setup.arms - 1), min_size=setup.horizon, max_size=setup.horizon)
