"""Forgetting a key, which also stops whatever is using that key, in any process."""

import hashlib
from contextlib import suppress

from bandit_core.models import keys
from bandit_core.store import Store


class HeldKey:
    """A key in use. It can tell whether it has been forgotten since it was taken up."""

    def __init__(self, store: Store, text: str) -> None:
        # Sixteen bits of a hash tell a few keys apart, and are too few to find a key from.
        mark = hashlib.sha256(text.encode(errors="replace")).hexdigest()[:4]
        self.text = text
        self._tally = store.db.file.parent / "locks" / f"forgotten-{mark}"
        self._times = self._times_forgotten()

    def is_forgotten(self) -> bool:
        return bool(self.text) and self._times_forgotten() > self._times

    def announce_forgotten(self) -> None:
        """Tell every process that holds this key that it is forgotten, through a file."""
        self._tally.parent.mkdir(exist_ok=True)
        with self._tally.open("ab") as file:
            file.write(b".")

    def _times_forgotten(self) -> int:
        with suppress(OSError):
            return self._tally.stat().st_size
        return 0


def forget_key(store: Store, account: str, key: str, variable: str = "") -> None:
    """Stop every run that uses this key, and remove it from this device."""
    try:
        with store.db.explained():
            HeldKey(store, key).announce_forgotten()
    finally:
        keys.forget(account, key, variable)
