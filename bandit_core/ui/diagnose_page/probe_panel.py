"""Probes on the page: starting a battery, and reading it."""

from functools import lru_cache

import streamlit as st

from bandit_core.analysis.behaviour.candidates import REFERENCES, expected_effects
from bandit_core.analysis.scoring.standard import refuse_its_probes
from bandit_core.analysis.verdicts.probe_effects import probe_effects
from bandit_core.play.caps import read_cap
from bandit_core.play.start import create_run
from bandit_core.prompts.battery import Battery, make_battery
from bandit_core.report.charts.run_charts import effects_chart
from bandit_core.report.text.diagnosis_text import conclusion, effect_rows
from bandit_core.settings import settings_of
from bandit_core.store import Store
from bandit_core.store.records import BatteryRun
from bandit_core.ui.run_pages.controls import start_once
from bandit_core.ui.run_pages.round_panel import show_answer
from bandit_core.ui.setup_page.player_form import pick_cap, pick_player, show_estimate
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.fields import field
from bandit_core.ui.shared.plain_text import grid, lead
from bandit_core.ui.shared.widgets import kept


def start_form(store: Store) -> None:
    """Draw the form that starts a battery of probes on a player."""
    player_side, battery_side = st.columns(2, gap="medium")
    with battery_side, st.container(horizontal=True):
        pairs = field(settings_of(Battery)["pairs"], **kept("pairs"))
        seed = st.number_input("Seed", value=0, **kept("probe seed"))
        cap_place = st.container()
    refuse_its_probes(seed)
    battery = make_battery({"pairs": pairs})
    with player_side:
        player, key = pick_player(store, battery, planning=True)
    with cap_place:
        typed = pick_cap(store, player, battery, "probe cap")
    with battery_side:
        show_estimate(store, player, battery)
        cap = read_cap(typed)
        start = st.button("Start the probes", type="primary")
        start_once(store, start, lambda: create_run(store, battery, player, seed, key, cap), key)


@lru_cache(maxsize=16)
def _references(battery: Battery, seed: int) -> dict[str, dict[str, float]]:
    """The effect that each reference policy is expected to show on each probe."""
    return {id_: expected_effects(id_, battery.questions(seed)) for id_ in REFERENCES}


def show_result(store: Store, run: BatteryRun) -> None:
    """Draw a battery's conclusion, each probe's effect, and an example pair of questions."""
    battery = run.setup
    found = probe_effects(store, run)
    lead(f"Conclusion{'' if run.status == 'complete' else ' so far'}: {conclusion(battery, found)}")
    show(effects_chart(found, _references(battery, run.seed)))
    grid(effect_rows(battery, found))
    invalid = (
        "each counts as a random arm" if battery.counts_invalid else "their pairs are left out"
    )
    st.caption(
        "Each interval is 95%, with no correction for there being several. No evidence is not "
        f"proof of no effect. Invalid answers: {run.invalid}; {invalid}."
    )
    st.subheader("An example pair")
    probes = battery.probes
    asked = battery.questions(run.seed)
    id_ = st.segmented_control("Probe", list(probes), default=next(iter(probes)), required=True)
    pair = [at for at, question in enumerate(asked) if (question.probe, question.pair) == (id_, 0)]
    moves = store.moves(run.id)
    prompt = run.player.prompt(battery)
    for side, at in zip(st.columns(2, gap="medium"), pair, strict=True):
        question = asked[at]
        move = moves[at] if at < len(moves) else None
        seen = question.seen
        about = probes[id_].first if question.first else probes[id_].second
        right = "" if question.best is None else f" The right move is arm {question.best}."
        with side, st.container(gap="xsmall"):
            st.caption(f"{about}. Round {seen.round} of {seen.horizon}.{right}")
            grid(prompt.table(seen), numbers=True, marked=move.arm if move else None)
            show_answer(run, move, store.calls_for_round(run.id, at + 1))
