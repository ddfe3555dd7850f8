from hypothesis import strategies as st

from bandit_core.worlds.catalogue import make_setup

VARIANTS = [
    {},
    {"history": "raw"},
    {"show_ages": True},
    {"think_first": True},
    {"answer": "distribution"},
    {"round_template": "{round}/{horizon}, {rounds_left} left\n{table}\n{history}\n{ages}"},
]

seeds = st.integers(0, 999_999_999)


def part(**fields):
    return st.fixed_dictionaries(fields)


slow_arms = st.sampled_from(["best", "random"])
feedback = st.sampled_from(["all", "clicks"])
rates = part(rates=st.lists(st.floats(0, 1), min_size=2, max_size=6)) | part(
    rates_from=st.sampled_from(["beta:1,8", "uniform:0.25,0.75", "gap:0.2"]), arms=st.integers(2, 6)
)
delays = st.one_of(
    part(delay=st.just("pareto"), slow_arms=slow_arms, slow_shape=st.sampled_from([0.2, 0.05, 3])),
    part(delay=st.just("loss"), slow_arms=slow_arms, lost_share=st.sampled_from([0.9, 0, 1])),
    part(delay=st.just("instant"), feedback=feedback),
    part(
        delay=st.sampled_from(["fixed", "geometric"]),
        mean_delay=st.integers(0, 12),
        feedback=feedback,
    ),
)
click_setups = st.builds(
    lambda horizon, rates, delays: make_setup({"horizon": horizon} | rates | delays),
    st.integers(10, 40),
    rates,
    delays,
)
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
