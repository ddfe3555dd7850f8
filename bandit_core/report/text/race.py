"""How players stand on one episode, in words."""

from collections.abc import Mapping

from bandit_core.analysis.intervals import tidy
from bandit_core.wording import counted


def race_result(
    regrets: Mapping[str, float], rounds: int, fallbacks: Mapping[str, int]
) -> tuple[str, str]:
    """Two texts: who won the episode, and the regrets behind that. Both mappings are by player."""
    totals = {
        name: round(tidy(regret), 1)
        for name, regret in sorted(regrets.items(), key=lambda pair: pair[1])
    }
    winners = [name for name, total in totals.items() if total == min(totals.values())]
    outcome = f"{winners[0]} wins" if len(winners) == 1 else f"{' and '.join(winners)} tie"
    each = "; ".join(f"{name} {total:.1f}" for name, total in totals.items())
    helped = [
        f"A random fallback played {n} of them for {name}." for name, n in fallbacks.items() if n
    ]
    over = f"{outcome} over {counted(rounds, 'round')}."
    return over, " ".join([*helped, f"Regret: {each}. One episode is partly luck."])
