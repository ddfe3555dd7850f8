"""What players are called, alike on the pages and the command line."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from bandit_core.models.player import ROOM_TO_ANSWER, ROOM_TO_THINK, Player
from bandit_core.policies.comparators import COMPARATORS


@lru_cache(maxsize=1_000)
def player_name(player: Player) -> str:
    """With any setting that is not the usual one, since each makes its own group."""
    if player.provider == "person":
        return "A person (no AI)"
    if not player.is_model:
        return f"{COMPARATORS[player.model].name} (no AI)"
    settings = player.model_dump(exclude={"provider", "model", "base_url"}, exclude_defaults=True)
    if player.max_tokens in (ROOM_TO_THINK, ROOM_TO_ANSWER):
        del settings["max_tokens"]
    if player.system_prompt:
        settings["system_prompt"] = f"#{zlib.crc32(player.system_prompt.encode()):x}"
    words = [
        name.replace("_", " ") + ("" if value is True else f" {value}")
        for name, value in settings.items()
    ]
    return f"{player.model} ({', '.join([player.endpoint, *words])})"


def player_kind(player: Player) -> str:
    return {"person": "a person", "comparator": "no AI"}.get(player.provider, "AI")


def distinct_names(players: Sequence[Player]) -> dict[Player, str]:
    """The same, with a number for any two that would still read alike."""
    names, taken = {}, Counter[str]()
    for player in dict.fromkeys(players):
        taken[name := player_name(player)] += 1
        names[player] = name if taken[name] == 1 else f"{name} {taken[name]}"
    return names


def numbered(names: Mapping[Player, str]) -> dict[str, str]:
    """Short names for charts, where the full ones would not fit."""
    return {name: f"Player {index + 1}" for index, name in enumerate(names.values())}
