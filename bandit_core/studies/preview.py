"""What a plan will take, and what it can show, before any call."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache, partial

from bandit_core.analysis.intervals import MIN_SEEDS
from bandit_core.analysis.verdicts.design import RunCounts
from bandit_core.analysis.verdicts.rules import RULES
from bandit_core.models.endpoint import UNNAMED
from bandit_core.models.prices import MANY_PULLS, Estimate, cap_dollars, dollars, is_taken_as_free
from bandit_core.play.estimate import estimate as estimate_of
from bandit_core.players.player import Player, disclosure
from bandit_core.policies.comparators import is_own
from bandit_core.report.study.look_text import SECOND_LOOK_AHEAD
from bandit_core.report.text.run_text import ASSUMED_PRICE
from bandit_core.settings import Json
from bandit_core.store import Store
from bandit_core.studies.adoption import (
    adoptions_of,
    design_after_adopting,
    half_played,
    left_to_play,
    on_offer,
    reusable,
)
from bandit_core.studies.forecasts.pace import seconds_left
from bandit_core.studies.outlay import (
    BEGUN,
    Outlay,
    already_paid,
    outlay,
    playing_again_text,
    reuse_text,
)
from bandit_core.studies.plan import MAX_SEEDS, Plan
from bandit_core.studies.power import Power, expected_seeds, largest_difference, power_of
from bandit_core.studies.reuse_choice import ReuseChoice, reuse_choice
from bandit_core.wording import counted, duration
from bandit_core.worlds.playable import Playable

BUYS_NOTHING = "The cap does not buy one whole seed. Raise it, or choose a shorter game."
SIZES = (5, 10, 20, 40, 80)  # of a study, in seeds


@dataclass(frozen=True)
class Size(Outlay):
    """What a study of so many seeds takes and can detect, once finished runs are adopted."""

    seeds: int
    least_cost_usd: float | None  # where an agent with no runs yet may make many pulls a turn
    detectable: float | None  # in regret, for the group where it is largest
    detectable_slopes: dict[str, float | None]  # by sweep

    def figures(self) -> dict[str, str]:
        """Format the figures for display, by label."""
        several = len(self.detectable_slopes) > 1
        slopes = {
            f"Detectable slope on {name}" if several else "Detectable slope": slope
            for name, slope in self.detectable_slopes.items()
        }
        return {
            "Calls": f"{self.calls:,}",
            "Estimated cost": dollars(self.cost_usd)
            if self.least_cost_usd is None
            else f"{dollars(self.least_cost_usd)} to {dollars(self.cost_usd)}",
            "Detectable difference": "none"
            if self.detectable is None
            else f"{self.detectable:.1f}",
            **{name: "none" if slope is None else f"{slope:.2g}" for name, slope in slopes.items()},
        }


@dataclass(frozen=True)
class Preview(Size):
    """A plan's forecast: its calls, cost, time and power, with cautions and other sizes."""

    seconds: float
    cautions: list[str]
    by_seeds: list[Size]
    spread_from: str
    seeds_for_budget: int | None  # None where the plan has no cap
    budget_usd: float | None
    reusable: Outlay
    choice: ReuseChoice | None  # where there is one, the figures are for playing again
    expected: Outlay | None  # where looks may stop it early. The rest is then the worst case

    def figures(self) -> dict[str, str]:
        calls, cost, *power = super().figures().items()
        time = ("Estimated time", duration(self.seconds))
        cap = []
        if self.budget_usd and self.cost_usd != 0:
            cap.append(("Dollar cap", cap_dollars(self.budget_usd)))
        return dict([("Runs", f"{self.runs:,}"), calls, cost, *cap, time, *power])

    def savings(self) -> list[str]:
        """Write sentences about what the study does not, or may not, have to pay for."""
        lines = [reuse_text(self.reusable)] if self.reusable.runs else []
        if self.least_cost_usd is not None:
            lines.append(
                "An agent chooses how many pulls to make in a turn. The calls and the higher cost "
                f"take one, and the lower cost {MANY_PULLS}. Once it has played, its runs are used."
            )
        if expected := self.expected:
            lines.append(
                "That is the worst case, in which nothing is settled early. If the differences are "
                f"twice the detectable one, expect {counted(expected.runs, 'run')}, "
                f"{expected.calls:,} calls and {dollars(expected.cost_usd)}."
            )
        return lines

    @property
    def is_worth_starting(self) -> bool:
        return BUYS_NOTHING not in self.cautions

    def size_rows(self) -> list[dict[str, str]]:
        """Format a table with a row for each number of seeds."""
        return [{"Seeds": str(size.seeds), **size.figures()} for size in self.by_seeds]

    def size_text(self) -> str:
        """Say where the spread between seeds comes from, and how many seeds any cap buys."""
        if not self.seeds_for_budget:
            return self.spread_from
        return f"{self.spread_from} The cap buys about {counted(self.seeds_for_budget, 'seed')}."

    def record(self) -> Json:
        fields = asdict(self) | {"choice": self.choice and self.choice.record()}
        if self.seeds_for_budget is None:
            del fields["seeds_for_budget"]
        return fields


