"""Reading and writing runs."""

import json
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import BaseFileLock

from bandit_core.errors import InputError
from bandit_core.home import default_home
from bandit_core.models.messages import MOST_TOKENS, Call, ToolUse, Usage, now
from bandit_core.players.outside_player import setup_record
from bandit_core.players.player import Player
from bandit_core.store.budgets import Budgets
from bandit_core.store.database import Database
from bandit_core.store.nicknames import Nicknames
from bandit_core.store.ownership import Owners
from bandit_core.store.records import (
    STOPS,
    AnyRun,
    BatteryRun,
    Command,
    Decision,
    MoveColumns,
    Review,
    Run,
    Status,
    Waiting,
)
from bandit_core.store.run_rows import RunRows
from bandit_core.store.server_facts import Servers
from bandit_core.store.study_rows import Studies
from bandit_core.worlds.episode import MAX_HORIZON
from bandit_core.worlds.playable import Move, Playable
from bandit_core.worlds.setup import Setup

FILE = "bandit.sqlite"
MAX_REASON = 2_000
INTERRUPTED = "The program that was playing this run ended."
STILL_PLAYING = "It was still being played when this was exported."


@dataclass(frozen=True)
class CallFilter:
    """Selects calls by run, outcome and round. A field that is None lets everything through."""

    runs: Sequence[int] | None = None
    outcomes: Sequence[str] | None = None
    rounds: Sequence[int] | None = None

    def sql(self) -> tuple[str, list[str]]:
        """Return the filter as a WHERE condition and its parameters."""
        columns = {"run": self.runs, "outcome": self.outcomes, "round": self.rounds}
        given = {name: values for name, values in columns.items() if values is not None}
        tests = [f"{name} IN (SELECT value FROM json_each(?))" for name in given]
        return " AND ".join(tests) or "true", [json.dumps(list(v)) for v in given.values()]


