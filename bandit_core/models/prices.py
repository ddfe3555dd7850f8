"""What calls cost, from the price list that ships with genai-prices. Unknown is never zero."""

from dataclasses import dataclass
from typing import Any

from bandit_core.models.messages import Usage
from bandit_core.models.player import Model, is_loopback
from bandit_core.settings import Json

HIDDEN_TOKENS = 1_000  # a provider's own preamble for tools and schemas


@dataclass(frozen=True)
class Estimate:
    """Of a run, before any call. None is unknown."""

    calls: int
    likely_usd: float | None
    ceiling_usd: float | None  # if every turn were used, and every answer ran to the token cap


def cost_usd(model: Model, usage: Usage | None) -> float | None:
    if usage and model.input_price is not None and model.output_price is not None:
        spent = usage.input_tokens * model.input_price + usage.output_tokens * model.output_price
        return spent / 1e6
    if not model.hosted:
        return 0.0 if is_loopback(model.base_url) and model.input_price is None else None
    if usage is None:
        return None
    import genai_prices  # slow to import, and only a paid model needs it

    try:
        used = genai_prices.Usage(**vars(usage))
        listed = model.hosted.price_list or model.provider
        price = genai_prices.calc_price(used, model.model, provider_id=listed)
    except (LookupError, ValueError):
        return None
    return float(price.total_price)


def most_usd(model: Model, request_bytes: int) -> float | None:
    """A call's worst case: every byte a token written to the cache, and the longest answer."""
    sent = request_bytes + HIDDEN_TOKENS
    return cost_usd(model, Usage(sent, model.max_tokens or 0, 0, sent))


def reported_usd(usage: Json) -> float | None:
    """What the server says that it charged, as OpenRouter does."""
    parts: list[Any] = [usage.get("cost")]
    if usage.get("is_byok"):  # the user's own account upstream pays the rest
        parts.append(usage["cost_details"]["upstream_inference_cost"])
    amounts = [it for it in parts if type(it) in (int, float) and 0 <= it < 1e6]
    return float(sum(amounts)) if len(amounts) == len(parts) else None


def has_price(model: Model) -> bool:
    return cost_usd(model, Usage(1, 1)) is not None


def dollars(amount: float | None) -> str:
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"
