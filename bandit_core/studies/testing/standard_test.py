"""Taking the standard test, which is a study of one player with nothing else to choose."""

import secrets
from collections.abc import Container, Mapping
from dataclasses import asdict, astuple, dataclass
from functools import partial

from bandit_core.analysis.player_names import name_in_a_test, reported_models
from bandit_core.analysis.scoring.marking import mark
from bandit_core.analysis.scoring.standard import NEWEST, SEEDS, StandardTest
from bandit_core.errors import InputError
from bandit_core.models.endpoint import model_defaults
from bandit_core.models.messages import now
from bandit_core.models.prices import cap_dollars, dollars
from bandit_core.play.estimate import estimate
from bandit_core.players.player import Origin, Player, model_key, set_fields, with_origin
from bandit_core.prompts.puzzles.forms import MAX_FORM, PUBLIC
from bandit_core.report.card.report_card import Card
from bandit_core.report.text.run_text import ASSUMED_PRICE
from bandit_core.report.text.withheld import FOLDER
from bandit_core.settings import Json
from bandit_core.store import Store
from bandit_core.studies.adoption import half_played, left_to_play, reusable
from bandit_core.studies.forecasts.pace import seconds_left
from bandit_core.studies.frozen import first_players_name, is_test
from bandit_core.studies.outlay import (
    BEGUN,
    Outlay,
    already_paid,
    outlay,
    playing_again_text,
    reuse_text,
)
from bandit_core.studies.plan import Plan, make_test_plan
from bandit_core.studies.plan_tables import named
from bandit_core.studies.progress import Progress, progress_of
from bandit_core.studies.registered import current_cap
from bandit_core.studies.reuse_choice import ReuseChoice, reuse_choice
from bandit_core.studies.schedule import Scheduler, start_study
from bandit_core.wording import duration

RETAKE = (
    "This model has begun the test before. With another name, form or setting this is a new "
    "test, and every call is made again."
)
LEFT_UNFINISHED = (
    "This model's last test is unfinished. Without --fresh, that one would be resumed."
)
NAME_HELP = "The name of its row on the leaderboard. Two names are two players."
FORM_HELP = (
    "0 is the public form. Any other number draws private puzzles and games on the same scale, and "
    "new draws a number that nobody can guess."
)


@dataclass(frozen=True)
class Entry:
    """Who takes the test, and on what terms. A cap of None is the one in force, or the default."""

    player: Player
    name: str = ""
    seeds: int | None = None  # the usual number, or that of a test that has begun
    form: int | None = PUBLIC  # None is a new one
    reuse: bool = False
    fresh: bool = False
    budget_usd: float | None = None
    max_calls: int | None = None


def read_form(text: str) -> int | None:
    """A form as a person types it. None is a new one."""
    typed = text.strip().lower() or str(PUBLIC)
    if typed == "new":
        return None
    if not (typed.isdecimal() and len(typed) < 20 and int(typed) <= MAX_FORM):
        raise InputError(f"form: give 0 for the public one, new, or a number up to {MAX_FORM:,}.")
    return int(typed)


def new_form() -> int:
    """A form's number that nobody can guess."""
    return 1 + secrets.randbelow(MAX_FORM)


def plan_for(store: Store, entry: Entry) -> Plan:
    """The entry's unfinished test, or its finished one where that is to be reused, or a new one."""
    if FOLDER.match(entry.name.strip()):
        raise InputError("name: it is shown to others, so give one that is not a file's path.")
    player = entry.player.varied({"prompt_version": NEWEST})
    table = {name: value for name, value in set_fields(player).items() if name != "shuffle_labels"}
    earlier = [] if entry.fresh else _earlier_tests(store, entry)
    form = entry.form
    if form is None:
        form = earlier[-1].plan.test.form if earlier and entry.reuse else new_form()
    test = StandardTest(form=form)
    # The time makes its id differ from any other test of the same model.
    about = {"name": f"Standard test {NEWEST}", "description": f"Registered at {now()}."}
    players = [named({"name": entry.name}, table)]
    plan = make_test_plan(
        test.plan_fields(SEEDS if entry.seeds is None else entry.seeds)
        | about
        | {"players": players}
    )
    plan = plan.choosing(entry.reuse, entry.fresh)
    alike = [begun for begun in earlier if _has_the_seeds(begun, entry.seeds)]
    if alike and _goes_on(store, last := alike[-1], plan):
        usd, calls = last.study.caps[-1].amounts
        return last.plan.choosing(entry.reuse, False).with_caps(
            usd if entry.budget_usd is None else entry.budget_usd,
            calls if entry.max_calls is None else entry.max_calls,
        )
    plan = plan.with_caps(entry.budget_usd, entry.max_calls)
    plan.check_new()
    return plan


def _has_the_seeds(test: Progress, seeds: int | None) -> bool:
    """Whether it has so many. None is the usual number, or any in a test that cannot be redone."""
    if seeds is None and (test.status != "complete" or test.plan.test.version < NEWEST):
        return True
    return test.plan.fields.seeds == (seeds or SEEDS)


