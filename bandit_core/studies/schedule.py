"""The thread that owns a study: it hands the planned runs to workers, in seed order."""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from queue import SimpleQueue

from filelock import BaseFileLock

from bandit_core.analysis.verdicts.design import Design, Job
from bandit_core.analysis.verdicts.looks import judge_looks
from bandit_core.analysis.verdicts.rules import RULES
from bandit_core.errors import BanditError, InputError, StoreError
from bandit_core.models.messages import now
from bandit_core.play.caps import check_cap
from bandit_core.play.forget import HeldKey
from bandit_core.play.start import create_run, play
from bandit_core.play.waste import Streak, first_streak
from bandit_core.play.worker import KEY_FORGOTTEN, PAUSED_ON_INVALID, POLL_S, Worker
from bandit_core.players.player import Player, model_key
from bandit_core.process import start_thread
from bandit_core.store import CallFilter, Store
from bandit_core.store.records import Cap
from bandit_core.studies.adoption import (
    adopt,
    left_to_play,
    refuse_to_race,
    reusable,
    reuse_of,
    second_looks,
    seen_before,
)
from bandit_core.studies.forecasts.early_stops import EarlyStops
from bandit_core.studies.forecasts.pace import MAX_WORKERS, answers_left, workers_for
from bandit_core.studies.plan import Plan
from bandit_core.studies.registered import as_registered
from bandit_core.studies.reuse_choice import require_a_choice


def start_study(
    store: Store,
    plan: Plan,
    keys: Mapping[str, str],
    workers: int | None = None,
    old_cap: Cap | None = None,
    pause_on_invalid: bool = False,
    written: Plan | None = None,
) -> "Scheduler":
    """Freeze the plan if it is new, adopt the runs that are finished, and play the rest.

    A known study keeps its caps, unless `old_cap` names them: then it takes the plan's.
    `written` is the plan as its file has it, where it comes from one.
    """
    with store.starting("a study"):  # or two that share runs could each miss the other
        plan = as_registered(store, plan)
        ownership = _claim(store, plan, keys, workers, old_cap)
    try:
        if written:
            store.studies.set_written_caps(plan.id, written.written_caps)
        adopt(store, plan)
        scheduler = Scheduler(store, plan.id, plan, keys, workers, ownership, pause_on_invalid)
        start_thread(scheduler)
    except BaseException:
        ownership.release()
        raise
    return scheduler


def _claim(
    store: Store, plan: Plan, keys: Mapping[str, str], workers: int | None, old_cap: Cap | None
) -> BaseFileLock:
    """Check that the plan can be played, and become the owner of its study."""
    study = plan.id
    known = study in store.studies.ids()
    require_a_choice(store, plan)
    to_play = left_to_play(plan.design, reusable(store, plan))
    cap = Cap(now(), *(plan if known else plan.with_default_cap(store, to_play)).caps)
    if known and store.studies.get(study).recording:
        raise InputError(
            f"This plan's study, {study}, was imported as a recording. To play it yourself, give "
            "the plan another name."
        )
    if old_cap and old_cap.budget_usd is None and cap.budget_usd is not None:
        check_cap([player for player, _ in plan.groups], cap.budget_usd)
    for player, setup in plan.groups:
        workers_for(player, workers)
        if not known and to_play[player, setup]:  # later, a missing key holds up only its player
            player.check_ready(setup, keys.get(player.account, ""))
    refuse_to_race(store, plan)
    reuse = reuse_of(store, plan)
    seen = [] if known else seen_before(store, plan)

    def begin() -> None:
        store.studies.set_seen_groups(study, seen)
        if plan.fields.budget_usd is None:
            store.studies.set_early_stops(study, ["invalid", "cap"])
        for player, _ in plan.groups:
            if player.server and not player.server.hosted and reuse != "everything":
                store.servers.forget_dialect(player.server)  # new weights may think

    registered = (study, plan.frozen(), plan.rule, plan.source, reuse)
    return store.studies.claim(*registered, cap, old_cap, begin)


def take_looks(store: Store, plan: Plan) -> Design:
    """Record the groups that the looks so far stop. Gives the design up to the next look."""
    if not (design := plan.design).looks:
        return design
    rule = RULES[store.studies.get(plan.id).rule]
    runs = store.runs(study=plan.id)
    result = judge_looks(store, design, rule, runs, second_looks(store, plan, runs))
    store.studies.set_stops(plan.id, [result.stops.get(group) for group in design.groups])
    to_come = design.looks[len(result.looks) :] if result.family else ()
    next_look = min(to_come, default=design.looks[-1])
    return replace(design, stops=dict.fromkeys(design.groups, next_look) | dict(result.stops))


