"""What the harness adds to a call, against a bare SDK loop and against Inspect AI."""

from functools import partial

import anthropic
import inspect_ai
import openai
from inspect_ai.dataset import Sample
from inspect_ai.model import (
    ChatMessageSystem,
    ChatMessageUser,
    GenerateConfig,
    ResponseSchema,
    get_model,
)
from inspect_ai.solver import solver

from bandit_core.play.sent_requests import request_body
from bandit_core.players import make_player
from bandit_core.store import Store
from bandit_core.worlds.catalogue import make_setup
from tests.benchmarks.line import Line, in_turn, timed
from tests.benchmarks.server import answering_after
from tests.playing import played

SETUP = make_setup({})
MOST_ADDED_MS = 5  # to a call. Part of it is the commit that keeps a paid answer safe


def ours(store, player):
    run = played(store, player, SETUP)
    assert run.calls == SETUP.horizon
    return run


def bodies_of(store, provider, model, path=""):
    """From an untimed run, which pays for the imports too."""
    with answering_after(0) as host:
        run = ours(store, make_player(provider, model, host + path))
    calls = enumerate(store.calls_of(run.id), 1)
    return [request_body(store, run, number) for number, call in calls if call.is_an_answer]


def bare(create, bodies):
    for body in bodies:
        assert create(**body).usage


def inspect(url, bodies, folder):
    """One sample whose solver makes the run's calls, as a bandit would be written there."""

    @solver
    def every_round():
        async def solve(state, generate):
            for system, user in (body["messages"] for body in bodies):
                await get_model().generate(
                    [
                        ChatMessageSystem(content=system["content"]),
                        ChatMessageUser(content=user["content"]),
                    ]
                )
            return state

        return solve

    answer = bodies[0]["response_format"]["json_schema"]
    schema = ResponseSchema(name="answer", json_schema=answer["schema"], strict=True)
    config = GenerateConfig(max_tokens=bodies[0]["max_tokens"], response_schema=schema)
    model = get_model("openai-api/loopback/scripted", config=config, base_url=url, api_key="none")
    task = inspect_ai.Task([Sample(input="play")], solver=every_round())
    [log] = inspect_ai.eval(task, model=model, log_dir=str(folder), display="none")
    assert sum(usage.output_tokens for usage in log.stats.model_usage.values()) == 20 * len(bodies)


def medians(*loops):
    return in_turn(3, *(partial(timed, loop) for loop in loops))


def added_ms(seconds, bare_seconds):
    return 1_000 * (seconds - bare_seconds) / SETUP.horizon


def against_the_target(work, own, peer, unit, added):
    """A line that shows the ratio, and is judged only by the milliseconds added to a call."""
    target = f"≤ {MOST_ADDED_MS} ms added to a call"
    figures = f"{own:.2f} {unit}", f"{peer:.2f} {unit}", f"{own / peer:.3f}x"
    return Line(work, *figures, target, added <= MOST_ADDED_MS)


def beside_a_bare_loop(sdk, seconds, bare_seconds):
    added = added_ms(seconds, bare_seconds)
    work = f"200 rounds at 50 ms, beside a bare loop of the {sdk} SDK ({added:.1f} ms added a call)"
    return against_the_target(work, seconds, bare_seconds, "s", added)


def lines(folder):
    store = Store(folder / "calls")
    with answering_after(0.05) as host:
        player = make_player("anthropic", "claude-haiku-4-5", host)
        bodies = bodies_of(store, "anthropic", player.model)
        create = anthropic.Anthropic(api_key="none", base_url=host).messages.create
        seconds = medians(partial(ours, store, player), partial(bare, create, bodies))
        yield beside_a_bare_loop("Anthropic", *seconds)

        player = make_player("local", "scripted", url := f"{host}/v1")
        bodies = bodies_of(store, "local", player.model, "/v1")
        create = openai.OpenAI(api_key="none", base_url=url).chat.completions.create
        inspected = partial(inspect, url, bodies, folder / "inspect")
        # Untimed, like our first run: nobody pays for imports.
        inspect(url, bodies[:1], folder / "inspect")
        own, least, peer = medians(
            partial(ours, store, player), partial(bare, create, bodies), inspected
        )
    yield beside_a_bare_loop("OpenAI", own, least)
    work, added = "Added to each of those calls, beside Inspect AI", added_ms(own, least)
    yield against_the_target(work, added, added_ms(peer, least), "ms", added)
