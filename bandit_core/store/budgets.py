"""Hard caps. A call's worst case is reserved before it is made, so no crash or race passes one."""

from bandit_core.store.database import Database
from bandit_core.store.records import Budget

CHANGED_ELSEWHERE = "The cap was changed elsewhere, so nothing was done. Look at it again."


class Budgets:
    """Reads and writes the caps on dollars and calls, and what is held against them."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def add(self, cap_usd: float | None, max_calls: int | None = None, held_usd: float = 0) -> int:
        """Create a budget, and return its id. None is no cap."""
        row = {"cap_usd": cap_usd, "max_calls": max_calls, "held_usd": held_usd}
        return self._db.insert("budgets", [row])

    def get(self, budget: int) -> Budget:
        return Budget(**self._db.execute("SELECT * FROM budgets WHERE id = ?", budget)[0])

    def spent_usd(self, budget: int) -> float:
        """Sum the known costs of the calls of the budget's runs."""
        sql = (
            "SELECT total(cost_usd) FROM calls WHERE run IN (SELECT id FROM runs WHERE budget = ?)"
        )
        return float(self._db.execute(sql, budget)[0][0])

    def set_cap(self, budget: int, cap_usd: float | None, max_calls: int | None = None) -> None:
        sql = "UPDATE budgets SET cap_usd = ?, max_calls = ? WHERE id = ?"
        self._db.execute(sql, cap_usd, max_calls, budget)

    def attach(self, budget: int, run_id: int) -> None:
        """Charge the run's calls to this budget."""
        self._db.execute("UPDATE runs SET budget = ? WHERE id = ?", budget, run_id)

    def reserve(self, budget: int, usd: float) -> bool:
        """Take one call and `usd` from the budget, if both fit."""
        sql = """
            UPDATE budgets SET held_usd = held_usd + ?1, calls = calls + 1
            WHERE id = ?2 AND (?1 = 0 OR ifnull(held_usd + ?1 <= cap_usd, true))
                AND ifnull(calls < max_calls, true)
            RETURNING id
        """
        return bool(self._db.execute(sql, usd, budget))

    def release(self, run_id: int, usd: float) -> None:
        """Give back what a run's call reserved and did not spend."""
        own = "SELECT budget FROM runs WHERE id = ?"
        self._db.execute(
            f"UPDATE budgets SET held_usd = held_usd - ? WHERE id = ({own})", usd, run_id
        )
