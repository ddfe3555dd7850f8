"""Frozen plans, with their caps, the runs that they adopted, and where their groups stopped."""

import json
from collections.abc import Callable, Sequence
from dataclasses import replace

from filelock import BaseFileLock

from bandit_core.errors import InputError
from bandit_core.models.messages import now
from bandit_core.store.budgets import CHANGED_ELSEWHERE, Budgets
from bandit_core.store.database import Database
from bandit_core.store.ownership import Owners
from bandit_core.store.records import Adoption, Cap, EarlyStop, Reuse, Study


class Studies:
    """Reads and writes the stored studies."""

    def __init__(self, db: Database, budgets: Budgets, owners: Owners) -> None:
        self._db = db
        self._budgets = budgets
        self._owners = owners
        # What the file would not take, as on a full disk, still holds within this process.
        self._unwritten: dict[tuple[str, int], str] = {}  # by study and its calls
        self._paused: set[str] = set()

    def ids(self) -> list[str]:
        """List the studies' ids, oldest first."""
        return [row[0] for row in self._db.execute("SELECT id FROM studies ORDER BY created_at")]

    def add(
        self,
        study: str,
        frozen: str,
        rule: int,
        created_at: str = "",
        recording: bool = False,
        reuse: Reuse = "nothing",
    ) -> None:
        """Store a new study, with a budget that has no cap yet."""
        with self._db.transaction():
            row: dict[str, object] = {
                "id": study,
                "frozen": frozen,
                "rule": rule,
                "created_at": created_at or now(),
            }
            row |= {"budget": self._budgets.add(None), "recording": recording, "reuse": reuse}
            self._db.insert("studies", [row])

    def get(self, study: str) -> Study:
        rows = self._db.execute("SELECT * FROM studies WHERE id = ?", study)
        if not rows:
            raise InputError(
                f"There is no study {study}. There are: {', '.join(self.ids()) or 'none'}."
            )
        sql = "SELECT at, budget_usd, max_calls FROM caps WHERE study = ? ORDER BY rowid"
        caps = tuple(Cap(*row) for row in self._db.execute(sql, study))
        row = {**rows[0], "caps": caps, "stops": tuple(json.loads(rows[0]["stops"]))}
        row |= {name: tuple(json.loads(row[name])) for name in ("early_stops", "seen_groups")}
        del row["adopts"]  # which `reuse` has replaced
        found = Study(**row, active=self._owners.is_owned(f"Study {study}"))
        return replace(found, message=self._unwritten.get(self._reached(study), found.message))

    def _reached(self, study: str) -> tuple[str, int]:
        """Return the study's id and its number of calls: the key of an unwritten message."""
        sql = "SELECT calls FROM budgets JOIN studies ON budget = budgets.id WHERE studies.id = ?"
        return study, self._db.execute(sql, study)[0][0]

    def answers(self, study: str) -> tuple[int, int]:
        """How many answers its own runs have had, and how many of those were invalid."""
        sql = "SELECT total(calls), total(invalid) FROM runs WHERE study = ?"
        answers, invalid = self._db.execute(sql, study)[0]
        return int(answers), int(invalid)

    def adopt(self, run_id: int, adoption: Adoption) -> None:
        sql = "INSERT OR IGNORE INTO adoptions VALUES (?, ?, ?, ?)"
        self._db.execute(sql, adoption.study, run_id, adoption.origin, adoption.second_look)

    def adoptions(self, study: str) -> dict[int, Adoption]:
        """Return the study's adoptions, by run id."""
        sql = "SELECT run, origin, second_look FROM adoptions WHERE study = ? ORDER BY run"
        rows = self._db.execute(sql, study)
        return {run: Adoption(study, origin, bool(again)) for run, origin, again in rows}

    def set_stops(self, study: str, stops: Sequence[int | None]) -> None:
        """Record, for each group, the number of seeds at which a look stopped it, or None."""
        self._db.execute("UPDATE studies SET stops = ? WHERE id = ?", json.dumps(stops), study)

    def set_early_stops(self, study: str, causes: Sequence[EarlyStop]) -> None:
        """Record the causes for which a standard test may still stop early."""
        sql = "UPDATE studies SET early_stops = ? WHERE id = ?"
        self._db.execute(sql, json.dumps(causes), study)

    def set_seen_groups(self, study: str, groups: Sequence[int]) -> None:
        """Record the indices of the groups that play seeds whose results were already seen."""
        sql = "UPDATE studies SET seen_groups = ? WHERE id = ?"
        self._db.execute(sql, json.dumps(groups), study)

    def set_cap(self, study: str, cap: Cap) -> None:
        """Put a new cap in force, and add it to the study's history of caps."""
        with self._db.transaction():
            self._db.insert("caps", [{"study": study, **vars(cap)}])
            self._budgets.set_cap(self.get(study).budget, cap.budget_usd, cap.max_calls)

    def set_written_caps(self, study: str, amounts: tuple[float | None, int | None]) -> None:
        """Record the caps that the plan's file gives, so that a later edit can be noticed."""
        sql = "UPDATE studies SET written_caps = ? WHERE id = ?"
        self._db.execute(sql, json.dumps(amounts), study)

    def are_written_caps(self, study: str, amounts: tuple[float | None, int | None]) -> bool:
        """Whether these are the caps that the plan's file gave when it was last run."""
        return self.get(study).written_caps == json.dumps(amounts)

    def claim(
        self,
        study: str,
        frozen: str,
        rule: int,
        source: str,
        reuse: Reuse,
        cap: Cap,
        old: Cap | None,
        if_new: Callable[[], None] = lambda: None,
    ) -> BaseFileLock:
        """Become the study's one owner. A new one is frozen, together with what `if_new` writes.

        A known one's cap changes only from `old`: the one that whoever asks for it has seen.
        """
        with self._owners.claim(f"Study {study}") as lock:
            self._paused.discard(study)
            if study not in self.ids():
                self.add(study, frozen, rule, reuse=reuse)
                self.set_written_caps(study, cap.amounts)
                self.set_cap(study, cap)
                if_new()
            elif old and old.amounts != cap.amounts:
                if self.get(study).caps[-1].amounts != old.amounts:
                    raise InputError(CHANGED_ELSEWHERE)
                self.set_cap(study, cap)
            sql = "UPDATE studies SET pausing = false, reuse = ? WHERE id = ?"
            self._db.execute(sql, reuse, study)
            sql = "UPDATE studies SET source = ? WHERE id = ? AND source = ''"
            self._db.execute(sql, source, study)
            self.set_message(study, "")
        return lock

    def written_as(self, source: str) -> str | None:
        """Find the id of the study whose plan, as it was written, has the hash `source`."""
        rows = self._db.execute("SELECT id FROM studies WHERE source = ? AND source != ''", source)
        return rows[0][0] if rows else None

    def pause(self, study: str) -> None:
        """Ask the study's owner, in whichever process, to pause."""
        self._paused.add(study)
        self._db.execute("UPDATE studies SET pausing = true WHERE id = ?", study)

    def is_pausing(self, study: str) -> bool:
        sql = "SELECT pausing FROM studies WHERE id = ?"
        return study in self._paused or bool(self._db.execute(sql, study)[0][0])

    def set_message(self, study: str, message: str) -> None:
        """Record what holds the study up. If the write fails, it still holds in this process."""
        self._unwritten[reached := self._reached(study)] = message
        self._db.execute("UPDATE studies SET message = ? WHERE id = ?", message, study)
        self._unwritten.pop(reached, None)
