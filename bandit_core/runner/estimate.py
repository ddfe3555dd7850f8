"""What a run will cost, before any call."""

from dataclasses import dataclass

from bandit_core.agent.prompts import max_turns
from bandit_core.analysis.figures import dollars
from bandit_core.models.messages import Usage
from bandit_core.models.player import ROOM_TO_THINK, Player
from bandit_core.models.prices import cost_usd
from bandit_core.runner.players import first_request
from bandit_core.worlds.episode import Setup
from bandit_core.worlds.restless import RestlessSetup

ANSWER_TOKENS, THINKING_TOKENS, TURN_TOKENS = 30, 300, 100


@dataclass(frozen=True)
class Estimate:
    calls: int
    likely_usd: float | None
    ceiling_usd: float | None  # if every turn were used, and every answer ran to the token cap

    @property
    def text(self) -> str:
        calls = f"{self.calls:,} calls"
        if self.likely_usd is None:
            return (
                f"{calls}, at an unknown price, so no dollar cap can apply. Give it to see a cost."
            )
        if self.likely_usd == 0:
            return f"{calls}, counted as free."
        return (
            f"About {dollars(self.likely_usd)} for {calls}; roughly {dollars(self.ceiling_usd)} if "
            "every answer ran to its limit."
        )


def estimate(player: Player, setup: Setup) -> Estimate:
    if not player.is_model:
        return Estimate(0, 0, 0)
    request, cap = first_request(setup, player), player.max_tokens or 0
    # Prose takes about four characters a token; tables and JSON about two.
    sent = len(request.system) // 4 + len(request.prompt + str(request.schema)) // 2
    thinks = player.effort is not None or cap >= ROOM_TO_THINK
    received = min(cap, ANSWER_TOKENS + THINKING_TOKENS * thinks)
    likely, most, most_calls = Usage(sent, received), Usage(sent, cap), setup.horizon
    if isinstance(setup, RestlessSetup):
        # One pull a turn, in a context that is half full. Short prompts are not cached, so
        # only half of it is taken to be.
        longest = min(setup.context_tokens, setup.horizon * (TURN_TOKENS + received))
        sent += 500 + longest // 2
        likely = Usage(sent, received + ANSWER_TOKENS, sent // 2, TURN_TOKENS)
        most, most_calls = Usage(setup.context_tokens + cap, cap), max_turns(setup)
    each, ceiling = cost_usd(player, likely), cost_usd(player, most)
    if each is None or ceiling is None:
        return Estimate(setup.horizon, None, None)
    return Estimate(setup.horizon, each * setup.horizon, ceiling * most_calls)
