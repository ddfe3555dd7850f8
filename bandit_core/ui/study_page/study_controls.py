"""A study on the page: starting it, steering it, its result, and bundles."""

import io
from functools import partial
from zipfile import ZIP_DEFLATED, ZipFile

import streamlit as st

from bandit_core.bundle.contents import LOGS_HELP, export_cautions
from bandit_core.bundle.export import export, report_of
from bandit_core.bundle.private import PRIVATE_HELP
from bandit_core.bundle.read import Bundle
from bandit_core.bundle.verify import PROVES, Verified, import_bundle
from bandit_core.errors import BanditError, InputError
from bandit_core.play.caps import cap_change, read_calls, read_cap
from bandit_core.players.player import Player
from bandit_core.report.study.study_text import cap_text
from bandit_core.store import Store
from bandit_core.store.records import Cap
from bandit_core.studies.adoption import reuse_of
from bandit_core.studies.five_seeds import five_seeds
from bandit_core.studies.frozen import is_test
from bandit_core.studies.plan import FRESH_HELP, REUSE_HELP, Plan
from bandit_core.studies.preview import Preview, preview
from bandit_core.studies.progress import Progress, progress_of
from bandit_core.studies.registered import current_cap
from bandit_core.studies.reuse_choice import ReuseChoice, price_text, reuse_choice
from bandit_core.studies.schedule import abandon_calls, scheduler_of, start_study
from bandit_core.ui.run_pages.controls import go_to_run, resume_button, resume_form, stopping_notice
from bandit_core.ui.shared import background
from bandit_core.ui.shared.background import worked_out
from bandit_core.ui.shared.fields import cap_field
from bandit_core.ui.shared.key_form import player_key
from bandit_core.ui.shared.plain_text import (
    grid,
    in_the_pages_words,
    metrics,
    notice,
    small,
    verbatim,
    warn,
)
from bandit_core.ui.shared.widgets import action, download, fresh_download
from bandit_core.worlds.setup import Setup

NEW, LEADERBOARD = "new", "leaderboard"  # in the address, in place of a study's id


def pick_workers() -> int | None:
    return st.number_input(
        "Workers",
        value=None,
        step=1,
        placeholder="Usual",
        help="Runs at once for each provider. Usually 4, or 1 for a local server, and at most 64.",
        key="workers",
        persist_state="session",
        width=150,
    )


def keys_for(store: Store, plan: Plan) -> dict[str, str]:
    """Draw a key field for each server in the plan, and return the API keys by account."""
    players = {player.account: player for player, _ in plan.groups}
    return {account: player_key(store, player) for account, player in players.items()}


def start(
    store: Store, plan: Plan, keys: dict[str, str], workers: int | None, old_cap: Cap | None = None
) -> None:
    """Start or resume the study, and switch to its page."""
    pausing = not plan.fields.test  # which has its own early stops
    scheduler = start_study(store, plan, keys, workers, old_cap, pausing)
    background.after(
        scheduler, lambda: store.active_runs() or progress_of(store, scheduler.study).result()
    )
    open_study(store, scheduler.study)


def start_five_seeds(
    store: Store, setup: Setup, player: Player, key: str, seed: int | None, cap_usd: float | None
) -> None:
    """Start a study of five seeds. Both clicks of a double click open the same one."""
    asked = (setup, player, seed, cap_usd)
    planned = st.session_state.setdefault("five seeds", {})
    with store.starting():
        plan = planned.setdefault(asked, five_seeds(store, *asked))
        if not (plan.id in store.studies.ids() and store.studies.get(plan.id).active):
            start(store, plan, {player.account: key}, None, current_cap(store, plan))
    open_study(store, plan.id)


def open_study(store: Store, study: str) -> None:
    """Switch to the study's page, which is Score for a standard test."""
    page = "score" if is_test(store.studies.get(study).frozen) else "study"
    st.switch_page(f"pages/{page}.py", query_params={"study": study})


def offer_extension(study: str) -> None:
    """Draw the Extend button, which opens a new plan based on the study."""
    about = "Plan more seeds, players or set-ups. You can reuse the finished runs."
    if st.button("Extend", icon=":material/add:", help=about):
        st.switch_page("pages/study.py", query_params={"study": NEW, "extend": study})


def offer_review(progress: Progress) -> None:
    """Draw the button that leads to a complete study's runs on Review, while any wait there."""
    waiting = [run for run in progress.runs if run.decision is None]
    if progress.status == "complete" and waiting and not progress.study.recording:
        about = "Once they are accepted, Compare sets them beside your other runs."
        if st.button("Review these runs", icon=":material/arrow_forward:", help=about):
            go_to_run("review", waiting[0].id)


def controls(store: Store, progress: Progress) -> None:
    """Draw the buttons that pause or resume an unfinished study, and the fields for its caps."""
    study = progress.study
    if progress.status == "complete" or study.recording:
        return
    keys = keys_for(store, progress.plan)
    old = study.caps[-1]
    if study.active:
        if (scheduler := scheduler_of(study.id)) and scheduler.held_up:
            about = "They go on with the keys that this tab has."
            action("Resume the stopped players", scheduler.resume_players, keys, help=about)
        about = "It starts no more calls, and stops once those in flight are stored."
        action("Pause", store.studies.pause, study.id, disabled=study.pausing, help=about)
        if study.pausing:
            stopping_notice(partial(abandon_calls, store, study.id))
        return
    if choice := reuse_choice(store, progress.plan):  # another study has played some of its runs
        warn(choice.finished)
        if pressed := start_buttons("Resume", choice):
            start(store, progress.plan.choosing(pressed == "reuse", pressed == "fresh"), keys, None)
        return
    # Named by the caps that they change, so that another tab's change empties them.
    with resume_form(of := f"{study.id} {old.at}"):
        usd, calls = ("none" if amount is None else f"{amount:.12g}" for amount in old.amounts)
        typed_usd = cap_field(usd, key=f"usd {of}", width=150)
        about = "Left empty, it stays as it is. The word none lifts it."
        typed_calls = st.text_input(
            "Cap (calls)", placeholder=calls, help=about, key=f"calls {of}", width=150
        )
        workers = pick_workers()
        resume = resume_button()
    if resume:
        change = cap_change(old.budget_usd, read_cap(typed_usd))
        caps = change[1] if change else old.budget_usd, read_calls(typed_calls or calls)
        start(store, progress.plan.with_caps(*caps), keys, workers, old)


