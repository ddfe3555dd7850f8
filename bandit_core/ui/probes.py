"""Probes on the page: starting a battery, and reading it."""

import altair as alt
import pandas as pd
import streamlit as st

from bandit_core.analysis.effects import (
    REFERENCES,
    Effect,
    conclusion,
    effect_rows,
    expected_effects,
)
from bandit_core.analysis.looks import COLOURS, PLAYER
from bandit_core.models.prompts import table
from bandit_core.policies.chances import KNOWN
from bandit_core.runner.diagnose import probe_effects, questions_of
from bandit_core.runner.estimate import estimate
from bandit_core.runner.play import create_run
from bandit_core.runner.replay import look_back
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.charts import Chart, show, zero_line
from bandit_core.ui.controls import start_once
from bandit_core.ui.player_form import pick_player
from bandit_core.ui.rounds import show_answer
from bandit_core.ui.text import grid, notice
from bandit_core.ui.widgets import kept
from bandit_core.worlds import make_setup
from bandit_core.worlds.probes import DEFAULT_PAIRS, PROBES


def start_form(store: Store) -> None:
    player_side, battery_side = st.columns(2, gap="medium")
    with battery_side, st.container(horizontal=True):
        pairs = st.number_input(
            "Pairs for each probe", value=DEFAULT_PAIRS, step=10, **kept("pairs")
        )
        seed = st.number_input("Seed", value=0, **kept("probe seed"))
        cap = st.number_input("Cap ($)", value=None, placeholder="None", **kept("probe cap"))
    setup = make_setup({"world": "probes", "pairs": pairs})
    with player_side:
        player, key = pick_player(store, setup, planning=True)
    with battery_side:
        if player.is_model:
            notice(estimate(player, setup).text, title=f"Estimated cost at {player.endpoint}")
        start = st.button("Start the probes", type="primary")
        start_once(store, start, lambda: create_run(store, setup, player, seed, key, cap), key)


def effects_chart(found: dict[str, Effect], references: dict[str, dict[str, float]]) -> Chart:
    names = ["This player", *(KNOWN[id_].name for id_ in references)]
    rows = [
        {"probe": id_, "who": names[0], "effect": effect.effect, **vars(effect.interval)}
        for id_, effect in found.items()
    ]
    rows += [
        {"probe": probe, "who": KNOWN[id_].name, "effect": effect}
        for id_, by_probe in references.items()
        for probe, effect in by_probe.items()
    ]
    colours = [PLAYER, *(COLOURS.get(name, "#A678D6") for name in names[1:])]
    shapes = ["diamond", "square", "circle", "triangle-up"]
    title = "Effect on the chance of a choice"
    base = alt.Chart().encode(
        alt.Y("probe:N", sort=list(PROBES), title=None, scale=alt.Scale(paddingInner=0.35)),
        alt.YOffset("who:N", sort=names),
        alt.Color("who:N", scale=alt.Scale(domain=names, range=colours), title=None),
    )
    return alt.layer(
        zero_line(),
        base.mark_rule(strokeWidth=4).encode(alt.X("low:Q", title=title), alt.X2("high:Q")),
        base.mark_point(filled=True, size=130, opacity=1).encode(
            alt.X("effect:Q", title=title, scale=alt.Scale(domain=[-1, 1])),
            alt.Shape("who:N", scale=alt.Scale(domain=names, range=shapes), title=None),
            tooltip=[
                alt.Tooltip("who:N"),
                alt.Tooltip("probe:N"),
                alt.Tooltip("effect:Q", format="+.2f"),
            ],
        ),
        data=pd.DataFrame(rows),
        height=340,
    )


@st.cache_data(
    show_spinner="The reference players are answering", hash_funcs={Run: lambda it: it.fingerprint}
)
def _references(run: Run) -> dict[str, dict[str, float]]:
    return {id_: expected_effects(id_, questions_of(run)) for id_ in REFERENCES}


def show_result(store: Store, run: Run) -> None:
    found = probe_effects(store, run)
    notice(conclusion(found), title="Conclusion" + ("" if run.status == "complete" else " so far"))
    show(effects_chart(found, _references(run)))
    grid(effect_rows(found))
    st.caption(
        "Each interval is 95%, with no correction for there being five. No evidence is not proof "
        f"of no effect. Invalid answers: {run.invalid}; their pairs are left out. Delay-aware is "
        "the Gittins index, counting pending pulls as answers to come."
    )
    st.subheader("An example pair")
    id_ = st.segmented_control("Probe", list(PROBES), default=next(iter(PROBES)), required=True)
    first = 2 * list(PROBES).index(id_)
    sides = zip(st.columns(2, gap="medium"), (PROBES[id_].first, PROBES[id_].second), strict=True)
    for number, (side, about) in enumerate(sides, start=first + 1):
        seen = questions_of(run)[number - 1].seen
        shown = look_back(store, run, number) if number <= run.rounds else None
        with side, st.container(gap="xsmall"):
            st.caption(f"{about}. Round {seen.round} of {seen.horizon}.")
            grid(table(seen), numbers=True, marked=shown.move.arm if shown and shown.move else None)
            if shown:
                show_answer(run, shown)
