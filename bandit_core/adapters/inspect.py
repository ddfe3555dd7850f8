"""A task for Inspect AI. A sample is a seed, and any model and solver can play it."""

import asyncio
from dataclasses import replace

from bandit_core.adapters import needing
from bandit_core.adapters.opening import agent_named, check_door, enter, reopen, shared_store
from bandit_core.adapters.pull_tool import HOW_TO_PLAY, opening, pull_as_sent
from bandit_core.analysis.abandoned import played_out
from bandit_core.errors import BanditError, InputError, checked
from bandit_core.play.outside_run import OutsideRun
from bandit_core.players.outside_player import MAX_NAME
from bandit_core.policies.comparators import comparators_for
from bandit_core.policies.simulate import total_regret
from bandit_core.store.records import Run
from bandit_core.worlds.log_files.log_setup import setup_from
from bandit_core.worlds.parts.agent_tools import Tools

with needing("inspect"):
    from inspect_ai import Task, task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import (
        ChatMessage,
        ChatMessageUser,
        CompactionTrim,
        ModelOutput,
        execute_tools,
        get_model,
    )
    from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
    from inspect_ai.solver import Generate, Solver, TaskState, solver
    from inspect_ai.tool import Tool, ToolError, tool
    from inspect_ai.util import store

# In a sample's store, which a solver can read but a model cannot: its run's uid, and the rounds
# that the run had when the sample ended.
RUN, ROUNDS = "llm_bandit:run", "llm_bandit:rounds"
UNBOUND = "llm_bandit:unbound"  # a context budget was given, and no solver has taken it up
MOST_NUDGES = 3  # in a row, for a model that stops pulling
MOST_CODE_TURNS = 20  # between two pulls, after which each counts as a nudge

# Inspect refuses what a tool's schema does not allow, before the run could read it or count it.
Number = int | float | str | bool | None

_open: dict[str, OutsideRun] = {}


def current_run() -> OutsideRun:
    """Return the run of the sample that is being played, for a solver of your own."""
    if store().get(UNBOUND):
        raise ValueError("context_tokens binds only the task's own solver. Leave it out.")
    return _open[store().get(RUN)]


@tool
def pull() -> Tool:
    async def execute(arm: Number, reason: str | None = "", round: Number = None) -> str:
        """Pull one arm, and get what you can see afterwards.

        Args:
            arm: The arm's number, a whole number.
            reason: Why, briefly.
            round: The round's number. If you give it, a repeated request plays once.
        """
        try:
            pull_as_sent(run := current_run(), arm, reason, round)
        except BanditError as error:
            raise ToolError(str(error)) from None
        return run.prompt

    return execute


@tool
def python() -> Tool:
    async def execute(code: str) -> str:
        """Run code in a sandbox, as the first message describes, and get what it prints.

        Args:
            code: The Python code.
        """
        try:
            return await asyncio.to_thread(current_run().python, code)
        except BanditError as error:
            raise ToolError(str(error)) from None

    return execute


@solver
def until_the_end(context_tokens: int = Tools().context_tokens) -> Solver:
    """Make a solver that lets the model call tools until the game ends or it stops pulling.

    The log keeps every message. The model's input loses its older half whenever it is full.
    """
    # Inspect's own trigger downloads a tokeniser, and so fails on a machine that is offline.
    compaction = CompactionTrim(preserve=0.5, memory=False)

    async def solve(state: TaskState, generate: Generate) -> TaskState:
        state.store.set(UNBOUND, False)
        run = current_run()
        model = get_model()
        sent = list(state.messages)
        nudges = code_turns = 0  # since the last pull
        while not (run.over or state.completed) and nudges <= MOST_NUDGES:
            before = run.seen.round
            known = len(state.messages)
            state.output = await model.generate(sent, state.tools)
            state.messages.append(answer := state.output.message)
            if answer.tool_calls:
                state.messages.extend((await execute_tools(state.messages, state.tools)).messages)
            else:
                state.messages.append(ChatMessageUser(content=HOW_TO_PLAY))
            unseen = state.messages[known:]  # which is never dropped
            if _tokens([*sent, *unseen], state.output) >= context_tokens:
                sent, _ = await compaction.compact(model, sent, [])
            sent = [*sent, *unseen]
            ran_code = any(call.function == "python" for call in answer.tool_calls or [])
            if run.seen.round > before:
                nudges = code_turns = 0
            elif ran_code and code_turns < MOST_CODE_TURNS:
                code_turns += 1
            else:
                nudges += 1
        return state

    return solve