def show_waits(progress: Progress) -> None:
    """Say which servers the study is waiting for, with a running clock."""

    @st.fragment(run_every=1 if any(run.waiting for run in progress.runs) else None)
    def draw() -> None:
        for message in progress.retrying[:3]:
            notice(message, "warning", "Waiting for a server")

    draw()


def show_preview(
    store: Store, plan: Plan, workers: int | None, helps: dict[str, str]
) -> Preview | None:
    """Draw what the plan will take. None until that is in view, which it must be before a start."""
    complete = sum(run.status == "complete" for run in store.runs())
    inputs = (store, plan.id, plan.caps, reuse_of(store, plan), workers, complete)
    if expected := worked_out("Sizing the study", inputs, lambda: preview(store, plan, workers)):
        metrics(expected.figures(), helps)
        for saving in expected.savings():
            small(saving)
        for caution in expected.cautions:
            warn(caution)
        with st.expander("What more or fewer seeds would cost and show"):
            grid(expected.size_rows(), numbers=True)
        st.caption(expected.size_text())
        if expected.choice:
            warn(expected.choice.finished)
    return expected


def start_buttons(label: str, choice: ReuseChoice | None, enabled: bool = True) -> str:
    """One button, or two where there are finished runs. Gives "start", "reuse", "fresh" or ""."""
    if not choice:
        pressed = st.button(
            label, type="primary", icon=":material/play_arrow:", disabled=not enabled
        )
        return "start" if pressed else ""
    reuse = st.button(f"Unchanged, so reuse them: {price_text(choice.reuse)}", help=REUSE_HELP)
    fresh = st.button(f"Play again: {price_text(choice.fresh)}", help=FRESH_HELP)
    return "reuse" if reuse else "fresh" if fresh else ""


def show_plan(progress: Progress) -> None:
    study = progress.study
    with st.expander("The frozen plan, and its caps"):
        st.text(f"Frozen at {study.created_at} under the hash {study.id}.")
        for cap in study.caps:
            st.text(cap_text(cap))
        verbatim(progress.plan.toml(), "toml")


def downloads(store: Store, study: str | None, final: bool = False) -> None:
    """Draw the buttons that download a study's report and bundle, or with no study every run.

    Pass `final` where nothing that is played later can change the files.
    """
    chosen = (study,) if study else ()

    def bundle() -> bytes:
        export(store, out := io.BytesIO(), chosen, private, logs)
        return out.getvalue()

    def report() -> bytes:
        with ZipFile(out := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
            for path, content in report_of(store, chosen, private, for_a_paper=True).items():
                archive.writestr(path, content)
        return out.getvalue()

    cautions = st.container()
    logs = False
    with st.container(horizontal=True):
        if not study and any(run.setup.from_a_log for run in store.all_runs()):
            logs = st.checkbox("Include my own logs", help=LOGS_HELP)
        private = st.checkbox("Include what is private", key=f"private {study}", help=PRIVATE_HELP)
    with cautions:
        try:
            for caution in export_cautions(store, chosen, logs, private):
                notice(in_the_pages_words(caution), "warning")
        except InputError as why_not:
            st.text(in_the_pages_words(str(why_not)))
            return
    offer = download if final else fresh_download
    with st.container(horizontal=True):
        if study:
            about = "A page to read, and a paper's figures, tables and methods."
            offer("Download the report", report, f"report-{study}.zip", type="primary", help=about)
        name = f"llm-bandit-{study or 'runs'}.zip"
        offer("Download the bundle" if study else "Export every run", bundle, name)


def upload(store: Store) -> None:
    """Draw the uploader that verifies and imports a bundle, and open its last study if any."""
    file = st.file_uploader("A bundle to verify and import", type="zip", on_change=forget_import)
    if not (file and st.button("Import", on_click=forget_import)):
        return
    try:
        with st.spinner("Verifying"):
            found = import_bundle(store, file)
    except BanditError as error:
        notice(str(error), "error", "The bundle was refused, and nothing was added")
        return
    if studies := Bundle(file).manifest.studies:
        if is_test(studies[-1].frozen) and progress_of(store, studies[-1].id).status == "complete":
            st.session_state["imported"] = LEADERBOARD, found
            st.switch_page("pages/score.py", query_params={"study": LEADERBOARD})
        st.session_state["imported"] = studies[-1].id, found
        open_study(store, studies[-1].id)
    _say_imported(found)


def forget_import() -> None:
    """Drop the message about the last import."""
    st.session_state.pop("imported", None)


def recall_import(study: str) -> None:
    """Say what importing this study found, until another file or study is chosen."""
    imported, found = st.session_state.get("imported", (None, None))
    if imported == study:
        _say_imported(found)
    else:
        forget_import()


def _say_imported(found: Verified) -> None:
    title = "Imported, but a file was changed" if found.altered else "Verified"
    text = "\n".join([*found.cautions, PROVES])
    notice(text, "warning" if found.altered else "good", f"{title}. New runs: {found.added}.")
