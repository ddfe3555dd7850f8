"""What calls cost, from the price list that ships with genai-prices. Unknown is never zero."""

from bandit_core.models.messages import Usage
from bandit_core.models.player import Player, is_loopback


def cost_usd(player: Player, usage: Usage | None) -> float | None:
    if usage and player.input_price is not None and player.output_price is not None:
        spent = usage.input_tokens * player.input_price + usage.output_tokens * player.output_price
        return spent / 1e6
    if player.provider == "local":
        return 0.0 if is_loopback(player.base_url) and player.input_price is None else None
    if usage is None:
        return None
    import genai_prices  # slow to import, and only a paid model needs it

    try:
        used = genai_prices.Usage(**vars(usage))
        price = genai_prices.calc_price(used, player.model, provider_id=player.provider)
    except (LookupError, ValueError):
        return None
    return float(price.total_price)


def has_price(player: Player) -> bool:
    return not player.is_model or cost_usd(player, Usage(1, 1)) is not None
