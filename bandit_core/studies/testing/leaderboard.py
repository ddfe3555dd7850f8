"""The finished standard tests in a store: ranking them, and finding one."""

from dataclasses import replace

from bandit_core.analysis.scoring.marking import is_mostly_invalid
from bandit_core.analysis.scoring.scores import ranks
from bandit_core.analysis.scoring.standard import NEWEST
from bandit_core.errors import InputError
from bandit_core.report.card.report_card import Card
from bandit_core.report.leaderboard.standing import Standing
from bandit_core.store import Store
from bandit_core.studies.frozen import first_players_name
from bandit_core.studies.progress import Progress, progress_of
from bandit_core.studies.testing.standard_test import card_of, name_of, standard_tests
from bandit_core.tracked import quietly, tracked


def all_tests(store: Store) -> list[Progress]:
    """Every standard test, finished or not, oldest first."""
    return [progress_of(store, id_) for id_ in standard_tests(store)]


def finished_by_version(tests: list[Progress]) -> dict[int, list[Progress]]:
    """The finished ones, the newest version first. Scores of two versions cannot be compared."""
    finished = [test for test in tests if test.status == "complete"]
    versions = sorted({test.plan.test.version for test in finished}, reverse=True)
    return {
        version: [test for test in finished if test.plan.test.version == version]
        for version in versions
    }


def leaderboard(store: Store, version: int | None = None) -> tuple[int, list[Standing]]:
    """A version and its rows. Left out, it is the newest that has any."""
    finished = finished_by_version(all_tests(store))
    version = version or next(iter(finished), NEWEST)
    return version, standings(finished.get(version, []))


def standings(finished: list[Progress]) -> list[Standing]:
    """A row for each test, best first, and then those with no score. None is pooled."""
    cards = [
        replace(quietly(card_of, test), for_others=True)
        for test in tracked(_longest(finished), "Marking the tests")
    ]
    players, retakes = set[tuple[str, ...]](), set[str]()
    for card in sorted(cards, key=lambda card: min(run.created_at for run in card.runs)):
        if (player := (card.name, *card.answered_by)) in players:
            retakes.add(card.study.id)
        players.add(player)
    cards.sort(key=lambda card: -card.score.mean if card.score else float("inf"))
    places = ranks([card.score for card in cards if card.score])
    return [
        Standing(places[at] if card.score else None, card, card.study.id in retakes)
        for at, card in enumerate(cards)
    ]


def _longest(tests: list[Progress]) -> list[Progress]:
    """Leave out a test whose runs are all in another, as when it was extended."""
    by_runs = {frozenset(run.id for run in test.runs): test for test in reversed(tests)}
    kept = [test for runs, test in by_runs.items() if not any(runs < other for other in by_runs)]
    return kept[::-1]


def find_card(store: Store, wanted: str) -> Card:
    """The card of the test with this study id, or else of the latest test with this name.

    An unnamed test goes by its model's id. One with a final score comes first, and then one's own.
    """

    def names(test: Progress) -> tuple[str, ...]:
        given = first_players_name(test.study.frozen)
        return test.study.id, given or test.plan.groups[0][0].model, name_of(test)

    def preference(test: Progress) -> tuple[object, ...]:
        is_scored = test.status == "complete" and not is_mostly_invalid(test.runs)
        return is_scored, not test.study.recording, test.study.created_at

    if named := [test for test in reversed(all_tests(store)) if wanted in names(test)]:
        return card_of(max(named, key=preference))
    raise InputError(
        f"There is no such test as {wanted} here. Give a study's id or a player's name from "
        "`leaderboard`, or `import` the test's bundle first."
    )
