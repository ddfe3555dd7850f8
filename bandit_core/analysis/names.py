"""How players and verdicts are put into words, alike on the pages and the command line."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import lru_cache

from bandit_core.analysis.intervals import MIN_SEEDS, Interval, Paired
from bandit_core.analysis.measures import Measure
from bandit_core.models.player import ROOM_TO_ANSWER, ROOM_TO_THINK, Player
from bandit_core.policies.comparators import COMPARATORS

EXPLORATORY = (
    "These verdicts are exploratory: a person chose which runs to accept and when to stop, and "
    "there is no correction for the number of comparators. An open verdict gives the size of a "
    "new experiment, on unplayed seeds, that would probably settle it."
)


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


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5_400 else f"{seconds / 3_600:.1f} h"


def interval_text(interval: Interval | None, style: str = ".1f") -> str:
    return f"[{interval.low:{style}}, {interval.high:{style}}]" if interval else ""


def measure_text(measure: Measure | None, style: str = ".1f") -> str:
    if measure is None:
        return "n/a"
    return f"{measure.mean:{style}} {interval_text(measure.interval, style)}".strip()


def verdict_text(paired: Paired) -> str:
    if paired.verdict == "too few seeds":
        return f"none below {MIN_SEEDS} seeds"
    if paired.verdict == "reference line":
        return "none: a reference line"
    if paired.verdict != "open":
        return paired.verdict
    seeds = paired.seeds_to_settle
    if seeds is None or seeds > 1_000:
        return "open: too close to settle"
    return f"open: about {seeds} fresh seeds"


def paired_row(against: str, paired: Paired) -> dict[str, str]:
    """A row of a table: the intervals where there are any, and otherwise each seed's figure."""
    evidence = {"By seed": ", ".join(f"{value:+.1f}" for value in paired.differences)}
    if paired.bootstrap:
        evidence = {
            "95% bootstrap": interval_text(paired.bootstrap, "+.1f"),
            "95% t-interval": interval_text(paired.t, "+.1f"),
        }
    return {
        "Against": against,
        "Difference": f"{paired.mean:+.1f}",
        **evidence,
        "Verdict": verdict_text(paired),
    }


def left_out_text(left_out: Counter[str]) -> str:
    kinds = dict.fromkeys(["rejected", "superseded", *left_out])
    return "Runs left out: " + ", ".join(f"{left_out[kind]} {kind}" for kind in kinds) + "."
