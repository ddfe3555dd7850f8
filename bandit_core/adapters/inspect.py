"""A task for Inspect AI. A sample is a seed, and any model and solver can play it."""

from dataclasses import replace

from bandit_core.adapters import needing
from bandit_core.adapters.opening import agent_named, enter, require_one_size, shared_store
from bandit_core.adapters.pull_tool import HOW_TO_PLAY, pull_as_sent
from bandit_core.analysis.abandoned import played_out
from bandit_core.errors import BanditError, InputError
from bandit_core.play.outside_run import OutsideRun
from bandit_core.players.outside_player import MAX_NAME
from bandit_core.policies.comparators import comparators_for
from bandit_core.policies.simulate import total_regret
from bandit_core.store.records import Run
from bandit_core.worlds.log_files.log_setup import setup_from

with needing("inspect"):
    from inspect_ai import Task, task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageUser
    from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
    from inspect_ai.solver import Generate, Solver, TaskState, solver
    from inspect_ai.tool import Tool, ToolError, tool
    from inspect_ai.util import store

# In a sample's store, which a solver can read but a model cannot: its run's uid, and the rounds
# that the run had when the sample ended.
RUN, ROUNDS = "llm_bandit:run", "llm_bandit:rounds"
MOST_NUDGES = 3  # in a row, for a model that stops pulling

# Inspect refuses what a tool's schema does not allow, before the run could read it or count it.
Number = int | float | str | bool | None

_open: dict[str, OutsideRun] = {}


def current_run() -> OutsideRun:
    """Of the sample that is being played, for a solver of your own."""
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


@solver
def until_the_end() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        run, nudges = current_run(), 0
        while not (run.over or state.completed) and nudges <= MOST_NUDGES:
            before = run.seen.round
            state = await generate(state, tool_calls="single")
            nudges = 0 if run.seen.round > before else nudges + 1
            if not state.output.message.tool_calls:
                state.messages.append(ChatMessageUser(content=HOW_TO_PLAY))
        return state

    return solve


def _run_of(state: TaskState) -> Run:
    """As the sample left it, since a log may be scored again after the run was resumed."""
    runs, uid = shared_store(), state.store.get(RUN)
    if not (run := next((it for it in runs.runs() if it.uid == uid), None)):
        raise InputError(
            f"The store in {runs.home} has no run with this sample's uid, {uid}. Set "
            "LLM_BANDIT_HOME to the folder that it was played in, or import a bundle that has it."
        )
    moves = runs.moves(run.id)[: state.store.get(ROUNDS)]
    return replace(run, rounds=len(moves), regret=sum(move.regret for move in moves))


@scorer(metrics={"*": [mean(), stderr()]})
def regret() -> Scorer:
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
    **setup: object,
) -> Task:
    """Keywords choose the set-up. The runs are stored under `name`, or else the model's."""
    settings = dict(setup)
    told = agent_named(name or "any", setup)
    require_one_size(chosen := setup_from(setup))
    given: dict[tuple[str, int, int], str] = {}  # each run's uid, by model, seed and epoch

    @solver
    def open_the_run() -> Solver:
        async def solve(state: TaskState, generate: Generate) -> TaskState:
            agent = agent_named(name or str(state.model)[:MAX_NAME], dict(settings))
            seed = state.metadata["seed"]
            own = str(state.model), seed, state.epoch
            others = {uid for sample, uid in given.items() if sample != own}
            run = enter(agent, chosen, seed, resume=resume, besides=others)
            given[own], _open[run.uid] = run.uid, run
            state.store.set(RUN, run.uid)
            state.user_prompt.text = f"{run.rules}\n\n{HOW_TO_PLAY}\n\n{run.prompt}"
            state.tools = [*state.tools, pull()]
            return state

        return solve

    async def close_the_run(state: TaskState) -> None:
        if run := _open.pop(state.store.get(RUN), None):
            state.store.set(ROUNDS, run.seen.round - 1)
            run.close()

    rules = f"{told.prompt(chosen).game()}\n\n{HOW_TO_PLAY}"
    played = range(first_seed, first_seed + seeds)
    samples = [Sample(rules, id=f"seed {seed}", metadata={"seed": seed}) for seed in played]
    return Task(samples, open_the_run(), until_the_end(), close_the_run, scorer=regret())


# Inspect puts a task's package before its name, and ours is not the name that it is published by.
bandit.__module__ = "llm_bandit"
bandit = task(name="llm_bandit/bandit")(bandit)
