"""A player's result on an archive of past headline tests, in clicks and winners picked."""

from dataclasses import dataclass

from bandit_core.analysis.intervals import MIN_SEEDS, Interval, Paired, bounds
from bandit_core.analysis.measures import total_cost
from bandit_core.analysis.verdicts.archive_results import (
    STRENGTHS,
    Pick,
    Strengths,
    per_million,
    picks_of,
    strengths_of,
    winners_picked,
)
from bandit_core.analysis.verdicts.compare import Group
from bandit_core.analysis.verdicts.contrasts import Comparison
from bandit_core.analysis.verdicts.control import has_a_control
from bandit_core.models.prices import dollars
from bandit_core.report.text.numbers import interval_text
from bandit_core.settings import Json
from bandit_core.store import Store
from bandit_core.wording import counted
from bandit_core.worlds.setup import Setup

EXPLORATORY = (
    "These figures are exploratory. What tests the model is its verdict against the control, which "
    "is Thompson sampling with the same base rate and strength on every headline."
)


def noise_text(setup: Setup) -> str:
    """Say how much of an archive's regret is only noise in its counts. Empty for other set-ups."""
    if not (archive := setup.archive):
        return ""
    readers = setup.horizon * setup.readers_per_pull
    return (
        f"A test's best measured rate is on average {100 * archive.lead:.2f} points above its "
        f"mean. About {100 * archive.noise:.2f} of that is noise in the counts, which the replay "
        f"takes as real. It adds about {archive.noise * readers:,.1f} clicks to random play's "
        f"regret of {archive.lead * readers:,.1f} an episode."
    )


def _gain(found: Paired, setup: Setup) -> tuple[float, Interval | None]:
    """Turn a difference in regret, and its interval, into clicks gained per million readers."""
    scale = -per_million(setup)
    interval = found.interval
    return scale * found.mean, interval and interval.times(scale)


def _gain_text(found: Paired, setup: Setup, verdict: str) -> str:
    """Word a gain over the control and its verdict, as a phrase to follow the player's name."""
    gain, interval = _gain(found, setup)
    figure = f"{gain:+z,.0f} clicks for each million readers"
    if not interval:
        return f"makes {figure} against the control, but a verdict needs {MIN_SEEDS} tests"
    outcome = verdict if verdict in ("beats", "loses to") else "cannot be told apart from"
    return f"{outcome} the control: {figure} {interval_text(interval, '+z,.0f')}"


def _never_guessed(group: Group) -> bool:
    """Whether the player is asked once a test, and every one of its answers was invalid."""
    return has_a_control(group.player) and all(run.invalid for run in group.runs)


def control_sentence(name: str, group: Group, planned: Comparison | None = None) -> str:
    """Say how a player that is asked once a test did against its control.

    In a study, pass `planned`, and the verdict is that comparison's.
    """
    if planned and not planned.paired:
        return f"{name} has no verdict before the first look."
    if _never_guessed(group):
        return f"On {counted(len(group.runs), 'test')}, {name} had no valid answer to play from."
    found = planned.paired if planned and planned.paired else group.control
    assert found, "it has a run that counts"
    gain = _gain_text(found, group.setup, planned.verdict if planned else found.verdict)
    said = [f"On {counted(len(found.differences), 'test')}, {name} {gain}."]
    if planned and planned.verdict == "open" and found.verdict in ("beats", "loses to"):
        said.append("The verdict allows for the study's other comparisons; the interval does not.")
    if found.mean < 0 < group.paired["thompson"].mean:
        said.append("Plain Thompson sampling, with no prior, earned more than either.")
    if planned and planned.second_look:
        said.append("This is a second look.")
    return " ".join(said)