def scheduler_of(study: str) -> "Scheduler | None":
    """Return the study's scheduler, if this process is playing the study."""
    playing = (thread for thread in threading.enumerate() if isinstance(thread, Scheduler))
    return next((scheduler for scheduler in playing if scheduler.study == study), None)


def abandon_calls(store: Store, study: str) -> None:
    """Tell the study's active runs to stop at once, dropping their calls in flight."""
    for run in store.active_runs():
        if run.study == study:
            store.send(run.id, "abandon")


class Scheduler(threading.Thread):
    """The thread that plays a study: it starts a worker for each run, and takes the looks."""

    def __init__(
        self,
        store: Store,
        study: str,
        plan: Plan,
        keys: Mapping[str, str],
        workers: int | None,
        ownership: BaseFileLock,
        pause_on_invalid: bool,
    ) -> None:
        super().__init__(name=f"study {study}", daemon=True)
        self.store = store
        self.study = study
        self._keys = {account: HeldKey(store, key) for account, key in keys.items()}
        self._workers = workers
        self._ownership = ownership
        self._plan = plan
        stored = {run.place: run for run in store.all_runs(study)}
        runs = {job: stored[job.place] for job in plan.design.jobs if job.place in stored}
        self._run_ids = {job: run.id for job, run in runs.items()}
        self._jobs: list[Job] = []  # that the next look, or the end, still needs
        self._left: list[Job] = []  # those of them whose players have not stopped
        self._active: dict[Job, Worker] = {}
        self._offered = SimpleQueue[Mapping[str, str]]()
        self.warnings: dict[Player, str] = {}  # of invalid starts
        self._problems: dict[Player | None, str] = {}  # why each has stopped, or the whole study
        # Whoever resumes after such a pause has chosen to go on with that player.
        gone_on = (run for run in runs.values() if run.invalid or run.status != "complete")
        warned = {run.player for run in gone_on if pause_on_invalid and first_streak(store, run.id)}
        # A model that is asked once has one answer a run, and so a streak across its runs.
        self._streaks = {
            player: Streak(store, *(run.id for run in runs.values() if run.player == player))
            for player, _ in plan.groups
            if player.most_answers == 1
        }
        warned |= {player for player, streak in self._streaks.items() if streak.warning}
        self._pausing_on_invalid = {
            player for player, _ in plan.groups if pause_on_invalid
        } - warned
        self._crowd = 0  # runs at once; fewer near the cap
        self._alone: Job | None = None  # a run that has had the budget to itself

    def pause(self) -> None:
        with suppress(StoreError):  # it holds in this process all the same
            self.store.studies.pause(self.study)

    @property
    def held_up(self) -> set[str]:
        """The accounts of the players that have stopped, while the others play on."""
        return {player.account for player in list(self._problems) if player}

    def resume_players(self, keys: Mapping[str, str]) -> None:
        """Let the stopped players of these accounts try again, with these keys."""
        self._offered.put(keys)

    def run(self) -> None:
        try:
            early_stops = EarlyStops(self.store, self.study, self._plan)
            while (self._left or self._go_on()) and not self._pausing():
                self._launch()
                time.sleep(POLL_S)
                early_stops.check()
                self._collect()
                self._drop_forgotten_keys()
                self._take_keys()
        except BanditError as error:
            self._problems[None] = str(error)
        finally:
            self._keys = {}
            for worker in self._active.values():
                worker.stop()
            for worker in self._active.values():
                worker.join()
            with suppress(StoreError):
                self._report()
            self._ownership.release()

    def _go_on(self) -> bool:
        """Take any look that is due, and say whether there is then a run to play."""
        design = take_looks(self.store, self._plan)
        done = {run.place for run in self.store.all_runs(self.study) if run.status == "complete"}
        self._jobs = [job for job in design.jobs if job.place not in done and job.player.unattended]
        self._left = [job for job in self._jobs if job.player not in self._problems]
        self._crowd = len(self._left)
        return bool(self._left)

    def _report(self) -> None:
        """Store why the study or its players have stopped, as the study's message."""
        self.store.studies.set_message(self.study, "\n".join(self._problems.values()))

    def _pausing(self) -> bool:
        return self.store.studies.is_pausing(self.study) or not threading.main_thread().is_alive()

    def _launch(self) -> None:
        """Start as many of the waiting runs as there is room for."""
        busy = Counter(job.player.account for job in self._active)
        oldest = self._left[0].turn
        for job in self._left:
            account = job.player.account
            room = workers_for(job.player, self._workers)
            # A fast player stays near a slow one, so that an interrupted study is balanced.
            if job.turn >= oldest + MAX_WORKERS or len(self._active) >= self._crowd:
                return
            if job in self._active or busy[account] >= room or job.turn >= oldest + room:
                continue
            if (key := self._keys.get(account)) and key.is_forgotten():
                continue
            try:
                self._active[job] = self._play(job, key.text if key else "")
                busy[account] += 1
                self._alone = job if len(self._active) == 1 else None
            except InputError as error:
                self._drop(job.player, str(error))
                return

    def _play(self, job: Job, key: str) -> Worker:
        if job not in self._run_ids:
            self._run_ids[job] = create_run(
                self.store, job.setup, job.player, job.seed, key, study=self.study
            )
        pausing = job.player in self._pausing_on_invalid
        left = partial(self._calls_left, job.player)
        return play(self.store, self._run_ids[job], key, pause_on_invalid=pausing, calls_left=left)

    def _calls_left(self, player: Player) -> int:
        """Count the answers that the study still needs from this player's model."""
        left = answers_left(self._plan, self.store.all_runs(self.study))
        return sum(count for other, count in left.items() if model_key(other) == model_key(player))

    def _collect(self) -> None:
        """Gather the workers' warnings, and deal with those that have ended."""
        for job, worker in list(self._active.items()):
            if worker.warning:
                self.warnings.setdefault(job.player, f"{job.player.label}: {worker.warning}")
            if not worker.is_alive():
                del self._active[job]
                self._ended(job, worker)

    def _ended(self, job: Job, worker: Worker) -> None:
        """Deal with a worker that has ended: tick off its run, retry it, or stop its player."""
        run = self.store.any_run(worker.run_id)
        if run.status == "complete":
            self._left = [other for other in self._left if other != job]
            self._jobs.remove(job)
            self._crowd += 1
            warning = worker.warning or self._streak_across_runs(job.player, run.id)
            if warning and job.player in self._pausing_on_invalid:
                self._drop(job.player, f"{warning}\n{PAUSED_ON_INVALID}")
        elif worker.at_the_cap and job != self._alone:
            # What the others have reserved may come back, so try again with fewer.
            self._crowd = max(1, len(self._active))
        else:
            self._drop(job.player, run.message)
            self._crowd = len(self._jobs)  # it may have been this player that did not fit

    def _streak_across_runs(self, player: Player, run_id: int) -> str:
        """Return a warning, if this run's answer completes a streak of invalid ones."""
        if not (streak := self._streaks.get(player)) or streak.warning:
            return ""
        for _, call in self.store.calls(CallFilter([run_id])):
            streak.add(call)
        if streak.warning:
            self.warnings[player] = f"{player.label}: {streak.warning}"
        return streak.warning

    def _drop(self, player: Player, why: str) -> None:
        """Start no more of this player's runs. The others go on."""
        self._left = [job for job in self._left if job.player != player or job in self._active]
        self._problems[player] = f"{player.label}: {why}"
        self._report()

    def _drop_forgotten_keys(self) -> None:
        for account in [account for account, key in self._keys.items() if key.is_forgotten()]:
            del self._keys[account]
            for player in {job.player for job in self._jobs if job.player.account == account}:
                self._drop(player, KEY_FORGOTTEN)

    def _take_keys(self) -> None:
        """Take up keys given to `resume_players`, and put those players' runs back in line."""
        if self._offered.empty():
            return
        keys = self._offered.get()
        for player in [
            stopped for stopped in self._problems if stopped and stopped.account in keys
        ]:
            self._keys[player.account] = HeldKey(self.store, keys[player.account])
            self._pausing_on_invalid -= self.warnings.keys() & {player}
            del self._problems[player]
        going_on = (
            job for job in self._jobs if job.player not in self._problems or job in self._active
        )
        self._left = list(going_on)
        self._report()
