"""What calls cost, from the price list that ships with genai-prices. Unknown is never zero."""

from dataclasses import asdict, dataclass

from bandit_core.models.answers import answer_schema
from bandit_core.models.messages import Usage
from bandit_core.models.player import ROOM_TO_THINK, Player, is_loopback
from bandit_core.models.prompts import round_prompt, system_prompt
from bandit_core.worlds.episode import Setup
from bandit_core.worlds.game import Game

ANSWER_TOKENS, THINKING_TOKENS = 30, 300


def cost_usd(player: Player, usage: Usage | None) -> float | None:
    if player.provider == "local":
        return 0.0 if is_loopback(player.base_url) else None
    if usage is None:
        return None
    import genai_prices  # slow to import, and only a paid model needs it

    try:
        used = genai_prices.Usage(**asdict(usage))
        price = genai_prices.calc_price(used, player.model, provider_id=player.provider)
    except (LookupError, ValueError):
        return None
    return float(price.total_price)


@dataclass(frozen=True)
class Estimate:
    calls: int
    likely_usd: float | None
    ceiling_usd: float | None  # if every answer ran to the token cap


def estimate(player: Player, setup: Setup) -> Estimate:
    # Prose takes about four characters a token; tables and JSON about two.
    dense = round_prompt(Game(setup, [0]).observe()) + str(answer_schema(setup.arms))
    sent = len(system_prompt(setup)) // 4 + len(dense) // 2
    cap = player.max_tokens or 0
    thinks = player.effort is not None or cap >= ROOM_TO_THINK

    def total(received: int) -> float | None:
        cost = cost_usd(player, Usage(sent, min(received, cap)))
        return None if cost is None else cost * setup.horizon

    return Estimate(setup.horizon, total(ANSWER_TOKENS + THINKING_TOKENS * thinks), total(cap))