def _tokens(messages: list[ChatMessage], last: ModelOutput) -> int:
    """Estimate the messages' tokens: the provider's count, or a quarter of their length if more."""
    calls = (message.tool_calls for message in messages if message.role == "assistant")
    length = sum(len(message.text) for message in messages) + sum(len(str(uses)) for uses in calls)
    return max(last.usage.total_tokens if last.usage else 0, length // 4)


def _run_of(state: TaskState) -> Run:
    """Read a sample's run from the store, with the rounds and regret it had when the sample ended.

    A log may be scored again after the run was resumed.
    """
    runs = shared_store()
    uid = state.store.get(RUN)
    if not (run := next((stored for stored in runs.runs() if stored.uid == uid), None)):
        raise InputError(
            f"The store in {runs.home} has no run with this sample's uid, {uid}. Set "
            "LLM_BANDIT_HOME to the folder that it was played in, or import a bundle that has it."
        )
    moves = runs.moves(run.id)[: state.store.get(ROUNDS)]
    return replace(run, rounds=len(moves), regret=sum(move.regret for move in moves))


@scorer(metrics={"*": [mean(), stderr()]})
def regret() -> Scorer:
    """Make a scorer that gives a sample's regret, whether it finished, and comparators' regrets."""

    async def score(state: TaskState, target: Target) -> Score:
        run = _run_of(state)
        finished = run.rounds == run.setup.horizon
        figures = {"regret": played_out(run).regret, "finished": float(finished)}
        for id_ in comparators_for(run.setup):
            figures[id_] = float(total_regret(id_, run.setup, [run.seed])[0])
        about = f"Run {run.id} played {run.rounds} rounds. Any others count as uniform play."
        return Score(value=figures, explanation=about)

    return score


def bandit(
    seeds: int = 5,
    first_seed: int = 0,
    name: str | None = None,
    resume: bool = False,
    context_tokens: int | None = None,
    **setup: object,
) -> Task:
    """Build the Inspect task, with one sample for each seed.

    Keywords choose the set-up. The runs are stored under `name`, or else the model's.
    """
    settings = dict(setup)
    told = agent_named(name or "any", setup)
    check_door(told.on(chosen := setup_from(setup)), chosen)
    with checked():
        budget = Tools() if context_tokens is None else Tools(context_tokens=context_tokens)
    own_context = "" if context_tokens is None else f", context {context_tokens}"
    given: dict[tuple[str, int, int], str] = {}  # each run's uid, by model, seed and epoch
    tried: dict[str, int] = {}  # each sample's run

    @solver
    def open_the_run() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            own_name = name or str(state.model)[: MAX_NAME - len(own_context)]
            agent = agent_named(own_name + own_context, dict(settings))
            seed = state.metadata["seed"]
            own = str(state.model), seed, state.epoch
            others = {uid for sample, uid in given.items() if sample != own}
            if state.uuid in tried:  # `retry_on_error` tries it again, and its run goes on
                run = reopen(tried[state.uuid])
            else:
                run = enter(agent, chosen, seed, resume=resume, besides=others)
            tried[state.uuid] = run.id
            given[own] = run.uid
            _open[run.uid] = run
            state.store.set(RUN, run.uid)
            state.store.set(UNBOUND, context_tokens is not None)
            state.user_prompt.text = opening(run)
            sandbox = [python()] if run.sandbox else []
            state.tools = [*state.tools, pull(), *sandbox]
            return state

        return solve

    async def close_the_run(state: TaskState) -> None:
        if run := _open.pop(state.store.get(RUN), None):
            state.store.set(ROUNDS, run.seen.round - 1)
            run.close()

    rules = f"{told.prompt(chosen).game()}\n\n{HOW_TO_PLAY}"
    played = range(first_seed, first_seed + seeds)
    samples = [Sample(rules, id=f"seed {seed}", metadata={"seed": seed}) for seed in played]
    return Task(
        samples,
        open_the_run(),
        until_the_end(budget.context_tokens),
        close_the_run,
        scorer=regret(),
    )


# Inspect puts a task's package before its name, and ours is not the name that it is published by.
bandit.__module__ = "llm_bandit"
bandit = task(name="llm_bandit/bandit")(bandit)
