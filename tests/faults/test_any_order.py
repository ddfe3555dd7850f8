"""Play, pause, kill, resume, review, export and import, in any order, beside a plain tally."""

import io
import shutil
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from bandit_core.bundle.export import export
from bandit_core.bundle.verify import import_bundle
from bandit_core.errors import InputError
from bandit_core.play import worker
from bandit_core.play.start import create_run, play
from bandit_core.store import Store
from tests.playing import SHORT, by_the_table, played, scripted, wait_until

pytestmark = pytest.mark.usefixtures("undrawn_charts")

SEEDS = range(3)


@dataclass
class Expected:
    id: int
    seed: int
    rounds: int = 0
    decision: str | None = None
    worker: object = None  # while it is paused

    @property
    def status(self):
        if self.rounds == SHORT.horizon:
            return "complete"
        return "paused" if self.worker else "stopped"


def with_status(*statuses):
    return precondition(lambda self: self.having(*statuses))


class Life(RuleBasedStateMachine):
    def __init__(self, server, folder, unbroken):
        super().__init__()
        self.server, self.folder, self.unbroken = server, folder, unbroken
        self.opened, self.runs, self.lost_calls = ExitStack(), [], 0
        self.store, self.colleague = self.open(), self.open()
        server.seen.clear()

    def open(self, home=None):
        store = Store(home or Path(mkdtemp(dir=self.folder)))
        self.opened.callback(store.db.close)
        return store

    def having(self, *statuses):
        return [run for run in self.runs if run.status in statuses]

    def pick(self, data, *statuses):
        return self.runs[data.draw(st.sampled_from([run.id for run in self.having(*statuses)])) - 1]

    def play_until(self, run, round_, then):
        """Lets the run go on, and acts while the call of that round is in flight."""

        def script(seen):
            if seen.round == round_:
                then()
            return by_the_table(seen)

        self.server.script = script
        self.store.send(run.id, "play")

    def end_workers(self):
        for run in [run for run in self.runs if run.worker]:
            self.store.send(run.id, "stop")
            run.worker.join()
            run.worker = None

    @initialize()
    def first(self):
        self.start(0)

    @precondition(lambda self: len(self.runs) < 3)
    @rule(seed=st.sampled_from(SEEDS))
    def start(self, seed):
        run_id = create_run(self.store, SHORT, scripted(self.server), seed)
        self.runs.append(Expected(run_id, seed, worker=play(self.store, run_id, command="pause")))

    @with_status("paused")
    @rule(data=st.data(), rounds=st.integers(1, 10))
    def play_and_pause(self, data, rounds):
        run = self.pick(data, "paused")
        run.rounds, run.decision = min(run.rounds + rounds, SHORT.horizon), None
        self.play_until(run, run.rounds, lambda: self.store.send(run.id, "pause"))
        wait_until(lambda: self.store.run(run.id).rounds == run.rounds)
        wait_until(lambda: self.store.run(run.id).status == run.status)

    @with_status("paused")
    @rule(data=st.data(), rounds=st.integers(0, 4))
    def kill(self, data, rounds):
        """What a kill leaves is the files as they are during a call, with no lock held."""
        run, left_behind = self.pick(data, "paused"), Path(mkdtemp(dir=self.folder)) / "home"
        rounds = min(rounds, SHORT.horizon - 1 - run.rounds)

        def die():
            shutil.copytree(self.store.home, left_behind)
            self.store.send(run.id, "stop")

        self.play_until(run, run.rounds + rounds + 1, die)
        run.worker.join()
        self.end_workers()
        self.store, self.lost_calls = self.open(left_behind), self.lost_calls + 1
        run.rounds, run.decision = run.rounds + rounds, None if rounds else run.decision

    @with_status("stopped")
    @rule(data=st.data())
    def resume(self, data):
        run = self.pick(data, "stopped")
        run.worker = play(self.store, run.id, command="pause")

    @rule(data=st.data(), decision=st.sampled_from(["accepted", "rejected"]))
    def review(self, data, decision):
        run = self.pick(data, "paused", "stopped", "complete")
        if run.status == "complete" or (run.status, decision) == ("stopped", "rejected"):
            self.store.review(run.id, decision)
            run.decision = decision
        else:
            with pytest.raises(InputError):
                self.store.review(run.id, decision)

    @rule()
    def export_stop_and_import(self):
        export(self.store, bundle := io.BytesIO())
        self.end_workers()
        assert import_bundle(self.store, bundle).added == 0
        import_bundle(self.colleague, bundle)
        self.check(self.colleague)

    def check(self, store):
        found = [
            (stored.id, stored.status, stored.rounds, stored.calls, stored.decision)
            for stored in store.runs()
        ]
        assert found == [
            (expected.id, expected.status, expected.rounds, expected.rounds, expected.decision)
            for expected in self.runs
        ]
        for run in self.runs:
            assert store.moves(run.id) == self.unbroken[run.seed][: run.rounds]

    @invariant()
    def nothing_is_lost_changed_or_paid_twice(self):
        self.check(self.store)
        assert len(self.server.seen) == sum(run.rounds for run in self.runs) + self.lost_calls

    def teardown(self):
        with closing(self.opened):
            self.end_workers()


@pytest.mark.full_size
def test_any_order_of_events_keeps_every_committed_call(store, server, tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "POLL_S", 0.002)
    server.script = by_the_table
    unbroken = [store.moves(played(store, scripted(server), seed=seed).id) for seed in SEEDS]
    run_state_machine_as_test(
        lambda: Life(server, tmp_path, unbroken),
        settings=settings(max_examples=12, stateful_step_count=20),
    )
