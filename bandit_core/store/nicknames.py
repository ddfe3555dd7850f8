"""The names that the user has given to players. They are for pages and charts, and in no log."""

import json

from bandit_core.errors import InputError
from bandit_core.players.player import Player, set_fields
from bandit_core.store.database import Database

MAX_NICKNAME = 30


class Nicknames:
    """Reads and writes the players' nicknames."""

    def __init__(self, db: Database) -> None:
        self._db = db

    def all(self) -> dict[str, str]:
        """Return every nickname, keyed by its player's `identity`."""
        return dict(map(tuple, self._db.execute("SELECT player, name FROM nicknames")))

    def give(self, player: Player, name: str) -> None:
        """Set a player's nickname. An empty one gives it back its own name."""
        if len(name) > MAX_NICKNAME or not name.isprintable():
            raise InputError(f"Give a name of one line, and at most {MAX_NICKNAME} characters.")
        sql = "INSERT OR REPLACE INTO nicknames VALUES (?, ?)"
        self._db.execute(sql, identity(player), name.strip())


def identity(player: Player) -> str:
    """Return the key under which a player's nickname is stored.

    It is the same for a model whether or not it plays as an agent.
    """
    return json.dumps(set_fields(player), sort_keys=True)
