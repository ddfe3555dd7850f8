"""How players stand on one episode, in words."""

from collections.abc import Mapping

from bandit_core.analysis.intervals import tidy
from bandit_core.wording import counted


def race_result(
    regrets: Mapping[str, float], rounds: int, fallbacks: Mapping[str, int]
) -> tuple[str, str]:
    """Who won, and the figures behind that."""
    totals = {
        name: round(tidy(it), 1) for name, it in sorted(regrets.items(), key=lambda it: it[1])
    }
    winners = [name for name, it in totals.items() if it == min(totals.values())]
    outcome = f"{winners[0]} wins" if len(winners) == 1 else f"{' and '.join(winners)} tie"
    each = "; ".join(f"{name} {it:.1f}" for name, it in totals.items())
    helped = [f"A random fallback played {n} of them for {it}." for it, n in fallbacks.items() if n]
    over = f"{outcome} over {counted(rounds, 'round')}."
    return over, " ".join([*helped, f"Regret: {each}. One episode is partly luck."])
