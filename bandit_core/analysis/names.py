"""How players and verdicts are put into words, alike on the pages and the command line."""

from collections import Counter
from collections.abc import Sequence

from bandit_core.analysis.intervals import MIN_SEEDS, Interval, Paired
from bandit_core.analysis.measures import Measure
from bandit_core.models.player import Player
from bandit_core.models.prices import Estimate
from bandit_core.policies.comparators import COMPARATORS

EXPLORATORY = (
    "These verdicts are exploratory: a person chose which runs to accept and when to stop, and "
    "there is no correction for the number of comparators. An open verdict gives the fresh seeds "
    "that would probably settle it."
)


def player_name(player: Player) -> str:
    if not player.is_model:
        return f"{COMPARATORS[player.model].name} (no AI)"
    return f"{player.model} ({player.endpoint})"


def distinct_names(players: Sequence[Player]) -> dict[Player, str]:
    """A name for each player, with the settings that set it apart from any namesake."""
    names = {player: player_name(player) for player in players}
    distinct = {}
    for player, name in names.items():
        namesakes = [other.model_dump() for other in names if names[other] == name]
        settings = [
            f"{field.replace('_', ' ')} {value}"
            for field, value in player.model_dump().items()
            if any(other[field] != value for other in namesakes)
        ]
        distinct[player] = ", ".join([name, *settings])
    return distinct


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def estimate_text(estimate: Estimate) -> str:
    calls = f"{estimate.calls:,} calls"
    if estimate.likely_usd is None:
        return f"{calls}, at a price that is not known. Check it with the provider first."
    if estimate.likely_usd == 0:
        return f"{calls} to a server on this machine, counted as free."
    return (
        f"About {dollars(estimate.likely_usd)} for {calls}, and {dollars(estimate.ceiling_usd)} "
        "if every answer ran to the token cap."
    )


def interval_text(interval: Interval | None, style: str = ".1f") -> str:
    return f"[{interval.low:{style}}, {interval.high:{style}}]" if interval else ""


def measure_text(measure: Measure | None, style: str = ".1f") -> str:
    if measure is None:
        return "n/a"
    return f"{measure.mean:{style}} {interval_text(measure.interval, style)}".strip()


def verdict_text(paired: Paired) -> str:
    if paired.verdict == "too few seeds":
        return f"none below {MIN_SEEDS} seeds"
    if paired.verdict != "open":
        return paired.verdict
    seeds = paired.seeds_to_settle
    if seeds is None or seeds > 1_000:
        return "open: too close to settle"
    return f"open: about {seeds} fresh seeds"


def paired_row(rival: str, paired: Paired) -> dict[str, str]:
    """A row of a table: the intervals where there are any, and otherwise each seed's figure."""
    evidence = {"By seed": ", ".join(f"{value:+.1f}" for value in paired.differences)}
    if paired.bootstrap:
        evidence = {
            "95% bootstrap": interval_text(paired.bootstrap, "+.1f"),
            "95% t-interval": interval_text(paired.t, "+.1f"),
        }
    return {
        "Against": rival,
        "Difference": f"{paired.mean:+.1f}",
        **evidence,
        "Verdict": verdict_text(paired),
    }


def left_out_text(left_out: Counter[str]) -> str:
    kinds = dict.fromkeys(["rejected", "superseded", *left_out])
    return "Runs left out: " + ", ".join(f"{left_out[kind]} {kind}" for kind in kinds) + "."
