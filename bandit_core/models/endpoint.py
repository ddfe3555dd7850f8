"""The model that plays: its provider, its server and its settings."""

import re
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import ip_address
from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, model_validator

from bandit_core.errors import InputError
from bandit_core.settings import Form, Json, setting

Effort = Literal["none", "minimal", "low", "medium", "high", "xhigh", "max", "default"]


@dataclass(frozen=True)
class Provider:
    """A hosted service or a kind of local server: its address, its key's variable and its API."""

    name: str
    url: str = ""
    key_variable: str = ""
    wire: str = "chat_completions"  # the file in `wires` that speaks its API
    price_list: str = ""  # its id in genai-prices, where that is not its own
    hosted: bool = True  # then it needs a key, which goes to its own address alone
    takes_temperature: bool = True


def _on_this_machine(name: str, port: int, key_variable: str = "") -> Provider:
    return Provider(name, f"http://127.0.0.1:{port}/v1", key_variable, hosted=False)


PROVIDERS = {
    "anthropic": Provider(
        "Anthropic",
        "https://api.anthropic.com",
        "ANTHROPIC_API_KEY",
        wire="anthropic_messages",
        takes_temperature=False,  # since version 2026-10-21 of its API
    ),
    "openai": Provider(
        "OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", wire="openai_responses"
    ),
    "local": Provider("Local server", hosted=False),
    "openrouter": Provider("OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"),
    "gemini": Provider(
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        price_list="google",
    ),
    "deepseek": Provider("DeepSeek", "https://api.deepseek.com", "DEEPSEEK_API_KEY"),
    "mistral": Provider("Mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY"),
    "groq": Provider("Groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY"),
    "together": Provider("Together", "https://api.together.ai/v1", "TOGETHER_API_KEY"),
    "ollama": _on_this_machine("Ollama", 11434),
    "lmstudio": _on_this_machine("LM Studio", 1234, "LM_API_TOKEN"),
    "llamacpp": _on_this_machine("llama.cpp", 8080, "LLAMA_API_KEY"),
    "vllm": _on_this_machine("vLLM", 8000),
}
UNNAMED = "local"  # the provider of any other server, which may be a proxy for a paid one
HOSTED = {id_: provider for id_, provider in PROVIDERS.items() if provider.hosted}

# Thinking counts towards the token cap, so any model that may think gets room for it.
ROOM_TO_THINK, ROOM_TO_ANSWER = 16_000, 4_096


@dataclass(frozen=True)
class Offer:
    """A model that is offered by name, with its provider and default settings."""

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


API_VERSION = r"(api-version=[\w.-]{1,40})?"  # Azure's, and the only query that is no secret
PRICE = "Dollars a million tokens, for a model that the price list lacks."


class Model(BaseModel):
    """A model at a server, with the settings that it is called with.

    A field's own default is "not set". `model_defaults` gives those of a new player.
    """

    model_config = ConfigDict(frozen=True)

    provider: str
    model: str = Field(min_length=1, max_length=300)
    base_url: str = setting(
        "",
        "Server address",
        "The base URL, as in `http://127.0.0.1:11434/v1`. A named server has its usual one. A "
        "hosted provider takes only its own, or that of a proxy on this machine.",
        max_length=300,
    )
    effort: Effort | None = setting(
        None,
        "Reasoning effort",
        "How hard the model thinks. A model takes only some of these, or none.",
    )
    max_tokens: int | None = setting(
        None,
        "Token cap, thinking included",
        "The most tokens in one answer, thinking included.",
        Form(step=1_000),
        ge=16,
        le=128_000,
    )
    temperature: float | None = setting(
        None,
        "Temperature",
        "From 0 to 2, where the model takes one. Left out, none is sent.",
        Form(step=0.1),
        ge=0,
        le=2,
    )
    input_price: float | None = setting(
        None, "Input price ($ a million tokens)", PRICE, ge=0, le=10_000
    )
    output_price: float | None = setting(
        None, "Output price ($ a million tokens)", PRICE, ge=0, le=10_000
    )
    workspace_id: str = setting(
        "",
        "Workspace id",
        "For an Anthropic key that belongs to a person: the workspace that its calls are made in.",
        max_length=100,
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        check_endpoint(self.provider, self.base_url)
        if (self.input_price is None) != (self.output_price is None):
            raise ValueError("Give both an input price and an output price")
        if self.workspace_id and self.provider != "anthropic":
            raise ValueError("workspace_id: only Anthropic takes one. Leave it out")
        if not re.fullmatch(r"[\w-]*", self.workspace_id, re.ASCII):
            raise ValueError("workspace_id: copy the id alone, which starts with wrkspc_")
        return self

    @property
    def hosted(self) -> Provider | None:
        """Its provider if that is a hosted service, or else None."""
        return HOSTED.get(self.provider)

    @property
    def key_variable(self) -> str:
        """The variable that holds its provider's key, or "" if that may not go to its address."""
        provider = PROVIDERS.get(self.provider)
        allowed = provider and (provider.hosted or is_loopback(self.base_url))
        return provider.key_variable if provider and allowed else ""

    @property
    def endpoint(self) -> str:
        """The provider's name, or the host where that is not the provider's own."""
        if (provider := PROVIDERS.get(self.provider)) and self.base_url == provider.url:
            return provider.name
        return urlsplit(self.base_url).netloc


def model_defaults(provider: str, model: str) -> Json:
    """A new player's token cap and, for an offered model, its reasoning effort."""
    offer = OFFERED.get(model.strip())
    if offer and offer.provider == provider:
        return {"effort": offer.effort, "max_tokens": offer.max_tokens}
    return {"max_tokens": ROOM_TO_THINK}


def tidy_url(provider: str, base_url: str | None) -> str:
    """The base URL without outer spaces or a final slash, or the provider's own if it is empty."""
    address, mark, query = (base_url or "").strip().partition("?")
    if re.match(r"\w+://[^/]*:(/|$)", address):  # which would go to port 80, and a key with it
        raise InputError("base_url: it has a colon and no port. Add the port, or remove the colon.")
    usual = PROVIDERS[provider].url if provider in PROVIDERS else ""
    return address.rstrip("/") + mark + query or usual


def check_endpoint(provider: str, base_url: str) -> None:
    """Raise ValueError unless the base URL is well formed, holds no secret and suits the provider.

    A provider's key may go to that provider or stay on this machine, and nowhere else.
    """
    try:
        url = urlsplit(base_url)
        well_formed = url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0
    except ValueError:
        well_formed = False
    if not well_formed or not base_url.isprintable() or " " in base_url:
        raise ValueError("Give the server's base URL, such as http://127.0.0.1:11434/v1")
    if "@" in url.netloc or url.fragment or not re.fullmatch(API_VERSION, url.query):
        raise ValueError(
            "The base URL is stored with each run, so it may hold no password, fragment or query "
            "other than api-version. Give the server's key in its own field"
        )
    official = HOSTED[provider].url if provider in HOSTED else ""
    if official and base_url != official and not is_loopback(base_url):
        raise ValueError(
            f"Your {PROVIDERS[provider].name} key goes only to {official} or a loopback "
            "address. Leave the address out to use its own; for another server, choose the local "
            "provider"
        )


@lru_cache(maxsize=100)
def is_loopback(base_url: str) -> bool:
    host = urlsplit(base_url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
