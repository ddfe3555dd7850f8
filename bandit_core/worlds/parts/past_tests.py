"""The rates of an archive of past tests: each seed plays one test, at its measured rates."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Annotated, NamedTuple, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveInt, TypeAdapter, model_validator

from bandit_core.errors import InputError
from bandit_core.worlds.episode import MAX_ARMS, MIN_ARMS
from bandit_core.worlds.parts.logged_rates import DAMAGED
from bandit_core.worlds.parts.rates import Rates
from bandit_core.worlds.streams import Floats


class PastTest(NamedTuple):
    """One past A/B test: its name, and each headline's clicks and impressions."""

    name: str
    base_rate: Annotated[float, Field(ge=0, le=1)]  # the mean rate of the archive's other tests
    # Each one's headline, clicks and impressions, in the order of the headlines.
    arms: Annotated[
        list[tuple[str, NonNegativeInt, PositiveInt]],
        Field(min_length=MIN_ARMS, max_length=MAX_ARMS),
    ]

    @property
    def headlines(self) -> tuple[str, ...]:
        return tuple(headline for headline, _, _ in self.arms)

    @property
    def rates(self) -> list[float]:
        return [clicks / shown for _, clicks, shown in self.arms]


_BY_SEED = TypeAdapter(dict[NonNegativeInt, PastTest])


@lru_cache(maxsize=32)
def read_tests(tally: str) -> dict[int, PastTest]:
    """Parse and check the JSON of `tests_text`, giving the tests by seed."""
    tests = _BY_SEED.validate_json(tally)
    if not tests or any(
        clicks > shown for test in tests.values() for _, clicks, shown in test.arms
    ):
        raise ValueError(DAMAGED)
    return tests


@lru_cache(maxsize=32)
def _hash_of(tally: str) -> str:
    return hashlib.sha256(tally.encode()).hexdigest()


def tests_text(tests: Mapping[int, PastTest]) -> str:
    """Write the tests, by seed, as the compact JSON that a set-up stores."""
    return json.dumps(dict(sorted(tests.items())), separators=(",", ":"))


class PastTests(Rates):
    """Click rates from an archive of past tests, one test for each seed.

    It may hold only some of the tests, as a run holds its own, and is still the same archive.
    """

    rates: tuple[()] = ()
    tally: str  # the tests that it holds, by seed, as JSON
    archive: str = Field(pattern="^[0-9a-f]{12}$")  # a hash of every test
    # These are of the whole archive.
    tests: PositiveInt
    readers_a_test: PositiveInt  # the median
    lead: float  # of a test's best measured rate over its mean, on average
    noise: float  # the part of that lead that is only noise in the measured rates
    file: str = Field("", max_length=300)

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if max(self.held) >= self.tests:
            raise ValueError(DAMAGED)
        return self

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PastTests) and self.archive == other.archive

    def __hash__(self) -> int:
        return hash(self.archive)

    def __repr_args__(self) -> list[tuple[str, str]]:
        """Show hashes in the repr, which is part of a cache key: the tests may be megabytes."""
        return [("archive", self.archive), ("tally", _hash_of(self.tally))]

    @property
    def held(self) -> dict[int, PastTest]:
        """The tests that this copy holds, by seed."""
        return read_tests(self.tally)

    def past_test(self, seed: int) -> PastTest:
        """The test that a seed plays. Raises an `InputError` if this copy does not hold it."""
        if found := self.held.get(int(seed)):
            return found
        if not 0 <= seed < self.tests:
            raise InputError(
                f"The archive has {self.tests:,} tests, one for each seed from 0 to "
                f"{self.tests - 1:,}, and so none for seed {seed:,}. Play fewer seeds."
            )
        raise InputError(
            f"The test of seed {seed:,} is only in the archive's file. Give the file again, as the "
            "log of a plan, or under Add set-ups where you extend a study. Runs that are finished "
            "are adopted."
        )

    def holding(self, tests: Mapping[int, PastTest]) -> Self:
        """A copy that holds these tests in place of its own."""
        return self.model_copy(update={"tally": tests_text(tests)})

    def only(self, seeds: Iterable[int]) -> Self:
        """A copy that holds only these seeds' tests."""
        return self.holding({int(seed): self.past_test(seed) for seed in seeds})

    @property
    def count(self) -> int:
        """The number of arms in the largest test that it holds."""
        return _most_arms(self.tally)

    def at_the_start(self, seeds: Sequence[int]) -> Floats:
        return np.array([self.past_test(seed).rates for seed in seeds])

    def title(self, world: str) -> str:
        return f"{self.file or world} ({self.archive[:4]}), {self.tests} tests"


@lru_cache(maxsize=32)
def _most_arms(tally: str) -> int:
    return max(len(test.arms) for test in read_tests(tally).values())