@dataclass(frozen=True)
class ArchiveResult:
    """How one group did on an archive's tests. The group has at least one run that counts."""

    group: Group
    picks: list[Pick]
    strengths: Strengths | None  # where it was asked once

    @property
    def usd_a_test(self) -> float | None:
        """The mean cost of a test in dollars, or None if it is unknown."""
        cost = total_cost(self.group.runs)
        return cost and cost / len(self.picks)

    @property
    def sentences(self) -> list[str]:
        """Say how often it picked the winner, at what cost, and what any guesses were worth."""
        right, bounded, chance = winners_picked(self.picks)
        favourite = "highest guess" if self.strengths else "most pulled headline"
        within = interval_text(bounded, ".0%") if len(self.picks) >= MIN_SEEDS else ""
        said = [
            f"Its {favourite} was the winner in {f'{right:.0%} {within}'.strip()} of the tests, "
            f"where chance gives {chance:.0%}. It cost {dollars(self.usd_a_test)} a test."
        ]
        if not self.strengths:
            return said
        gain, interval = _gain(self.group.paired["thompson"], self.group.setup)
        figure = (
            f"{gain:+z,.0f} clicks for each million readers {interval_text(interval, '+z,.0f')}"
        )
        said.append(f"Against plain Thompson sampling, with no prior, it makes {figure.strip()}.")
        if len(self.picks) >= 2 * MIN_SEEDS:
            other = self.strengths.held_out
            said.append(
                f"The guesses do best at a strength of {STRENGTHS[self.strengths.chosen]:,} "
                f"on the first half of the tests. On the other {len(other.differences)}, with "
                "the control at its own best, it "
                f"{_gain_text(other, self.group.setup, other.verdict)}."
            )
        return [*said, EXPLORATORY]

    def most_wrong(self, count: int) -> list[dict[str, str]]:
        """The rows of up to `count` tests that it got most wrong, and none that it got right."""
        return self.rows[: min(count, sum(pick.shortfall > 0 for pick in self.picks))]

    @property
    def rows(self) -> list[dict[str, str]]:
        """A row for each test, with its favourite and the winner, the most wrong first."""

        def arm(pick: Pick, at: int) -> str:
            return f"{pick.test.headlines[at]} ({pick.test.rates[at]:.2%})"

        return [
            {
                "Test": pick.test.name,
                "Its favourite": arm(pick, pick.favourites[0])
                if len(pick.favourites) == 1
                else "Nothing: its answer was invalid"
                if pick.run.invalid and self.strengths
                else f"A tie of {len(pick.favourites)}",
                "The winner": arm(pick, pick.winners[0]),
                "Points short": f"{100 * pick.shortfall:.2f}",
                "Regret": f"{pick.run.regret:z.1f}",
            }
            for pick in self.picks
        ]

    def record(self, planned: Comparison | None = None) -> Json:
        """The figures as JSON. In a study, the control's are those of the `planned` comparison."""
        right, interval, chance = winners_picked(self.picks)
        found: Json = {
            "tests": len(self.picks),
            "winner": {"mean": right, **bounds(interval), "chance": chance},
            "usd_a_test": self.usd_a_test,
        }
        if self.strengths and self.group.control:
            held_out = self._gain_record(self.strengths.held_out)
            found["control"] = self._gain_record((planned and planned.paired) or self.group.control)
            if planned:
                found["control"]["verdict"] = planned.verdict
            found["best_strength"] = {"strength": STRENGTHS[self.strengths.chosen], **held_out}
        return found

    def _gain_record(self, found: Paired) -> Json:
        gain, interval = _gain(found, self.group.setup)
        return {"clicks_per_million": gain, **bounds(interval), "verdict": found.verdict}


def played_an_archive(group: Group) -> bool:
    """Whether the group has runs that count, on an archive of past tests."""
    return bool(group.setup.archive and group.runs)


def archive_result(store: Store, group: Group) -> ArchiveResult | None:
    """Work out how a group did on an archive.

    None unless it has runs that count, on an archive, and a valid answer.
    """
    if not played_an_archive(group) or _never_guessed(group):
        return None
    strengths = strengths_of(store, group) if group.control else None
    return ArchiveResult(group, picks_of(store, group), strengths)
