"""What a plan will take, and what it can show, before any call."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from bandit_core.analysis.intervals import MIN_SEEDS
from bandit_core.analysis.verdicts.rules import RULES
from bandit_core.models.endpoint import UNNAMED
from bandit_core.models.prices import dollars, is_taken_as_free
from bandit_core.players.player import Player
from bandit_core.report.text.run_text import ASSUMED_PRICE
from bandit_core.settings import Json
from bandit_core.store import Store
from bandit_core.store.records import AnyRun
from bandit_core.studies.plan import MAX_SEEDS, Plan
from bandit_core.studies.power import Power, largest_difference, power_of
from bandit_core.studies.schedule import workers_for
from bandit_core.wording import counted, duration
from bandit_core.worlds.playable import Playable

ASSUMED_LATENCY_S = 2.0
SIZES = (5, 10, 20, 40, 80)  # of a study, in seeds


@dataclass(frozen=True)
class Size:
    seeds: int
    calls: int
    cost_usd: float | None
    detectable: float | None  # in regret, for the group where it is largest

    def figures(self) -> dict[str, str]:
        return {
            "Calls": f"{self.calls:,}",
            "Estimated cost": dollars(self.cost_usd),
            "Detectable difference": "none"
            if self.detectable is None
            else f"{self.detectable:.1f}",
        }


@dataclass(frozen=True)
class Preview(Size):
    runs: int
    seconds: float
    cautions: list[str]
    by_seeds: list[Size]
    spread_from: str
    seeds_for_budget: int | None  # None where the plan has no cap
    budget_usd: float | None

    def figures(self) -> dict[str, str]:
        *cost, power = super().figures().items()
        time = ("Estimated time", duration(self.seconds))
        cap = [("Dollar cap", dollars(self.budget_usd))] * bool(
            self.budget_usd and self.cost_usd != 0
        )
        return dict([("Runs", f"{self.runs:,}"), *cost, *cap, time, power])

    def size_rows(self) -> list[dict[str, str]]:
        return [{"Seeds": str(size.seeds), **size.figures()} for size in self.by_seeds]

    def size_text(self) -> str:
        if self.seeds_for_budget is None:
            return self.spread_from
        return f"{self.spread_from} The cap buys about {counted(self.seeds_for_budget, 'seed')}."

    def record(self) -> Json:
        fields = asdict(self)
        if self.seeds_for_budget is None:
            del fields["seeds_for_budget"]
        return fields


def preview(store: Store, plan: Plan, workers: int | None = None) -> Preview:
    fields, estimates = plan.fields, [player.estimate(on) for player, on in plan.groups]
    rule = store.studies.get(plan.id).rule if plan.id in store.studies.ids() else plan.rule
    seconds, power = (
        seconds_left(plan, [], store.runs(), workers),
        power_of(store, plan, RULES[rule]),
    )
    # Of one seed.
    costs = [found.likely_usd for found in estimates if found.likely_usd is not None]
    cost = sum(costs) if len(costs) == len(estimates) else None
    calls = sum(found.calls for found in estimates)

    def size(seeds: int) -> Size:
        return Size(seeds, calls * seeds, cost and cost * seeds, power.detectable(seeds))

    cap_usd, max_calls = plan.caps
    worst_call = max((it.ceiling_usd or 0) / max(it.calls, 1) for it in estimates)
    by_dollars = _seeds_within(cap_usd, cost, spare=worst_call) if cost else None
    by_calls = _seeds_within(max_calls, calls)
    bought = min((it for it in (by_dollars, by_calls) if it is not None), default=None)
    cautions = {
        f"A verdict needs {MIN_SEEDS} seeds or more.": fields.seeds < MIN_SEEDS,
        "The dollar cap is below the estimate plus one call's worst case, so it may stop early.": (
            by_dollars is not None and by_dollars < fields.seeds
        ),
        "The cap on calls is below the estimate, so the study will probably stop early.": (
            by_calls is not None and by_calls < fields.seeds
        ),
        **{text: True for player, _ in plan.groups if (text := player.disclosure())},
        **{
            f"{it.model} is counted as free, so the cap does not cover it. If it is paid, give its "
            "input_price and output_price.": cost != 0 and is_taken_as_free(it.server)
            for it, _ in plan.groups
            if it.server and it.provider == UNNAMED
        },
        ASSUMED_PRICE: cap_usd is not None and cost is None,
        "There is no dollar cap.": cap_usd is None and cost != 0,
        "Its only player is the primary comparator, so it compares nothing.": all(
            player.comparator == fields.primary for player, _ in plan.groups
        ),
        **{text: True for setup in power.spreads for text in setup.warnings()},
    }
    return Preview(
        **vars(size(fields.seeds)),
        runs=len(plan.groups) * fields.seeds,
        seconds=seconds,
        cautions=[*(text for text, holds in cautions.items() if holds), *_hopeless(plan, power)],
        by_seeds=list(map(size, sorted({*SIZES, fields.seeds, bought or fields.seeds}))),
        spread_from=_spread_text(power.measured, len(plan.groups)),
        seeds_for_budget=bought,
        budget_usd=cap_usd,
    )


def _seeds_within(cap: float | None, a_seed: float | None, spare: float = 0) -> int | None:
    if cap is None:
        return None
    return min(MAX_SEEDS, max(0, int((cap - spare) / a_seed))) if a_seed else MAX_SEEDS


def _hopeless(plan: Plan, power: Power) -> Iterator[str]:
    for setup in power.spreads:
        needed = power.detectable(plan.fields.seeds, setup) or 0
        if needed > (most := largest_difference(setup, plan.fields.primary)):
            yield (
                f"On {plan.design.setup_names[setup]}, no player can differ from the primary "
                f"comparator by more than {most:.1f}, and the detectable difference is "
                f"{needed:.1f}. Add seeds or rounds, or make fewer comparisons."
            )


def _spread_text(measured: int, groups: int) -> str:
    guessed = "taken to vary between seeds as a greedy player does"
    if measured == groups:
        return "How each player varies between seeds is measured from its own play."
    if not measured:
        return f"With too few earlier runs to go by, a player is {guessed}."
    return f"Of the {groups} groups, {measured} have play to go by. The others are {guessed}."


def seconds_left(
    plan: Plan, runs: Sequence[AnyRun], history: Sequence[AnyRun], workers: int | None
) -> float:
    """The slowest provider's time, at each model's pace in `history` where it has one."""
    lanes: dict[str, float] = {}
    sharing = Counter(player.account for player, _ in plan.groups)
    played = Counter[tuple[Player, Playable]]()
    for run in runs:
        played[run.player, run.setup] += run.rounds
    for (player, setup), count in plan.design.run_counts.items():
        account = player.account
        at_once = min(workers_for(player, workers), sharing[account] * plan.fields.seeds)
        seconds = (setup.horizon * count - played[player, setup]) * _pace(player, history)
        lanes[account] = lanes.get(account, 0) + seconds / at_once
    return max(lanes.values())


def _pace(player: Player, history: Sequence[AnyRun]) -> float:
    """Seconds a round."""
    if not player.server:
        return 0.002
    same = (player.account, player.model)
    own = [
        it for it in history if (it.player.account, it.player.model) == same and not it.recording
    ]
    rounds = sum(run.rounds for run in own)
    return sum(run.latency_s for run in own) / rounds if rounds else ASSUMED_LATENCY_S
