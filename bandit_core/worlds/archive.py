"""The click bandit on an archive of past tests, which may differ in their number of arms."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Self

from bandit_core.settings import Json
from bandit_core.worlds.clicks import ClickSetup
from bandit_core.worlds.game import LiveGame
from bandit_core.worlds.naming import Naming
from bandit_core.worlds.parts.past_tests import PastTests
from bandit_core.worlds.parts.readers import MAX_READERS
from bandit_core.worlds.setup import Setup

FAR_SMALLER = 10  # than the real tests, an episode is too small to learn in


def with_tests_of(setup: Setup, table: Json) -> Json:
    """Give a plan's set-up table the tests that `setup` holds, if both are of one archive.

    A plan holds only its own seeds' tests, so the rest must come from the same file.
    """
    if setup.archive and table.get("archive") == setup.archive.archive:
        return table | {"tally": setup.archive.tally}
    return table


class ArchiveSetup(ClickSetup):
    """A click set-up in which each seed plays one past test from the user's archive.

    A run's set-up holds its own test alone, so `arms` and `names` are then that test's.
    """

    seeds_are_repeats = False

    source: PastTests

    @property
    def archive(self) -> PastTests:
        return self.source

    @property
    def seeds(self) -> Sequence[int]:
        return list(self.source.held)

    def at(self, seed: int) -> Self:
        return self._with(self.source.only([seed]))

    def within(self, seeds: Container[int]) -> Self:
        """Keep only these seeds' tests. If it has none, it keeps one, to say which it lacks."""
        return self._with(
            self.source.only([seed for seed in self.seeds if seed in seeds] or self.seeds[:1])
        )

    def joined(self, others: Iterable[Setup]) -> Self:
        held = {
            seed: test
            for other in others
            if other.archive
            for seed, test in other.archive.held.items()
        }
        return self._with(self.source.holding(held | self.source.held))

    def by_arms(self, seeds: Sequence[int]) -> Iterator[tuple[Self, list[int]]]:
        places = defaultdict[int, list[int]](list)
        for at, seed in enumerate(seeds):
            places[len(self.source.past_test(seed).arms)].append(at)
        for own in places.values():
            yield self._with(self.source.only(seeds[at] for at in own)), own

    def _with(self, source: PastTests) -> Self:
        return self.model_copy(update={"source": source})

    def start(self, seed: int, shuffle_labels: bool = False, naming: Naming = "hidden") -> LiveGame:
        return LiveGame(self.at(seed), seed, shuffle_labels, naming)

    @property
    def names(self) -> tuple[str, ...]:
        """The headlines of the first test that it holds."""
        return next(iter(self.source.held.values())).headlines

    @property
    def _size(self) -> list[str]:
        return [f"{self.horizon} rounds"]

    @property
    def suggested_readers(self) -> int | None:
        """The readers a pull that make an episode as large as a real test, if it is far smaller."""
        if self.horizon * self.readers_per_pull * FAR_SMALLER >= self.source.readers_a_test:
            return None
        readers = min(int(float(f"{self.source.readers_a_test / self.horizon:.1g}")), MAX_READERS)
        return readers if readers > self.readers_per_pull else None

    def warnings(self) -> list[str]:
        found = super().warnings()
        if readers := self.suggested_readers:
            found.append(
                f"An episode has {self.horizon * self.readers_per_pull:,} readers, where a typical "
                f"test had {self.source.readers_a_test:,}, so there are few clicks to learn from. "
                f"Show each pull to {readers:,} readers (--readers-per-pull)."
            )
        return found
