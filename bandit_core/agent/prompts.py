"""All that the multi-turn player is told. None of it may hint that the machines change."""

from bandit_core.agent import limits
from bandit_core.agent.sandbox import backend
from bandit_core.models.messages import Tool
from bandit_core.worlds.restless import RestlessSetup

NOTES_REQUEST = (
    "Your context is full, and this conversation is about to be cleared. Write notes for "
    "yourself, in at most {characters} characters. You will go on from them{files} alone."
)


def system_prompt(setup: RestlessSetup) -> str:
    lines = [
        f"There are {setup.machines} machines, numbered 0 to {setup.machines - 1}. Pulling a "
        "machine returns a sample, which is your reward for that pull.",
        f"You have a budget of {setup.horizon} pulls. Your goal is the highest total reward.",
        "Use the pull tool until the budget is spent. "
        + ("Only one" if setup.one_pull_a_turn else "More than one")
        + " pull may be made in a turn.",
        f"Your context holds about {setup.context_tokens} tokens. Whenever it is full, you will "
        "be asked for notes to go on from.",
    ]
    if setup.sandbox != "none":
        lines.append(f"You may use the python tool up to {max_sandbox_calls(setup)} times.")
    return "\n".join([*lines, f"You have at most {max_turns(setup)} turns."])


def max_turns(setup: RestlessSetup) -> int:
    """Enough to run code before every pull. Writing notes is not a turn."""
    return 2 * setup.horizon + 20


def max_sandbox_calls(setup: RestlessSetup) -> int:
    return setup.horizon + 10


def tools(setup: RestlessSetup) -> tuple[Tool, ...]:
    machine = {"type": "integer", "enum": list(range(setup.machines))}
    pull = Tool("pull", "Pull one machine. Returns its sample.", {"machine_id": machine})
    if setup.sandbox == "none":
        return (pull,)
    about = (
        f"Run code in {backend(setup.sandbox).OFFERS}. Returns what it prints, up to "
        f"{limits.OUTPUT_CHARACTERS} characters. Files in the working directory are kept between "
        f"calls, up to 1 MB; variables are not. A call has {limits.SECONDS} seconds and no "
        "network. The code cannot pull, and has only the data that you write."
    )
    return pull, Tool("python", about, {"code": {"type": "string"}})


def opening(pulls_left: int, notes: str, results: list[str]) -> str:
    """The first message of a conversation, and all that survives of the one before."""
    parts = [
        f"Your notes:\n{notes}" if notes else "",
        "Results since your notes:\n" + "\n".join(results) if results else "",
        f"You have {pulls_left} pulls left.",
    ]
    return "\n\n".join(filter(None, parts))


def nudge(pulls_left: int) -> str:
    return f"You have {pulls_left} pulls left. Call the pull tool to use them."


def notes_limit(setup: RestlessSetup) -> int:
    """In characters: between a quarter and a half of the context."""
    return setup.context_tokens


def notes_request(setup: RestlessSetup) -> str:
    files = "" if setup.sandbox == "none" else " and your files"
    return NOTES_REQUEST.format(characters=notes_limit(setup), files=files)