def preview(store: Store, plan: Plan, workers: int | None = None) -> Preview:
    """Forecast what a plan will take and can detect, without calling any model."""
    fields = plan.fields
    estimate = cache(partial(estimate_of, store))
    rule = RULES[store.studies.get(plan.id).rule if plan.id in store.studies.ids() else plan.rule]
    longest = replace(plan.design, seeds=range(fields.first_seed, fields.first_seed + MAX_SEEDS))
    finished = reusable(store, plan, longest)
    reused = [run for run in finished if run.seed in plan.seeds]
    settled = design_after_adopting(store, plan, reused)
    seconds = seconds_left(store, replace(plan, design=settled), reused, store.runs(), workers)
    power = power_of(store, plan, rule)
    choice = reuse_choice(store, plan)
    adoptable = on_offer(store, plan) if choice else reused

    def left(seeds: int) -> RunCounts:
        design = replace(settled, seeds=longest.seeds[:seeds])
        return left_to_play(design, [run for run in finished if run.seed in design.seeds])

    def cheapest(player: Player, setup: Playable) -> Estimate:
        found = estimate(player, setup)
        return replace(found, likely_usd=found.least_usd or found.likely_usd)

    def size(seeds: int) -> Size:
        likely, least = (outlay(left(seeds), estimator) for estimator in (estimate, cheapest))
        return Size(
            **vars(likely),
            least_cost_usd=least.cost_usd if least != likely else None,
            seeds=seeds,
            detectable=power.detectable(seeds),
            detectable_slopes=power.detectable_slopes(seeds),
        )

    def most_seeds(is_over: Callable[[Outlay], bool]) -> int:
        """Find the largest number of seeds whose outlay is not over a cap."""
        counts = range(1, MAX_SEEDS + 1)
        return bisect_left(counts, True, key=lambda n: is_over(outlay(left(n), estimate)))

    cap_usd, max_calls = plan.caps
    cost = size(fields.seeds).cost_usd
    estimates = [estimate(*group) for group in plan.groups]
    worst_call = max((guess.ceiling_usd or 0) / max(guess.calls, 1) for guess in estimates)
    by_dollars = by_calls = None
    if cap_usd is not None and cost:
        by_dollars = most_seeds(lambda needed: (needed.cost_usd or 0) > cap_usd - worst_call)
    if max_calls is not None:
        by_calls = most_seeds(lambda needed: needed.calls > max_calls)
    bought = min((limit for limit in (by_dollars, by_calls) if limit is not None), default=None)
    most = min(MAX_SEEDS, *(setup.most_seeds - fields.first_seed for _, setup in plan.groups))
    bought = bought and min(bought, most)
    sizes = [count for count in (*SIZES, bought) if count and count <= most]
    cautions = {
        BUYS_NOTHING: bought == 0 and size(fields.seeds).calls > 0,
        "The adopted runs settle part or all of it at an early look, which spares those runs.": (
            settled.run_counts != plan.design.run_counts
        ),
        f"A verdict needs {MIN_SEEDS} seeds or more.": fields.seeds < MIN_SEEDS,
        "The dollar cap is below the estimate plus one call's worst case, so it may stop early.": (
            by_dollars is not None and by_dollars < fields.seeds
        ),
        "The cap on calls is below the estimate, so the study will probably stop early.": (
            by_calls is not None and by_calls < fields.seeds
        ),
        **{text: True for player, _ in plan.groups if (text := disclosure(player))},
        **{
            f"{player.model} is counted as free, so the cap does not cover it. If it is paid, "
            "give its input_price and output_price.": cost != 0 and is_taken_as_free(player.server)
            for player, _ in plan.groups
            if player.server and player.provider == UNNAMED
        },
        BEGUN: plan.id in store.studies.ids(),
        SECOND_LOOK_AHEAD: any(
            adoption.second_look for adoption in adoptions_of(store, plan, adoptable)
        ),
        playing_again_text(begun := half_played(store, plan)): bool(begun),
        ASSUMED_PRICE: cap_usd is not None and cost is None,
        "There is no dollar cap.": cap_usd is None and cost != 0,
        "Its only player is the primary comparator, so it compares nothing.": all(
            player.comparator == fields.primary for player, _ in plan.groups
        ),
        **{text: True for setup in power.spreads for text in setup.warnings()},
    }
    return Preview(
        **vars(size(fields.seeds)),
        seconds=seconds,
        cautions=[*(text for text, holds in cautions.items() if holds), *_hopeless(plan, power)],
        by_seeds=list(map(size, sorted({*sizes, fields.seeds}))),
        spread_from=_spread_text(power.measured, len(plan.groups)),
        seeds_for_budget=bought,
        budget_usd=cap_usd,
        reusable=already_paid(reused),
        choice=choice,
        # Adopted runs have had their say in the looks, which a guess at the differences ignores.
        expected=outlay(expected_seeds(plan, rule), estimate)
        if fields.looks and not reused
        else None,
    )


def _hopeless(plan: Plan, power: Power) -> Iterator[str]:
    """Yield a caution for each set-up on which no possible difference could be detected."""
    for setup in [] if is_own(plan.fields.primary) else power.spreads:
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
