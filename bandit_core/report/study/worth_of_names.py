"""What reading the arms' names is worth: a player with them, against itself without."""

from collections.abc import Iterator
from dataclasses import dataclass

from bandit_core.analysis.intervals import Interval, bounds
from bandit_core.analysis.verdicts.planned import StudyResult
from bandit_core.report.text.numbers import interval_text, p_text
from bandit_core.settings import Json
from bandit_core.worlds.setup import Setup

FINDINGS = {
    ("shown", "gains"): "Reading the names helps it",
    ("shown", "loses"): "Reading the names hurts it",
    ("shown", "open"): "There is no evidence that reading the names helps or hurts it",
    ("shuffled", "gains"): "It does better with names even when they are shuffled",
    ("shuffled", "loses"): "Shuffled names mislead it",
    ("shuffled", "open"): "There is no evidence that shuffled names mislead it",
}


@dataclass(frozen=True)
class Worth:
    """The clicks an episode that one player gains by seeing the arms' names, on one set-up."""

    setup: Setup
    player: str  # the one that saw the names
    names: str
    worth: float  # its regret with the names hidden, less its regret with them
    interval: Interval | None
    verdict: str  # gains, loses or open, after Holm's correction
    holm_p: float
    second_look: bool

    def record(self, result: StudyResult) -> Json:
        shown = {name: getattr(self, name) for name in ("player", "names", "worth", "verdict")}
        return {"setup": result.setup_names[self.setup], **shown, **bounds(self.interval)}

    @property
    def sentence(self) -> str:
        figure = f"{self.worth:+z.1f} {interval_text(self.interval, '+z.1f')}".strip()
        found = FINDINGS[self.names, self.verdict] if self.interval else "There are too few seeds"
        if self.verdict == "open" and self.interval and self.interval.low * self.interval.high > 0:
            found = (
                "That is not settled once all the study's comparisons are allowed for (Holm p "
                f"{p_text(self.holm_p)}). More seeds, or fewer players, would help"
            )
        if self.second_look:
            found += " (second look)"
        return f"{self.player}: the names are worth {figure} clicks an episode. {found}."


def worth_of_names(result: StudyResult) -> Iterator[Worth]:
    """Yield the names' worth from each comparison of a player with itself, the names hidden."""
    for comparison in result.comparisons:
        namings = [player.naming for player, _ in comparison.groups]
        otherwise = {repr(player.record() | {"names": ""}) for player, _ in comparison.groups}
        if (
            sorted(naming == "hidden" for naming in namings) != [False, True]
            or len(otherwise) != 1
            or not comparison.difference
        ):
            continue
        sign = 1 if namings[0] == "hidden" else -1
        interval = comparison.difference.interval and comparison.difference.interval.times(sign)
        worth = sign * comparison.difference.mean
        reading = namings[0] == "hidden"
        verdict = "gains" if worth > 0 else "loses"
        name = (comparison.player, comparison.rival)[reading]
        verdict = verdict if comparison.settled else "open"
        yield Worth(
            comparison.setup,
            name,
            namings[reading],
            worth,
            interval,
            verdict,
            comparison.holm_p,
            comparison.second_look,
        )


def worth_text(result: StudyResult, setup: Setup) -> str:
    """A line for each player on the set-up, saying what the arms' names are worth to it."""
    return "\n".join(worth.sentence for worth in worth_of_names(result) if worth.setup == setup)