def _goes_on(store: Store, last: Progress, new: Plan) -> bool:
    """Whether the last test takes the new one's place: it is unfinished, or would be reused."""
    if last.status != "complete":
        return True
    if last.plan.test.version < NEWEST:
        return new.fields.reuse
    return {*last.runs} == {*reusable(store, new)}


def _earlier_tests(store: Store, entry: Entry) -> list[Progress]:
    """The tests that this player has begun here under this name and form, oldest first."""
    asked = entry.player.varied({"shuffle_labels": True})
    effort = model_defaults(asked.provider, asked.model).get("effort")
    # Version 1 sent a model's usual effort where none was given.
    as_begun = {1: asked.varied({"effort": effort} | set_fields(asked))}
    as_begun[NEWEST] = asked.varied({"prompt_version": NEWEST})

    def is_its_own(begun: Progress) -> bool:
        test, name = begun.plan.test, first_players_name(begun.study.frozen)
        in_form = test.is_private if entry.form is None else test.form == entry.form
        player = begun.plan.groups[0][0]
        return in_form and name == entry.name.strip() and player == as_begun[test.version]

    return list(filter(is_its_own, _tests_of_the_model(store, asked)))


def _tests_of_the_model(store: Store, player: Player) -> list[Progress]:
    """The model's tests that were begun here, under any name and with any settings."""
    tests = (progress_of(store, id_) for id_ in standard_tests(store))
    own = (test for test in tests if not test.study.recording)
    return [test for test in own if model_key(test.plan.groups[0][0]) == model_key(player)]


def standard_tests(store: Store) -> list[str]:
    """The ids of the studies that are standard tests, oldest first."""
    return [id_ for id_ in store.studies.ids() if is_test(store.studies.get(id_).frozen)]


def start_test(
    store: Store, entry: Entry, keys: Mapping[str, str], workers: int | None = None
) -> Scheduler:
    """Begin the entry's test, or resume it."""
    with store.starting():  # or two tabs could each register a test, and pay twice
        plan = plan_for(store, entry)
        if entry.fresh and any(test.study.active for test in _earlier_tests(store, entry)):
            raise InputError("This player is taking the test now. Let it finish, or pause it.")
        return start_study(store, plan, keys, workers, current_cap(store, plan))


@dataclass(frozen=True)
class Cost(Outlay):
    """What the test takes beyond the runs that it adopts, before any call."""

    budget_usd: float | None
    seconds: float  # of what is left
    cautions: list[str]
    choice: ReuseChoice | None  # where there is one, the figures are for playing again

    def record(self) -> Json:
        return asdict(self) | {"choice": self.choice and self.choice.record()}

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
    runs, calls, cost = astuple(outlay(to_play, partial(estimate, store)))
    choice, player = reuse_choice(store, plan), plan.groups[0][0]
    earlier = _tests_of_the_model(store, player)
    too_few_dollars = cap_usd is not None and cap_usd < (cost or 0)
    too_few_calls = max_calls is not None and max_calls < calls
    cautions = {
        BEGUN: known,
        LEFT_UNFINISHED: plan.fields.fresh
        and any(test.status != "complete" for test in earlier[-1:]),
        "The cap is below the estimate, so the test will probably stop early.": too_few_dollars,
        f"It will stop at its cap of {max_calls} calls. Raise it with --max-calls.": too_few_calls,
        ASSUMED_PRICE: cap_usd is not None and cost is None,
        "There is no dollar cap.": cap_usd is None and cost != 0,
        RETAKE: bool(earlier) and not (known or reused or choice or plan.fields.fresh),
        reuse_text(already_paid(reused)): bool(reused),
        playing_again_text(begun := half_played(store, plan)): bool(begun),
    }
    played = [*{*reused, *store.all_runs(plan.id)}]
    seconds = seconds_left(store, plan, played, store.all_runs(), workers)
    held = [text for text, holds in cautions.items() if holds]
    return Cost(runs, calls, cost, cap_usd, seconds, held, choice)


def card_of(progress: Progress, whatever_the_answers: bool = False) -> Card:
    store, player = progress.store, progress.plan.groups[0][0]
    marks = mark(store, progress.runs, whatever_the_answers)
    complete = progress.status == "complete"
    test, study = progress.plan.test, progress.study
    return Card(name_of(progress), player, test, study, complete, progress.runs, marks, store)


def name_of(test: Progress) -> str:
    """The name of the test's player, with its effort and what answered."""
    answerer = with_origin(test.plan.groups[0][0], Origin(reported_models(test.runs)))
    return name_in_a_test(test.store, answerer, first_players_name(test.study.frozen))


def cards_of(
    store: Store, studies: Container[str], whatever_the_answers: bool = False
) -> list[Card]:
    """The report cards of those among these studies that are standard tests."""
    return [
        card_of(progress_of(store, id_), whatever_the_answers)
        for id_ in standard_tests(store)
        if id_ in studies
    ]
