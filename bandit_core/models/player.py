"""Who plays. Every field is part of a run's group: change one, and the runs are kept apart."""

from dataclasses import dataclass
from functools import lru_cache
from ipaddress import ip_address
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from bandit_core.errors import checked

Effort = Literal["low", "medium", "high"]


@dataclass(frozen=True)
class Provider:
    name: str
    url: str = ""  # a hosted one's own, to which alone its key goes
    key_variable: str = ""


# A model's provider has the file of its id in `providers`.
PROVIDERS = {
    "anthropic": Provider("Anthropic", "https://api.anthropic.com", "ANTHROPIC_API_KEY"),
    "openai": Provider("OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY"),
    "local": Provider("Local server"),
    "comparator": Provider("No AI"),
    "person": Provider("You"),
}
HOSTED = {id_: provider for id_, provider in PROVIDERS.items() if provider.url}
NO_AI = ("comparator", "person")

# Thinking counts towards the token cap, so any model that may think gets room for it.
ROOM_TO_THINK, ROOM_TO_ANSWER = 16_000, 4_096


@dataclass(frozen=True)
class Offer:
    provider: str
    effort: Effort | None = None  # some models reject the option
    max_tokens: int = ROOM_TO_THINK


OFFERED = {
    "claude-haiku-4-5": Offer("anthropic", max_tokens=ROOM_TO_ANSWER),
    "claude-haiku-5-5": Offer("anthropic"),
    "claude-sonnet-5-5": Offer("anthropic", effort="low"),
    "gpt-6-luna": Offer("openai", effort="low"),
    "gpt-5.4-mini": Offer("openai", effort="low"),
}


class Player(BaseModel):
    """Build one with `make_player`, which fills in the model's defaults."""

    model_config = ConfigDict(frozen=True, extra="forbid", str_strip_whitespace=True)

    provider: str
    model: str = Field(min_length=1, max_length=300)
    base_url: str = Field("", max_length=300)
    effort: Effort | None = None
    max_tokens: int | None = Field(None, ge=16, le=128_000)
    prompt_version: Literal[1] = 1
    shuffle_labels: bool = False  # by the seed, so that a liking for one number averages out
    # Variants of the prompt.
    told_of_change: bool = False
    reason_first: bool = False
    hide_pending: bool = False
    system_prompt: str = Field("", max_length=20_000)  # the user's own
    # Dollars a million tokens, for a model that the price list lacks.
    input_price: float | None = Field(None, ge=0, le=10_000)
    output_price: float | None = Field(None, ge=0, le=10_000)

    @field_validator("provider")
    @classmethod
    def _check_provider(cls, provider: str) -> str:
        if provider not in PROVIDERS:
            raise ValueError(f"choose one of {', '.join(PROVIDERS)}")
        return provider

    @model_validator(mode="after")
    def _check_endpoint(self) -> Self:
        if self.is_model:
            check_endpoint(self.provider, self.base_url)
        elif self.model_dump(exclude_defaults=True).keys() != {"provider", "model"}:
            raise ValueError("A comparator or a person takes none of a model's settings")
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("Give both an input price and an output price")
        return self

    @property
    def is_model(self) -> bool:
        return self.provider not in NO_AI

    @property
    def endpoint(self) -> str:
        """The provider's name, or the host where that is not the provider's own."""
        provider = PROVIDERS[self.provider]
        official = provider.url and self.base_url == provider.url
        return provider.name if official else urlsplit(self.base_url).netloc


def make_player(provider: str, model: str, base_url: str | None = None, **given: object) -> Player:
    offer = OFFERED.get(model.strip())
    defaults: dict[str, object] = {}
    if offer and offer.provider == provider:
        defaults = {"effort": offer.effort, "max_tokens": offer.max_tokens}
    elif provider not in NO_AI:
        defaults = {"max_tokens": ROOM_TO_THINK}
    fields = {"provider": provider, "model": model, "base_url": tidy_url(provider, base_url)}
    settings = {name: value for name, value in given.items() if value is not None}
    with checked():
        return Player.model_validate(fields | defaults | settings)


PERSON = Player(provider="person", model="person")


def tidy_url(provider: str, base_url: str | None) -> str:
    return (base_url or "").strip().rstrip("/") or (
        HOSTED[provider].url if provider in HOSTED else ""
    )


def check_endpoint(provider: str, base_url: str) -> None:
    """A provider's key may go to that provider or stay on this machine, and nowhere else."""
    try:
        url = urlsplit(base_url)
        well_formed = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        well_formed = False
    if not well_formed or not base_url.isprintable() or " " in base_url:
        raise ValueError("Give the server's base URL, such as http://127.0.0.1:11434/v1")
    if "@" in url.netloc or url.query or url.fragment:
        raise ValueError(
            "The base URL is stored with each run, so it may hold no password, query or "
            "fragment. Give the server's key in the app's sidebar"
        )
    official = PROVIDERS[provider].url
    if official and base_url != official and not is_loopback(base_url):
        raise ValueError(
            f"Your {PROVIDERS[provider].name} key goes only to {official} or a loopback "
            "address. For another server, choose the local provider"
        )


@lru_cache(maxsize=100)
def is_loopback(base_url: str) -> bool:
    host = urlsplit(base_url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