class Store:
    """The database in one home folder: runs, their calls, moves and reviews, and studies."""

    def __init__(self, home: Path | None = None, db: Database | None = None) -> None:
        self.home = home or default_home()
        self.db = db or Database(self.home / FILE)
        self.budgets = Budgets(self.db)
        self.servers = Servers(self.db)
        self.nicknames = Nicknames(self.db)
        self._owners = Owners(self.db)
        self._rows = RunRows(self.db)
        self.studies = Studies(self.db, self.budgets, self._owners)
        # Moves are only appended, so a run's id and its rounds are a key for them.
        self._kept_columns = lru_cache(1_000)(self._read_columns)
        self._kept_fallbacks = lru_cache(100)(self._read_fallbacks)
        # What the file would not take, as on a full disk, still holds within this process.
        self._unwritten: dict[tuple[int, int], tuple[Status, str]] = {}  # by run and its rounds
        self._stopped: set[int] = set()

    @classmethod
    @contextmanager
    def temporary(cls) -> Iterator["Store"]:
        """Give an empty store, which is deleted after the block."""
        with TemporaryDirectory(prefix="llm-bandit-") as folder:
            db = Database(Path(folder, FILE), temporary=True)
            with closing(db):
                yield cls(Path(folder), db)

    def add_run(
        self, setup: Playable, player: Player, seed: int, system_prompt: str, **more: object
    ) -> int:
        """Store a new run, and return its id.

        `more` sets other columns: a study, or an imported run's own identity.
        """
        row = {
            "uid": uuid.uuid4().hex,
            "created_at": now(),
            "setup": _compact(setup_record(player, setup)),
            "player": _compact(player.record()),
            "seed": seed,
            "fingerprint": setup.fingerprint(seed),
            "system_prompt": system_prompt,
        }
        return self.db.insert("runs", [row | more])

    def any_run(self, run_id: int) -> AnyRun:
        """Read a run of a world or of a battery. Raises if there is none."""
        if not (run := self._rows.one(run_id)):
            raise InputError(f"There is no run {run_id}. The `runs` command lists them.")
        return self._checked_run(run)

    def run(self, run_id: int) -> Run:
        """Read a run of a world. Raises if there is none, or if it is a battery's."""
        if not isinstance(run := self.any_run(run_id), Run):
            raise InputError(
                f"Run {run_id} is a battery of probes, which has no regret to review or diagnose. "
                f"`resume {run_id}` shows its result."
            )
        return run

    def all_runs(self, study: str | None = None) -> list[AnyRun]:
        """List all runs, or a study's with those that it adopted.

        They come oldest first, as in the lists below.
        """
        runs = self._rows.all(self._checked_run)
        if study is None:
            return runs
        adopted = self.studies.adoptions(study)
        return [run for run in runs if run.study == study or run.id in adopted]

    def runs(self, setup: Setup | None = None, study: str | None = None) -> list[Run]:
        """List the runs of worlds, without batteries: all, or those of a set-up or study."""
        runs = [run for run in self.all_runs(study) if isinstance(run, Run)]
        is_wanted = cache(lambda other: other == setup)  # comparing two set-ups is slow
        return runs if setup is None else [run for run in runs if is_wanted(run.setup)]

    def batteries(self) -> list[BatteryRun]:
        return [run for run in self.all_runs() if isinstance(run, BatteryRun)]

    def active_runs(self) -> list[AnyRun]:
        return [run for run in self.all_runs() if run.active]

    def unreadable(self) -> list[str]:
        """Say, for each run that this installation cannot read, why the lists leave it out."""
        self.all_runs()
        return list(self._rows.unreadable.values())

    @contextmanager
    def snapshot(self) -> Iterator["Snapshot"]:
        """Give a read-only view of the store as it is now, whatever is being played."""
        with self.db.snapshot() as db:
            yield Snapshot(self.home, db)

    def record(self, run_id: int, call: Call | None, moves: Sequence[Move]) -> None:
        """Store a `Session`'s call and its moves together. The last move completes the run."""
        with self.db.transaction():
            if call:
                uses = json.dumps([vars(use) for use in call.tool_uses])
                sql = "SELECT ifnull(max(number), 0) + 1 FROM calls WHERE run = ?"
                placed = {"run": run_id, "number": self.db.execute(sql, run_id)[0][0]}
                self.db.insert("calls", [{**vars(call), **placed, "tool_uses": uses}])
            self.db.insert("moves", [{"run": run_id, **vars(move)} for move in moves])

    def files(self, run_id: int) -> dict[str, bytes]:
        """Read the files of a run's sandbox, by path."""
        rows = self.db.execute("SELECT path, content FROM files WHERE run = ?", run_id)
        return {row["path"]: row["content"] for row in rows}

    def set_files(self, run_id: int, files: Mapping[str, bytes]) -> None:
        """Replace all the files of a run's sandbox."""
        with self.db.transaction():
            self.db.execute("DELETE FROM files WHERE run = ?", run_id)
            rows = [{"run": run_id, "path": path, "content": files[path]} for path in files]
            self.db.insert("files", rows)

    def moves(self, run_id: int, after: int = 0) -> list[Move]:
        sql = "SELECT round, arm, reward, regret, fallback FROM moves WHERE run = ? AND round > ?"
        return [Move(*row) for row in self.db.execute(f"{sql} ORDER BY round", run_id, after)]

    def columns(self, run: Run) -> MoveColumns:
        """Read a run's moves as arrays, which are quicker than `moves` for many runs."""
        return self._kept_columns(run.id, run.rounds)

    def _read_columns(self, run_id: int, rounds: int) -> MoveColumns:
        sql = "SELECT arm, regret, fallback ISNULL FROM moves WHERE run = ? AND round <= ?"
        rows = self.db.execute(f"{sql} ORDER BY round", run_id, rounds)
        return MoveColumns.of(map(tuple, rows))

    def fallbacks(self, runs: Sequence[AnyRun]) -> Mapping[str, tuple[int, int]]:
        """Count, for each reason that the fallback played, its rounds and its runs."""
        return self._kept_fallbacks(
            json.dumps([(run.id, run.rounds) for run in runs if run.invalid])
        )

    def _read_fallbacks(self, ids_and_rounds: str) -> Mapping[str, tuple[int, int]]:
        sql = f"""
            SELECT fallback, count(*), count(DISTINCT run)
            FROM json_each(?) AS wanted CROSS JOIN moves ON run = json_extract(wanted.value, '$[0]')
            WHERE fallback NOTNULL AND round <= json_extract(wanted.value, '$[1]')
            GROUP BY fallback ORDER BY min(wanted.key * {MAX_HORIZON} + round)
        """
        return {why: (rounds, runs) for why, rounds, runs in self.db.execute(sql, ids_and_rounds)}

    def calls(self, only: CallFilter, skip: int = 0) -> Iterator[tuple[int, Call]]:
        """Yield each matching call with its run's id, oldest first, reading a page at a time."""
        where, values = only.sql()
        # The ids come from an index, so finding a page never reads the calls before it.
        page = f"SELECT id FROM calls WHERE {where} AND id > ? ORDER BY id LIMIT 500 OFFSET ?"
        sql = f"SELECT * FROM calls WHERE id IN ({page}) ORDER BY id"
        last = 0
        while rows := self.db.execute(sql, *values, last, skip):
            for row in map(dict, rows):
                last = row.pop("id")
                skip = 0
                row["tool_uses"] = tuple(ToolUse(**use) for use in json.loads(row["tool_uses"]))
                yield row.pop("run"), Call(**row)

    def calls_of(self, run_id: int) -> list[Call]:
        return [call for _, call in self.calls(CallFilter([run_id]))]

    def calls_for_round(self, run_id: int, number: int) -> list[Call]:
        """List the calls that led to a round's move. In a conversation one may play many rounds."""
        sql = "SELECT ifnull(max(round), 0) FROM calls WHERE run = ? AND round <= ?"
        made_in = self.db.execute(sql, run_id, number)[0][0]
        return [call for _, call in self.calls(CallFilter([run_id], rounds=[made_in]))]

    def usage(self, runs: Sequence[AnyRun]) -> Usage:
        """The tokens of all these runs' calls, as far as they were counted."""
        where, values = CallFilter([run.id for run in runs]).sql()
        sql = f"SELECT total(input_tokens), total(output_tokens) FROM calls WHERE {where}"
        return Usage(*(min(int(total), MOST_TOKENS) for total in self.db.execute(sql, *values)[0]))

    def hosts(self, runs: Sequence[AnyRun]) -> dict[str, int]:
        """How many of these runs' answers each host served, where a router names it."""
        where, values = CallFilter([run.id for run in runs]).sql()
        sql = f"""
            SELECT host, count(*) FROM calls
            WHERE {where} AND host != '' AND outcome NOT IN ('failed', 'trial')
            GROUP BY host ORDER BY count(*) DESC, host
        """
        return dict(map(tuple, self.db.execute(sql, *values)))

    def answers_since(self, runs: Sequence[AnyRun], time: str) -> int:
        """Count these runs' calls after `time`, leaving out failed calls and imported runs."""
        where, values = CallFilter([run.id for run in runs if not run.recording]).sql()
        sql = f"SELECT count(*) FROM calls WHERE {where} AND at > ? AND outcome != 'failed'"
        return int(self.db.execute(sql, *values, time)[0][0])

    def count_calls(self, only: CallFilter) -> int:
        where, values = only.sql()
        count = "count(*)" if values else "ifnull(max(id), 0)"  # none is ever deleted
        return int(self.db.execute(f"SELECT {count} FROM calls WHERE {where}", *values)[0][0])

    def review(
        self, run_id: int, decision: Decision, reason: str = "", as_seen: Run | None = None
    ) -> None:
        """Accept or reject a run. Raises if it is being played, or cannot be accepted.

        With `as_seen`, only if nobody has decided on it or played it since it was shown.
        """
        if len(reason) > MAX_REASON:
            raise InputError(f"The reason is over {MAX_REASON:,} characters. Shorten it.")
        with self.db.transaction():
            run = self.run(run_id)
            if as_seen and _reviewed(run) != _reviewed(as_seen):
                raise InputError(
                    f"Run {run_id} was played on or decided elsewhere, so nothing was changed. It "
                    f"is now {run.decision or 'not reviewed'}. Look again, and then decide."
                )
            if run.active:
                raise InputError(f"Run {run_id} is still being played. Let it finish, or stop it.")
            if decision == "accepted" and not run.can_be_accepted:
                raise InputError(
                    f"Run {run_id} stopped after {run.rounds} of {run.setup.horizon} rounds, so "
                    "it cannot be accepted. Resume it, or reject it."
                )
            self.add_review(run_id, Review(now(), run.rounds, decision, reason))

    def review_all(self, runs: Sequence[Run], decision: Decision, reason: str = "") -> None:
        """Give every run the same decision, or none if any is refused or has changed."""
        with self.db.transaction():
            for run in runs:
                self.review(run.id, decision, reason, as_seen=run)

    def add_review(self, run_id: int, review: Review) -> None:
        """Store a review as it is, without the checks that `review` makes."""
        self.db.insert("reviews", [{"run": run_id, **vars(review)}])

    def reviews(self, run_id: int) -> list[Review]:
        sql = "SELECT at, rounds, decision, reason FROM reviews WHERE run = ? ORDER BY id"
        return [Review(*row) for row in self.db.execute(sql, run_id)]

    def send(self, run_id: int, command: Command) -> None:
        """Tell the run's owner, in whichever process, what to do next. A stop is final."""
        if command in STOPS:
            self._stopped.add(run_id)
        allowed = "(command NOT IN ('stop', 'forget', 'abandon') OR ?1 = 'abandon')"
        self.db.execute(
            f"UPDATE runs SET command = ?1 WHERE id = ?2 AND {allowed}", command, run_id
        )

    def command(self, run_id: int) -> Command:
        """Read what the run's owner has been told to do next."""
        command: Command = self.db.execute("SELECT command FROM runs WHERE id = ?", run_id)[0][0]
        return "stop" if run_id in self._stopped and command not in STOPS else command

    def take_command(self, run_id: int) -> Command:
        """Take the owner's next command. A step is given once, and leaves a pause behind."""
        if (command := self.command(run_id)) == "step":
            sql = "UPDATE runs SET command = 'pause' WHERE id = ? AND command = 'step'"
            self.db.execute(sql, run_id)
        return command

    def set_status(self, run_id: int, status: Status, message: str = "") -> None:
        """Set a run's status and message, unless it is complete.

        If the write fails, as on a full disk, they still hold within this process.
        """
        [(rounds,)] = self.db.execute("SELECT rounds FROM runs WHERE id = ?", run_id)
        self._unwritten[run_id, rounds] = status, message
        sql = """
            UPDATE runs SET status = ?, message = ?, waiting = ''
            WHERE id = ? AND status != 'complete'
        """
        self.db.execute(sql, status, message, run_id)
        self._unwritten.pop((run_id, rounds), None)

    def set_waiting(self, run_id: int, waiting: Waiting) -> None:
        """Record that the run is waiting, until its next call or status is stored."""
        sql = "UPDATE runs SET waiting = ? WHERE id = ?"
        self.db.execute(sql, json.dumps(vars(waiting)), run_id)

    def starting(self, what: str = "") -> AbstractContextManager[None]:
        """Return the lock that a tab or process holds while it chooses and claims what to play."""
        return self._owners.one_at_a_time(f"Starting {what}".strip())

    def claim(
        self, run_id: int, command: Command, also: Callable[[], None] = lambda: None
    ) -> BaseFileLock:
        """Become the run's one owner, until the lock is released or this process dies.

        What `also` writes is kept only if the claim succeeds.
        """
        with self._owners.claim(f"Run {run_id}") as lock:
            self._stopped.discard(run_id)
            sql = "UPDATE runs SET command = ?, kills = kills + (status = 'running') WHERE id = ?"
            self.db.execute(sql, command, run_id)
            also()
            self.set_status(run_id, "paused" if command == "pause" else "running")
        return lock

    def _checked_run(self, run: AnyRun) -> AnyRun:
        """Correct the status of a run that is stored as active. With no owner, it was killed."""
        if not run.active:
            return run
        if unwritten := self._unwritten.get((run.id, run.rounds)):
            return replace(run, status=unwritten[0], message=unwritten[1])
        if self._owners.is_owned(f"Run {run.id}"):
            return run
        run = self._rows.one(run.id) or run  # it may have ended properly, just now
        return replace(run, status="stopped", message=INTERRUPTED) if run.active else run


class Snapshot(Store):
    """A read-only store, fixed at one moment. A run that was being played stands as stopped."""

    def _checked_run(self, run: AnyRun) -> AnyRun:
        run = super()._checked_run(run)
        return replace(run, status="stopped", message=STILL_PLAYING) if run.active else run


def _compact(record: object) -> str:
    return json.dumps(record, separators=(",", ":"), ensure_ascii=False)


def _reviewed(run: Run) -> tuple[object, ...]:
    """Return the parts of a run that must not change between showing it and deciding on it."""
    return run.rounds, run.decision, run.decision_reason
