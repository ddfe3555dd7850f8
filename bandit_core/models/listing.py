"""The models that a Chat Completions server offers, with their prices where it gives them."""

from contextlib import suppress

from bandit_core.models.endpoint import Model, is_loopback
from bandit_core.models.exchange import UNREADABLE, exchange, expecting_api_reply, http_client
from bandit_core.models.keys import check_key
from bandit_core.settings import Json

MAX_BYTES = 20_000_000

Prices = tuple[float, float]  # dollars a million tokens, in and out


def list_models(base_url: str, key: str) -> dict[str, Prices | None]:
    """Ask the server for its models. Return each id with its prices, or None if it gives none."""
    check_key(Model(provider="local", model="any", base_url=base_url), key)
    address, mark, query = base_url.partition("?")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    seconds = 3 if is_loopback(base_url) else 10
    with http_client(base_url, seconds, MAX_BYTES) as http:
        body = exchange(
            lambda: http.get(f"{address}/models{mark}{query}", headers=headers),
            key,
            seconds,
            most_bytes=MAX_BYTES,
        )
    with expecting_api_reply(body):
        # Gemini lists an id with a prefix that its price list and its requests do without.
        return {
            str(listed["id"]).removeprefix("models/"): _prices(listed)
            for listed in body["data"] or []
        }


def _prices(listed: Json) -> Prices | None:
    """A listed model's input and output prices in dollars a million tokens, if it has any.

    OpenRouter's are by the token, and negative where they vary. Together's are a million's.
    """
    with suppress(*UNREADABLE):
        pricing = listed["pricing"]
        names, scale = (
            (("prompt", "completion"), 1e6) if "prompt" in pricing else (("input", "output"), 1)
        )
        one, other = (round(float(pricing[name]) * scale, 6) for name in names)
        # Together lists 0 for a model that it bills by the hour.
        if min(one, other) >= 0 and (one or other or scale > 1):
            return one, other
    return None
