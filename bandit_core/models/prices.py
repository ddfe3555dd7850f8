"""What calls cost, from the price list that ships with genai-prices. Unknown is never zero."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeVar

from bandit_core.models.endpoint import UNNAMED, Model, is_loopback
from bandit_core.models.messages import Usage
from bandit_core.settings import Json

HIDDEN_TOKENS = 1_000  # a provider's own preamble for tools and schemas
ASSUMED_PRICES = {"input_price": 15, "output_price": 75}  # dollars a million tokens
MAKER = re.compile(r"^.*(/|anthropic\.)")
NEVER_OPEN = re.compile(r"claude|gemini|grok|gpt-\d|o\d", re.I)  # their weights are not public

MANY_PULLS = 20  # in one turn, for the low end of an agent's estimate

M = TypeVar("M", bound=Model)


@dataclass(frozen=True)
class Estimate:
    """A run's expected calls and cost, before it is played. None is unknown."""

    calls: int
    likely_usd: float | None
    ceiling_usd: float | None  # if every turn were used, and every answer ran to the token cap
    least_usd: float | None = None  # of an agent that makes many pulls a turn, where it may
    from_calls: int = 0  # of the player's own that it was measured on

    @property
    def usd_a_call(self) -> float:
        """The likely cost of one call, or 0 where that is unknown."""
        return (self.likely_usd or 0) / max(self.calls, 1)


def cost_usd(model: Model, usage: Usage | None, at_any_time: bool = False) -> float | None:
    """What these tokens cost, by the user's prices or else the price list. None is unknown.

    `at_any_time` takes the dearest of the prices that change with the hour or the date.
    """
    if usage and model.input_price is not None and model.output_price is not None:
        spent = usage.input_tokens * model.input_price + usage.output_tokens * model.output_price
        return spent / 1e6
    if model.input_price is not None:  # and no count of its tokens
        return 0.0 if model.input_price == model.output_price == 0 else None
    if is_taken_as_free(model):
        return 0.0
    if usage is None or not (listed := _listed_as(model)):
        return None
    return _listed_usd(*listed, usage, at_any_time)


def is_taken_as_free(model: Model) -> bool:
    """Whether the model runs on this machine, with no price given, and is not known to be paid."""
    local = not model.hosted and is_loopback(model.base_url)
    return local and model.input_price is None and not _listed_as(model)


def _listed_as(model: Model) -> tuple[str, str | None] | None:
    """The id to look up in the price list, and its provider's there. None if it seems free."""
    if model.hosted:
        return model.model, model.hosted.price_list or model.provider
    # Any other server may be a proxy, which may put the maker's name before the model's.
    # A named server, or a tag such as ":7b", means open weights that run here for nothing.
    id_ = MAKER.sub("", model.model)
    if NEVER_OPEN.match(id_):
        return id_.partition(":")[0], None
    return (id_, None) if model.provider == UNNAMED and ":" not in id_ and _is_listed(id_) else None


@lru_cache(maxsize=100)
def _is_listed(id_: str) -> bool:
    return _listed_usd(id_, None, Usage(1, 1)) is not None


def _listed_usd(
    id_: str, provider: str | None, usage: Usage, at_any_time: bool = False
) -> float | None:
    """What these tokens cost by the price list, or None if the model is not in it.

    `at_any_time` takes the dearest of the prices that change with the hour or the date.
    """
    import genai_prices  # slow to import

    try:
        used = genai_prices.Usage(**vars(usage))
        now = genai_prices.calc_price(used, id_, provider_id=provider)
    except (LookupError, ValueError):
        return None
    others = now.model.prices if at_any_time and isinstance(now.model.prices, list) else []
    return float(
        max([now.total_price, *(other.prices.calc_price(used)["total_price"] for other in others)])
    )


@lru_cache(maxsize=1_000)  # a price takes a millisecond to work out, and requests repeat in size
def most_usd(model: Model, request_bytes: int) -> float:
    """A call's worst case: every byte a token at its dearest, and the longest answer."""
    sent, said = request_bytes + HIDDEN_TOKENS, model.max_tokens or 0
    ways = (Usage(sent, said), Usage(sent, said, sent), Usage(sent, said, 0, sent))
    return max(cost_usd(with_a_price(model), usage, at_any_time=True) or 0 for usage in ways)


def with_a_price(model: M) -> M:
    """The model, given high assumed prices if its own are unknown. It is for caps alone."""
    return model if has_price(model) else model.model_copy(update=ASSUMED_PRICES)


def reported_usd(usage: Json) -> float | None:
    """What the server says that it charged, as OpenRouter does."""
    parts: list[Any] = [usage.get("cost")]
    if usage.get("is_byok"):  # the user's own account upstream pays the rest
        parts.append(usage["cost_details"]["upstream_inference_cost"])
    amounts = [part for part in parts if type(part) in (int, float) and 0 <= part < 1e6]
    return float(sum(amounts)) if len(amounts) == len(parts) else None


@lru_cache(maxsize=100)
def has_price(model: Model) -> bool:
    return cost_usd(model, Usage(1, 1)) is not None


def is_free(model: Model) -> bool:
    """Whether its calls are expected to cost nothing, by its price or by where it runs."""
    return cost_usd(model, Usage(1, 1)) == 0


def dollars(amount: float | None) -> str:
    """Format a cost for display, with four decimals below 10 cents."""
    if amount is None:
        return "unknown"
    if 0 < amount < 0.0001:
        return "under $0.0001"
    return f"${amount:,.4f}" if 0 < amount < 0.1 else f"${amount:,.2f}"


def cap_dollars(cap: float) -> str:
    """Format a cap for display with every digit, since it is what somebody typed."""
    return f"${cap:,.2f}" if round(cap, 2) == cap else f"${cap:,.10f}".rstrip("0")
