"""The thread that owns a study: it hands the planned runs to workers, in seed order."""

import threading
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from filelock import BaseFileLock

from bandit_core.analysis.planned import LATEST_RULE
from bandit_core.errors import BanditError, InputError, StoreError
from bandit_core.models.messages import now
from bandit_core.play.caps import check_cap
from bandit_core.play.start import create_run, play
from bandit_core.play.worker import POLL_S, Worker
from bandit_core.players.player import Player
from bandit_core.store import Store
from bandit_core.store.records import Cap
from bandit_core.studies.plan import Plan
from bandit_core.worlds.setup import Setup

HOSTED_WORKERS, LOCAL_WORKERS, MAX_WORKERS = 4, 1, 64


class Job(NamedTuple):
    seed: int
    player: Player
    setup: Setup


def workers_for(player: Player, workers: int | None) -> int:
    """For each provider or server. A laptop's server answers one call at a time anyway."""
    if workers is not None and not 1 <= workers <= MAX_WORKERS:
        raise InputError(f"workers: give a number from 1 to {MAX_WORKERS}.")
    return workers or (
        LOCAL_WORKERS if player.server and not player.server.hosted else HOSTED_WORKERS
    )


def check_if_new(store: Store, plan: Plan) -> None:
    if plan.id not in store.studies.ids():
        plan.check_new()


def start_study(
    store: Store, plan: Plan, keys: Mapping[str, str], workers: int | None = None
) -> "Scheduler":
    """Freeze the plan if it is new, record a changed cap, and play whatever is left of it."""
    study, cap = plan.id, Cap(now(), plan.fields.budget_usd, plan.fields.max_calls)
    known = study in store.studies.ids()
    if known and store.studies.get(study).recording:
        raise InputError(
            f"This plan's study, {study}, was imported as a recording. To play it yourself, give "
            "the plan another name."
        )
    check_if_new(store, plan)
    for player, setup in plan.groups:
        workers_for(player, workers)
        if cap.budget_usd is not None:
            check_cap(player, cap.budget_usd)
        if not known:  # later on, a missing key holds up only its own player
            player.check_ready(setup, keys.get(player.account, ""))
    ownership = store.studies.claim(study, plan.frozen(), LATEST_RULE, cap)
    scheduler = Scheduler(store, study, plan, keys, workers, ownership)
    scheduler.start()
    return scheduler


def abandon_calls(store: Store, study: str) -> None:
    for run in store.active_runs():
        if run.study == study:
            store.send(run.id, "abandon")


class Scheduler(threading.Thread):
    def __init__(
        self,
        store: Store,
        study: str,
        plan: Plan,
        keys: Mapping[str, str],
        workers: int | None,
        ownership: BaseFileLock,
    ) -> None:
        super().__init__(name=f"study {study}", daemon=True)
        self.store, self.study = store, study
        self._keys, self._workers = dict(keys), workers
        self._ownership = ownership
        runs = {Job(run.seed, run.player, run.setup): run for run in store.runs(study=study)}
        self._run_ids = {job: run.id for job, run in runs.items()}
        done = {job for job, run in runs.items() if run.status == "complete"}
        jobs = (Job(seed, *group) for seed in plan.seeds for group in plan.groups)
        self._left = [job for job in jobs if job not in done]
        self._active: dict[Job, Worker] = {}
        self._problems: list[str] = []
        self._crowd = len(self._left)  # runs at once; fewer near the cap
        self._alone: Job | None = None  # a run that has had the budget to itself

    def pause(self) -> None:
        with suppress(StoreError):  # it holds in this process all the same
            self.store.studies.pause(self.study)

    def run(self) -> None:
        try:
            while self._left and not self._pausing():
                self._launch()
                time.sleep(POLL_S)
                self._collect()
        except BanditError as error:
            self._problems.append(str(error))
        finally:
            self._keys.clear()
            for worker in self._active.values():
                worker.stop()
            for worker in self._active.values():
                worker.join()
            with suppress(StoreError):
                self._report()
            self._ownership.release()

    def _report(self) -> None:
        self.store.studies.set_message(self.study, "\n".join(self._problems))

    def _pausing(self) -> bool:
        return self.store.studies.is_pausing(self.study) or not threading.main_thread().is_alive()

    def _launch(self) -> None:
        busy = Counter(job.player.account for job in self._active)
        oldest = self._left[0].seed
        for job in self._left:
            account, room = job.player.account, workers_for(job.player, self._workers)
            # A fast player stays near a slow one, so that an interrupted study is balanced.
            if job.seed >= oldest + MAX_WORKERS or len(self._active) >= self._crowd:
                return
            if job in self._active or busy[account] >= room or job.seed >= oldest + room:
                continue
            try:
                self._active[job] = self._play(job, self._keys.get(account, ""))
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
        return play(self.store, self._run_ids[job], key)

    def _collect(self) -> None:
        for job in [job for job, worker in self._active.items() if not worker.is_alive()]:
            worker = self._active.pop(job)
            run = self.store.run(worker.run_id)
            if run.status == "complete":
                self._left = [other for other in self._left if other != job]
            elif not worker.at_the_cap:
                self._drop(job.player, run.message)
            elif job == self._alone:
                raise BanditError(f"{run.message} A plan's caps are budget_usd and max_calls.")
            else:  # what the others have reserved may come back, so try again with fewer
                self._crowd = max(1, len(self._active))

    def _drop(self, player: Player, why: str) -> None:
        """Start no more of this player's runs. The others go on."""
        self._left = [job for job in self._left if job.player != player or job in self._active]
        if (problem := f"{player.label}: {why}") not in self._problems:
            self._problems.append(problem)
            self._report()
