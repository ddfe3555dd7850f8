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
drift_setups = st.builds(
    lambda setup, drift: make_setup({**setup.record(), "world": "drift", "drift": drift}),
    click_setups,
    st.sampled_from(["swap", "smooth"]),
)
restless_setups = st.fixed_dictionaries(
    {"horizon": st.integers(10, 40), "machines": st.integers(2, 6)}
).map(lambda size: make_setup({"world": "restless", "task": "custom", **size}))
delayed_setups = click_setups | drift_setups
setups = delayed_setups | restless_setups


def choices(setup):
    return st.lists(st.integers(0, setup.arms - 1), min_size=setup.horizon, max_size=setup.horizon)
