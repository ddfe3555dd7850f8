"""The model that plays: its provider, its server and its settings."""

from dataclasses import dataclass
from functools import lru_cache
from ipaddress import ip_address
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, Field, model_validator

from bandit_core.settings import Form, Json, setting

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
}
HOSTED = {id_: provider for id_, provider in PROVIDERS.items() if provider.url}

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


PRICE = "Dollars a million tokens, for a model that the price list lacks."


class Model(BaseModel):
    """A field's own default is "not set". `model_defaults` gives those of a new player."""

    provider: str
    model: str = Field(min_length=1, max_length=300)
    base_url: str = setting(
        "",
        "Server address",
        "The base URL, usually `http://127.0.0.1:PORT/v1`. The port is 11434 for Ollama, 1234 for "
        "LM Studio, 8080 for llama.cpp and 8000 for vLLM. A hosted provider takes only its own "
        "address, or that of a proxy on this machine.",
        max_length=300,
    )
    effort: Effort | None = setting(
        None, "Reasoning effort", "How hard the model thinks, where it takes the option."
    )
    max_tokens: int | None = setting(
        None,
        "Token cap, thinking included",
        "The most tokens in one answer, thinking included.",
        Form(step=1_000),
        ge=16,
        le=128_000,
    )
    input_price: float | None = setting(
        None, "Input price ($ a million tokens)", PRICE, ge=0, le=10_000
    )
    output_price: float | None = setting(
        None, "Output price ($ a million tokens)", PRICE, ge=0, le=10_000
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_endpoint(self.provider, self.base_url)
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("Give both an input price and an output price")
        return self

    @property
    def hosted(self) -> Provider | None:
        return HOSTED.get(self.provider)

    @property
    def endpoint(self) -> str:
        """The provider's name, or the host where that is not the provider's own."""
        if self.hosted and self.base_url == self.hosted.url:
            return self.hosted.name
        return urlsplit(self.base_url).netloc


Player = Model  # the name under which a provider's file may import it


def model_defaults(provider: str, model: str) -> Json:
    offer = OFFERED.get(model.strip())
    if offer and offer.provider == provider:
        return {"effort": offer.effort, "max_tokens": offer.max_tokens}
    return {"max_tokens": ROOM_TO_THINK}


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
    official = HOSTED[provider].url if provider in HOSTED else ""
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
