"""What has been learnt of each server, model and token cap, and the record of connection tests."""

import json
from collections.abc import Sequence
from typing import Any

from bandit_core.models.dialect import Dialect
from bandit_core.models.endpoint import Model
from bandit_core.models.messages import Call, now
from bandit_core.players.player import ServedModel
from bandit_core.settings import Json
from bandit_core.store.database import Database


class Servers:
    """Reads and writes what has been learnt of each server and model."""

    def __init__(self, db: Database) -> None:
        self._db = db
        # The model that first answered in each study or lone run, before that call is stored.
        self.first_answers: dict[object, str] = {}

    def dialect(self, model: ServedModel) -> Dialect | None:
        """Return the form of request that has worked for the model, or None if none has yet.

        The game with tools has its own.
        """
        text = self._get(_dialect_name(model))
        return None if text is None else Dialect.read(text)

    def set_dialect(self, model: ServedModel, dialect: Dialect) -> None:
        sql = "INSERT OR REPLACE INTO servers VALUES (?, ?)"
        self._db.execute(sql, _dialect_name(model), dialect.text)

    def forget_dialect(self, model: Model) -> None:
        """Forget the model's form of request, except that of the game with tools."""
        self._db.execute("DELETE FROM servers WHERE server = ?", _name(model, "dialect", False))

    def tokens_a_minute(self, model: Model) -> int:
        """Return the account's limit on tokens a minute, or 0 if it is not known.

        It is known once the server has refused a request as too large for it.
        """
        return int(self._get(_name(model, "tokens a minute")) or 0)

    def set_tokens_a_minute(self, model: Model, limit: int) -> None:
        sql = "INSERT OR REPLACE INTO servers VALUES (?, ?)"
        self._db.execute(sql, _name(model, "tokens a minute"), limit)

    def markup(self, model: Model) -> float:
        """The most that a call has cost, as a multiple of what our price for it allows."""
        return float(self._get(_markup_name(model)) or 1)

    def raise_markup(self, model: Model, markup: float) -> None:
        """Store this markup for the model, unless a higher one is stored."""
        sql = (
            "INSERT INTO servers VALUES (?1, ?2) ON CONFLICT DO UPDATE SET learnt = max(learnt, ?2)"
        )
        self._db.execute(sql, _markup_name(model), markup)

    def _get(self, name: str) -> Any:
        rows = self._db.execute("SELECT learnt FROM servers WHERE server = ?", name)
        return rows[0][0] if rows else None

    def add_check(self, player: str, calls: Sequence[Call]) -> None:
        """Record the calls of a connection test."""
        logged = json.dumps(list(map(vars, calls)), default=vars)
        self._db.insert("checks", [{"at": now(), "player": player, "calls": logged}])

    def checks(self) -> list[Json]:
        """List the connection tests with their calls, oldest first."""
        rows = self._db.execute("SELECT * FROM checks ORDER BY rowid")
        return [{**row, "calls": json.loads(row["calls"])} for row in map(dict, rows)]


def _name(model: Model, *topic: object) -> str:
    """Return the key under which one fact about a model is stored."""
    return json.dumps([model.provider, model.base_url, model.model, model.max_tokens, *topic])


def _markup_name(model: Model) -> str:
    return _name(model, "markup", model.input_price, model.output_price)


def _dialect_name(model: ServedModel) -> str:
    return _name(model, "dialect", model.converses)
