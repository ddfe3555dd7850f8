"""Taking the standard test, which is a study of one player with nothing else to choose."""

from collections.abc import Container, Mapping
from dataclasses import astuple, dataclass

from bandit_core.analysis.player_names import short_names
from bandit_core.analysis.scoring.marking import mark
from bandit_core.analysis.scoring.scores import ranks
from bandit_core.analysis.scoring.standard import SEEDS, TEST, plan_fields
from bandit_core.models.messages import now
from bandit_core.models.prices import cap_dollars, dollars
from bandit_core.players.player import Player
from bandit_core.report.card.report_card import Card, Standing
from bandit_core.report.text.run_text import ASSUMED_PRICE
from bandit_core.store import Store
from bandit_core.studies.adoption import half_played, left_to_play, reusable
from bandit_core.studies.frozen import is_test
from bandit_core.studies.outlay import BEGUN, Outlay, already_paid, outlay, replay_text, reuse_text
from bandit_core.studies.pace import seconds_left
from bandit_core.studies.plan import Plan, make_test_plan, thaw
from bandit_core.studies.progress import Progress, progress_of
from bandit_core.studies.registered import current_cap
from bandit_core.studies.schedule import Scheduler, start_study
from bandit_core.wording import duration

RETAKE = (
    "This model has begun the test before. With other settings this is a new test, and every "
    "call is made again."
)


def plan_for(
    store: Store,
    player: Player,
    seeds: int = SEEDS,
    budget_usd: float | None = None,
    max_calls: int | None = None,
) -> Plan:
    """The test that this player has begun here with so many seeds, or else a new one.

    A cap of None is the one in force, or the default.
    """
    table = {name: it for name, it in player.written().items() if name != "shuffle_labels"}
    # The time makes its id differ from a colleague's test of the same model.
    about = {"name": f"Standard test {TEST}", "description": f"Registered at {now()}."}
    plan = make_test_plan(plan_fields(seeds) | about | {"players": [table]})
    for begun in _own(store, plan):
        if (begun.groups, begun.seeds) == (plan.groups, plan.seeds):
            usd, calls = store.studies.get(begun.id).caps[-1].amounts
            return begun.with_caps(
                usd if budget_usd is None else budget_usd, calls if max_calls is None else max_calls
            )
    plan = plan.with_caps(budget_usd, max_calls)
    plan.check_new()
    return plan


def _own(store: Store, plan: Plan) -> list[Plan]:
    """The tests that the plan's model has begun in this store, with any settings."""
    studies = map(store.studies.get, standard_tests(store))
    plans = (thaw(it.frozen) for it in studies if not it.recording)
    return [it for it in plans if _model(it.groups[0][0]) == _model(plan.groups[0][0])]


def _model(player: Player) -> tuple[str, str]:
    return player.account, player.model


def standard_tests(store: Store) -> list[str]:
    """The ids of the studies that are standard tests, oldest first."""
    return [id_ for id_ in store.studies.ids() if is_test(store.studies.get(id_).frozen)]


def start_test(
    store: Store,
    player: Player,
    keys: Mapping[str, str],
    seeds: int = SEEDS,
    budget_usd: float | None = None,
    max_calls: int | None = None,
    workers: int | None = None,
) -> Scheduler:
    """Begins or resumes it. Invalid answers never pause it."""
    with store.starting():  # or two tabs could each register a test, and pay twice
        plan = plan_for(store, player, seeds, budget_usd, max_calls)
        return start_study(store, plan, keys, workers, current_cap(store, plan))


@dataclass(frozen=True)
class Cost(Outlay):
    """What the test takes beyond the runs that it adopts, before any call."""

    budget_usd: float | None
    seconds: float  # of what is left
    cautions: list[str]

    def figures(self) -> dict[str, str]:
        cap = {"Dollar cap": cap_dollars(self.budget_usd)} if self.budget_usd is not None else {}
        return {
            "Calls": f"{self.calls:,}",
            "Estimated cost": dollars(self.cost_usd),
            **(cap if self.cost_usd != 0 else {}),
            "Estimated time": duration(self.seconds),
        }


def cost_of(store: Store, plan: Plan, workers: int | None = None) -> Cost:
    known = plan.id in store.studies.ids()
    to_play = left_to_play(plan.design, reused := reusable(store, plan))
    cap_usd, max_calls = (plan if known else plan.with_default_cap(store, to_play)).caps
    runs, calls, cost = astuple(outlay(to_play))
    too_low = (cap_usd is not None and cap_usd < (cost or 0)) or (
        max_calls is not None and max_calls < calls
    )
    cautions = {
        BEGUN: known,
        "The cap is below the estimate, so the test will probably stop early.": too_low,
        ASSUMED_PRICE: cap_usd is not None and cost is None,
        "There is no dollar cap.": cap_usd is None and cost != 0,
        RETAKE: bool(_own(store, plan)) and not (known or reused),
        reuse_text(already_paid(reused)): bool(reused),
        replay_text(begun := half_played(store, plan)): bool(begun),
    }
    seconds = seconds_left(plan, [*{*reused, *store.all_runs(plan.id)}], store.all_runs(), workers)
    held = [text for text, holds in cautions.items() if holds]
    return Cost(runs, calls, cost, cap_usd, seconds, held)


def card_of(progress: Progress) -> Card:
    store, player = progress.store, progress.plan.groups[0][0]
    name, marks = short_names(store, [player])[player], mark(store, progress.runs)
    complete = progress.status == "complete"
    return Card(name, player, progress.study, complete, progress.runs, marks, store)


def cards_of(store: Store, studies: Container[str]) -> list[Card]:
    """Of those among these studies that are standard tests."""
    return [card_of(progress_of(store, it)) for it in standard_tests(store) if it in studies]


def leaderboard(store: Store) -> list[Standing]:
    """Every finished test, best first. Two tests of one player are never pooled."""
    taken = (progress_of(store, id_) for id_ in standard_tests(store))
    cards = [card_of(it) for it in taken if it.status == "complete"]
    first = {card.player: card.study.id for card in reversed(cards) if not card.study.recording}
    scored = [(card, card.marks.score) for card in cards if card.marks.score]
    scored.sort(key=lambda it: -it[1].mean)
    places = ranks([score for _, score in scored])
    return [
        Standing(
            rank, card, score, not card.study.recording and first[card.player] != card.study.id
        )
        for rank, (card, score) in zip(places, scored, strict=True)
    ]
