"""The widgets that choose a set-up. A bookmark holds an option's label, so keep each as it is."""

from typing import Literal, get_args, get_origin

import streamlit as st
from pydantic.fields import FieldInfo

from bandit_core.agent.sandbox import why_unusable
from bandit_core.store import Store
from bandit_core.ui.logs import pick_log, pick_played_log
from bandit_core.ui.widgets import bookmarked, choice, kept
from bandit_core.worlds import WORLDS, make_setup
from bandit_core.worlds.clicks import DEFAULT_RATES
from bandit_core.worlds.episode import Setup
from bandit_core.worlds.log_file import log_setup
from bandit_core.worlds.restless import SIZES, SandboxKind, Task

DELAY_NAMES = {"pareto": "Late (pareto)", "instant": "Instant", "loss": "Lost (loss)"}
DELAY_HELP = (
    "Late: feedback takes a random number of rounds, far longer on the slow arms. Lost: 90% of the "
    "slow arm's never comes. Either way a pull is pending until it is reported."
)
SLOW_ARMS_HELP = (
    "Late feedback slows the best and third best arm, and lost feedback hits the best. Random "
    "draws as many by the seed, whatever their rates."
)
SLOW_ARM_NAMES = {"best": "The best", "random": "Random"}
OWN_NAMES = {"swap": "At once (swap)", "smooth": "Slowly (smooth)"}


def pick_setup(store: Store) -> Setup:
    world = choice("World", {id_: it.title for id_, it in WORLDS.items()}, **bookmarked("world"))
    if world == "log":
        return pick_played_log(store) or _log_setup()
    fields = _restless_fields() if WORLDS[world].kind == "restless" else _click_fields(world)
    return make_setup({"world": world, **fields})


def _own_setting(name: str, field: FieldInfo) -> str:
    about = str(field.description)
    if get_origin(field.annotation) is Literal:
        names = {it: OWN_NAMES.get(it, it.capitalize()) for it in get_args(field.annotation)}
        return choice(about, names, field.default, **bookmarked(name))
    return str(st.text_input(about, str(field.default), **bookmarked(name)))


# Number fields have no limits of their own: a refused value would leave the last one in force.
def _delay_fields(own_delays: bool = False) -> dict[str, object]:
    fields: dict[str, object] = {}
    with st.container(horizontal=True):
        if not own_delays:
            fields["delay"] = choice(
                "Delay profile", DELAY_NAMES, help=DELAY_HELP, **bookmarked("delay")
            )
        fields["horizon"] = st.number_input(
            "Horizon (rounds)", value=200, step=10, **bookmarked("horizon")
        )
    return fields


def _slow_arms() -> str:
    return choice("Slow arms", SLOW_ARM_NAMES, help=SLOW_ARMS_HELP, **bookmarked("slow_arms"))


def _click_fields(world: str) -> dict[str, object]:
    fields = _delay_fields()
    fields |= {name: _own_setting(name, it) for name, it in WORLDS[world].own_settings().items()}
    with st.expander("Click rates and slow arms"):
        usual = ", ".join(map(str, DEFAULT_RATES))
        fields["rates"] = st.text_input(
            "True click rates, one an arm", usual, **bookmarked("rates")
        )
        fields["slow_arms"] = _slow_arms()
    return fields


def _log_setup() -> Setup:
    counts, own_delays = pick_log()
    fields = _delay_fields(own_delays) | {"own_delays": own_delays}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if not own_delays:
            fields["slow_arms"] = _slow_arms()
        largest = st.number_input(
            "Keep the largest arms", value=None, step=1, placeholder="All", **kept("keep largest")
        )
        fields["with_replacement"] = st.checkbox("Sample with replacement", **kept("replace"))
    return log_setup(counts, fields, largest)


def _restless_fields() -> dict[str, object]:
    fields: dict[str, object] = {}
    sizes = {task: f"{task}: {size[0]} machines, {size[1]} pulls" for task, size in SIZES.items()}
    with st.spinner("Checking the sandboxes"):
        problems = {kind: why_unusable(kind) for kind in get_args(SandboxKind)}
    left, right = st.columns([3, 2])
    fields["task"] = left.selectbox(
        "Task", get_args(Task), format_func=lambda task: sizes.get(task, task), **bookmarked("task")
    )
    fields["sandbox"] = right.selectbox(
        "Sandbox",
        [kind for kind, problem in problems.items() if not problem],
        help="Where the model's code runs. `monty` is a subset of Python, `bubblewrap` adds numpy, "
        "scipy and pandas, and `none` plays without the tool.",
        **bookmarked("sandbox"),
    )
    if fields["task"] == "custom":
        fields["machines"] = left.number_input("Machines", value=5, **bookmarked("machines"))
        fields["horizon"] = right.number_input("Pulls", value=200, step=10, **bookmarked("pulls"))
    with st.expander("Memory and turns"):
        fields["context_tokens"] = st.number_input(
            "Context budget (tokens)",
            value=8_000,
            step=1_000,
            help="On reaching it, the model writes notes and goes on from them.",
            **bookmarked("context_tokens"),
        )
        fields["one_pull_a_turn"] = st.checkbox(
            "Only one pull a turn", **bookmarked("one_pull_a_turn")
        )
    for problem in filter(None, problems.values()):
        st.text(f"Not offered. {problem}")
    return fields
