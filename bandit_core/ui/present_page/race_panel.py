"""A run played back round by round, alone or in a race with another of the same episode."""

from collections.abc import Sequence

import streamlit as st

from bandit_core.analysis.curves import run_curve
from bandit_core.analysis.player_names import ShortName, short_names
from bandit_core.play.replay import look_back
from bandit_core.report.charts.regret_charts import regret_curves
from bandit_core.report.text.race import race_result
from bandit_core.room.shown_position import KEY, is_short
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.ui.present_page import playback
from bandit_core.ui.run_pages.conversation import show_turns
from bandit_core.ui.run_pages.round_panel import show_answer, show_names, show_table
from bandit_core.ui.run_pages.run_panel import recording_notice, rivals_curves
from bandit_core.ui.shared.drawing import show
from bandit_core.ui.shared.plain_text import lead, notice, small
from bandit_core.ui.shared.shell import refresh_on_change

FONT, CHART_HEIGHT, LINE_HEIGHT = 16, 517, 24  # pixels, at 1280x720
FEW_ARMS = 6  # which leave room for a whole reason


def show_race(store: Store, racing: Sequence[Run], scale: float) -> None:
    """Draw the playback controls, each run's round, and their regret so far."""
    run = racing[0]
    is_a_race = len(racing) > 1
    head = playback.playhead(run, last=min(entrant.rounds for entrant in racing))
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        number = playback.steer(store, run, head) if run.active else playback.scrub(run, head)
    names = [short_names(store)[entrant.answerer] for entrant in racing]
    if len(set(names)) < len(names):  # two runs of one player
        names = [
            ShortName(f"Run {entrant.id}", names[0].place + at) for at, entrant in enumerate(racing)
        ]
    size = "pair" if is_a_race else "large"
    if run.setup.arms <= FEW_ARMS and not (run.setup.names or run.is_a_conversation):
        size += "-few" if run.setup.arms <= 3 else "-some"
    players_side, chart_side = st.columns([2, 1.2] if is_a_race else [6, 5], gap="small")
    with players_side, st.container(gap="xxsmall"):
        for at, side in enumerate(st.columns(len(racing), gap="small")):
            with side, st.container(gap="xxsmall", key=f"{size}{at}"):
                _show_player(store, racing[at], names[at], number, head.revealed, is_a_race)
        if run.setup.names and is_a_race:
            reader = max(racing, key=lambda entrant: entrant.player.naming != "hidden")
            show_names(reader, look_back(store, reader, 0))
        if not number:
            if run.player.at_the_screen:
                notice("Your game is over. Press space to see how it went.")
            recording_notice(store, racing[-1])
        if is_short(run.setup):
            small(KEY)
    is_over = number == head.last > 0 and not any(entrant.active for entrant in racing)
    with chart_side, st.container(gap="xxsmall"):
        _show_standing(store, dict(zip(names, racing, strict=True)), number, is_over, scale)
    if is_a_race and (rival := racing[-1]).active:
        refresh_on_change(rival, lambda: store.run(rival.id))


def _show_player(
    store: Store, run: Run, name: str, number: int, revealed: bool, in_a_race: bool
) -> None:
    shown = look_back(store, run, min(number, run.rounds))
    st.text(name + (", recorded" if run.recording else ""), wrap=False)
    wordy = bool(run.setup.names) or run.setup.segments > 1
    show_table(run, shown, revealed, in_a_race or wordy, in_a_race, for_a_room=True)
    with st.container(key=f"answer{'-agent' if run.is_a_conversation else ''}{run.id}"):
        if run.is_a_conversation and shown.move and not shown.move.fallback:
            show_turns(shown.calls)
        else:
            show_answer(run, shown.move, shown.calls, in_a_race)


def _show_standing(
    store: Store, racing: dict[ShortName, Run], number: int, is_over: bool, scale: float
) -> None:
    """Draw the regret up to round `number`, under the round or, at the end, the winner."""
    run = next(iter(racing.values()))
    heading = st.container(gap=None, key="standing")
    winner = ""
    height = CHART_HEIGHT
    if curves := rivals_curves(run, run.setup.headline):
        lines = curves | {name: run_curve(store, own) for name, own in racing.items()}
        top = max(float(curve.max(initial=0)) for curve in lines.values())
        race = {name: curve[:, :number] for name, curve in lines.items()}
        if is_over:
            ranked = list(racing if len(racing) > 1 else race)
            fallbacks: dict[str, int] = {
                name: sum(bool(move.fallback) for move in store.moves(own.id)[:number])
                for name, own in racing.items()
            }
            regrets = {name: race[name][0, -1] for name in ranked}
            winner, detail = race_result(regrets, number, fallbacks)
            small(detail)
            letters = 55 if len(racing) > 1 else 70  # in a line of the detail, or two of the winner
            height -= LINE_HEIGHT * (1 + len(detail) // letters + 2 * len(winner) // letters)
        font = round(FONT * scale)
        show(regret_curves(race, run.setup.horizon, top, round(height * scale), font), "race", font)
    with heading:
        lead(winner or f"Round {number} of {run.setup.horizon}")
