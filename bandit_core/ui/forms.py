"""The widgets that choose a set-up and a player."""

from typing import get_args

import streamlit as st

from bandit_core.agent.sandbox import why_unusable
from bandit_core.errors import BanditError
from bandit_core.models.client import list_models
from bandit_core.models.keys import VARIABLES
from bandit_core.models.player import (
    OFFERED,
    OFFICIAL_URLS,
    PERSON,
    PROVIDER_NAMES,
    Effort,
    Player,
    make_player,
)
from bandit_core.models.prices import has_price
from bandit_core.policies.comparators import COMPARATORS, playable
from bandit_core.store import Store
from bandit_core.ui.logs import pick_log, pick_played_log
from bandit_core.ui.sidebar import key_of, local_key, player_key
from bandit_core.ui.text import Unanswered, notice
from bandit_core.ui.widgets import bookmarked, choice, kept
from bandit_core.worlds import make_setup
from bandit_core.worlds.clicks import DEFAULT_RATES
from bandit_core.worlds.drift import DriftSetup
from bandit_core.worlds.episode import Setup
from bandit_core.worlds.log_file import log_setup
from bandit_core.worlds.restless import SIZES, SandboxKind, Task

DELAY_NAMES = {"pareto": "Late (pareto)", "instant": "Instant", "loss": "Lost (loss)"}
WORLD_NAMES = {
    "clicks": "Delayed clicks",
    "drift": "Drifting clicks",
    "restless": "Restless machines",
    "log": "My log",
}
DRIFT_NAMES = {"swap": "At once (swap)", "smooth": "Slowly (smooth)"}
DELAY_HELP = (
    "Late: feedback takes a random number of rounds, far longer on the slow arms. Lost: 90% of the "
    "slow arm's never comes. Either way a pull is pending until it is reported."
)
SLOW_ARMS_HELP = (
    "Late feedback slows the best and third best arm, and lost feedback hits the best. Random "
    "draws as many by the seed, whatever their rates."
)
SHUFFLE_HELP = "The luck stays the same, and a liking for one number averages out."
SLOW_ARM_NAMES = {"best": "The best", "random": "Random"}


def pick_setup(store: Store) -> Setup:
    world = choice("World", WORLD_NAMES, **bookmarked("world"))
    if world == "log":
        return pick_played_log(store) or _log_setup()
    fields = _restless_fields() if world == "restless" else _click_fields(world)
    return make_setup({"world": world, **fields})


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
    if world == "drift":
        about = "The best arm trades rates with one of the worst"
        fields["drift"] = choice(about, DRIFT_NAMES, **bookmarked("drift"))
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


def pick_player(store: Store, setup: Setup, planning: bool = False) -> tuple[Player, str]:
    """The player and its key. It opens on a model if there is a key, and a comparator if not."""
    default = next(filter(key_of, VARIABLES), "comparator")
    names = {
        id_: name for id_, name in PROVIDER_NAMES.items() if not (planning and id_ == "person")
    }
    provider = choice(
        "Player", names, default, **kept("planned provider" if planning else "provider")
    )
    if provider == "person":
        st.caption("You, or the room, choose each arm, and see only what the model would.")
        return PERSON, ""
    if provider == "comparator":
        comparator = st.selectbox(
            "Comparator",
            playable(setup),
            format_func=lambda id_: COMPARATORS[id_].name,
            **kept(f"comparator {setup.world}"),
        )
        st.caption(f"No AI: a classical policy plays, for free. {COMPARATORS[comparator].about}")
        return make_player(provider, comparator), ""
    if provider == "local":
        base_url, key, models = _local_server(store)
    else:
        base_url, models = "", [id_ for id_, it in OFFERED.items() if it.provider == provider]
    model = st.selectbox(
        "Model",
        models,
        accept_new_options=True,
        placeholder="Type a model id",
        help="Choose one, or type any other id.",
        **kept(f"model {provider} {base_url} {bool(models)}"),
    )
    if not model:
        raise Unanswered("Choose a model, or type its id.")
    player = _with_settings(setup, provider, model, base_url, planning)
    return player, key if provider == "local" else player_key(store, player)


def _local_server(store: Store) -> tuple[str, str, list[str]]:
    typed = st.text_input(
        "Server address",
        placeholder="http://127.0.0.1:11434/v1",
        help="Usually `http://127.0.0.1:PORT/v1`. The port is 11434 for Ollama, 1234 for "
        "LM Studio, 8080 for llama.cpp and 8000 for vLLM.",
        **kept("local url"),
    )
    if not typed.strip():
        raise Unanswered("Start Ollama, LM Studio, llama.cpp or vLLM, and type its address above.")
    base_url = make_player("local", "any", typed).base_url
    key = local_key(store, base_url)
    try:
        return base_url, key, list_models(base_url, key)
    except BanditError as error:
        notice(str(error), "warning", "The server's models could not be listed")
        return base_url, key, []


def _with_settings(
    setup: Setup, provider: str, model: str, base_url: str, planning: bool
) -> Player:
    usual = make_player(provider, model, base_url)
    more: dict[str, object] = {}
    with st.expander("Model settings"):
        if not planning:  # a plan has its own settings for the prompt
            more["shuffle_labels"] = st.checkbox(
                "Shuffle the arm labels by seed", help=SHUFFLE_HELP, **kept("shuffle")
            )
        if not planning and isinstance(setup, DriftSetup):
            more["told_of_change"] = st.checkbox(
                "Tell it that the rates may change", **kept("told")
            )
        left, right = st.columns(2)
        effort = left.selectbox(
            "Reasoning effort",
            get_args(Effort),
            index=None,
            placeholder=usual.effort or "The model's own",
            **kept(f"effort {model}"),
        )
        max_tokens = right.number_input(
            "Token cap, thinking included",
            value=None,
            step=1_000,
            placeholder=str(usual.max_tokens),
            **kept(f"cap {model}"),
        )
        if not has_price(usual):
            for side, kind in ((left, "input"), (right, "output")):
                more[f"{kind}_price"] = side.number_input(
                    f"{kind.capitalize()} price ($ a million tokens)",
                    value=None,
                    **kept(f"{kind} price {model}"),
                )
        if provider in OFFICIAL_URLS:
            base_url = st.text_input(
                "Base URL, for a proxy on this machine",
                placeholder=OFFICIAL_URLS[provider],
                **kept(f"url {provider}"),
            )
    return make_player(provider, model, base_url, effort=effort, max_tokens=max_tokens, **more)
