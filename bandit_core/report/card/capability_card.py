"""The capability card of agents on restless machines: who is best, and what each lacks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from bandit_core.analysis.behaviour.diagnose import diagnose_agent
from bandit_core.analysis.capabilities.by_run import has_capabilities
from bandit_core.analysis.capabilities.lacks import FOLLOWING, Capabilities, capabilities_of
from bandit_core.analysis.intervals import MIN_SEEDS, Interval, bounds, tidy
from bandit_core.analysis.player_names import short_names
from bandit_core.analysis.verdicts.contrasts import Comparison
from bandit_core.analysis.verdicts.design import Planned
from bandit_core.analysis.verdicts.planned import StudyResult, with_duels
from bandit_core.players.outside_player import setup_label
from bandit_core.players.player import setting_words
from bandit_core.report.study.look_text import marked
from bandit_core.report.text.numbers import mean_text
from bandit_core.settings import Json
from bandit_core.store import Store
from bandit_core.store.records import Run
from bandit_core.wording import counted, listed
from bandit_core.worlds.parts.agent_tools import Tools
from bandit_core.worlds.setup import Setup

COLUMNS = {
    "regret": "Regret as played",
    "change": "Noticing change",
    "belief": "Updating beliefs",
    "investigation": "Investigating",
    "fallback_regret": "Random play",
    "memory": "Memory",
}
SHARES = {FOLLOWING: "Changes followed", "tool": "Code that ran"}
LACKS = {
    "change": "is slow to notice change",
    "belief": "pulls against its own samples",
    "investigation": "looks at other machines too little",
    "memory": "forgets at a compaction",
    FOLLOWING: "follows fewer changes than chance would",
    "tool": "writes code that fails",
    "fallback_regret": "leaves many pulls to random play",
}
HOW_TO_READ = (
    "Each figure is a mean over seeds, with its 95% interval. All but the shares are regret, so "
    "less is better. Noticing change is regret on a machine that had been the best, after its "
    "samples fell. Updating beliefs is regret on other pulls against its samples. "
    "Investigating is the "
    "rest: looking at other machines, or staying for want of a look. With the pulls left to "
    "random play, those add up to its regret. Memory is the regret after compactions, less that "
    "before. A lack is measured against UCB1 or sliding UCB, whichever does better in this game. "
    "Noticing change and rounds late would flatter an agent that never looks again, or that "
    "follows fewer changes than chance, so there they are left out."
)

Agents = Mapping[Planned, tuple[str, Capabilities]]  # each with its name


@dataclass(frozen=True)
class Worth:
    """What one agent gains by the sandbox or by notes: its regret without, less that with."""

    group: Planned  # the one that has it
    of: str
    mean: float
    interval: Interval | None
    comparison: Comparison

    def sentence(self, name: str) -> str:
        if (paired := self.comparison.paired) and not any(paired.differences):
            return f"{name} had the same regret on every seed without the {self.of}."
        figure = mean_text(self.mean, self.interval, "+z.1f")
        verdict = "is settled" if self.comparison.settled else "is not settled"
        verdict = marked(verdict, self.comparison)
        return f"Without the {self.of}, the regret of {name} changes by {figure}, which {verdict}."

    def record(self) -> Json:
        return {"mean": self.mean, **bounds(self.interval), "settled": self.comparison.settled}


@dataclass(frozen=True)
class CapabilityCard:
    """The capabilities of agents on the same episodes, as sentences, two tables and JSON."""

    title: str
    sentences: list[str]
    rows: list[dict[str, str]]
    details: list[dict[str, str]]
    records: list[Json]


def capability_cards(store: Store, result: StudyResult) -> list[CapabilityCard]:
    """Make a card for each set of episodes played with tools, whichever tools each group had."""
    cards = []
    with_tools = filter(has_capabilities, result.setups)
    for episodes in dict.fromkeys(setup.without_tools for setup in with_tools):
        if groups := [
            group for group in result.groups if group.runs and group.setup.without_tools == episodes
        ]:
            own = replace(result, groups=groups)
            own = own if result.primary else with_duels(own)  # with no plan, none was fixed
            agents = {
                (group.player, group.setup): (
                    result.short_names[group.player] + _tools_text(group.setup, own.setups),
                    capabilities_of(store, group.runs),
                )
                for group in groups
            }
            cards.append(_card_of(agents, own.comparisons))
    return cards


def diagnosis_card(store: Store, run: Run) -> CapabilityCard:
    """Make the card of this run's player alone, whether or not its runs were accepted."""
    named = short_names(store)[run.answerer], diagnose_agent(store, run)
    return _card_of({(run.player, run.setup): named})


def _card_of(agents: Agents, comparisons: Sequence[Comparison] = ()) -> CapabilityCard:
    """Make the card of these agents, the one with the least regret first."""
    agents = dict(sorted(agents.items(), key=lambda entry: _mean(entry[1][1], "regret")))
    duels = [duel for duel in comparisons if duel.groups[1:] and set(duel.groups) <= set(agents)]
    worths = [*_worths(duels, "sandbox"), *_worths(duels, "notes")]
    sentences = [_who_is_best(agents, duels), *_lack_sentences(agents)]
    sentences += [worth.sentence(agents[worth.group][0]) for worth in worths]
    records: dict[Planned, Json] = {
        (player, setup): {
            "player": player.label,
            "name": name,
            "setup": setup_label(player, setup),
            **found.record(),
        }
        for (player, setup), (name, found) in agents.items()
    }
    for worth in worths:
        capability = records[worth.group]["tool" if worth.of == "sandbox" else "memory"]
        capability["worth"] = worth.record()
    left = any(round(_mean(found, "fallback_regret"), 6) for _, found in agents.values())
    columns = {
        figure: title for figure, title in COLUMNS.items() if left or figure != "fallback_regret"
    }
    _, setup = next(iter(agents))
    return CapabilityCard(
        setup.without_tools.label.removesuffix(f", {Tools().label}"),
        list(filter(None, sentences)),
        [_row(name, found, columns) for name, found in agents.values()],
        [_detail_row(name, found) for name, found in agents.values()],
        list(records.values()),
    )


def _tools_text(setup: Setup, setups: Sequence[Setup]) -> str:
    """Name, in brackets, the settings in which this set-up differs from the others, if any."""
    own = {name: value for other in setups for name, value in setup.settings_unlike(other).items()}
    words = setting_words({name: value for name, value in own.items() if value is not False})
    return f" ({', '.join(words).replace('sandbox none', 'no sandbox')})" if words else ""


def _worths(duels: Sequence[Comparison], of: str) -> Iterator[Worth]:
    """Yield the worth of the "sandbox" or "notes", from comparisons that differ in that alone."""
    name, without = ("sandbox", "none") if of == "sandbox" else ("no_notes", True)
    for duel in duels:
        one, other = duel.groups
        for having, lacking, sign in (one, other, -1), (other, one, 1):
            differ = lacking[1].settings_unlike(having[1])
            if duel.difference and having[0] == lacking[0] and differ == {name: without}:
                interval = duel.difference.interval and duel.difference.interval.times(sign)
                yield Worth(having, of, sign * duel.difference.mean + 0.0, interval, duel)


def _who_is_best(agents: Agents, duels: Sequence[Comparison]) -> str:
    """Say which agent has the least regret, and whom it beats.

    Only the seeds that all have played count, since some seeds are easier.
    """
    played = [{run.seed for run in found.runs} for _, found in agents.values()]
    if len(agents) == 1 or not (shared := set.intersection(*played)):
        return "These agents share no seed, so none is called the best." if len(agents) > 1 else ""
    regret = {
        group: tidy(fmean(run.regret for run in found.runs if run.seed in shared))
        for group, (_, found) in agents.items()
    }
    best, *level = (group for group in regret if regret[group] == min(regret.values()))
    on = ""
    if any(seeds != shared for seeds in played):
        on = f"On the {counted(len(shared), 'seed')} that all played, "
    if level:
        tied = listed([agents[group][0] for group in (best, *level)])
        return f"{on}{tied} share the least regret, {regret[best]:.1f}."
    outcomes: dict[str, list[str]] = {"beats": [], "cannot be told apart from": [], "loses to": []}
    for duel in duels:
        if not (best in duel.groups and duel.difference):
            continue
        winner, loser = duel.groups if duel.verdict == "beats" else reversed(duel.groups)
        outcome, rival = ("beats", loser) if winner == best else ("loses to", winner)
        outcomes[outcome if duel.settled else "cannot be told apart from"].append(
            marked(agents[rival][0], duel)
        )
    told = [f"{outcome} {listed(names)}" for outcome, names in outcomes.items() if names]
    first = f"{on}{agents[best][0]} has the least regret, {regret[best]:.1f}."
    return f"{first} It {', and '.join(told)}." if told else first


def _lack_sentences(agents: Agents) -> Iterator[str]:
    """Say what each agent lacks, with one sentence for those that have the same finding."""
    by_finding: dict[str, list[str]] = {}
    for name, found in sorted(agents.values(), key=lambda agent: not agent[1].lacks):
        by_finding.setdefault(_finding(found), []).append(name)
    for finding, names in by_finding.items():
        yield f"{'Each of ' if len(names) > 1 else ''}{listed(names)} {finding}."


def _finding(found: Capabilities) -> str:
    """Word an agent's weaknesses, as a phrase to follow its name."""
    run = found.runs[0]
    findings = [LACKS[lack] for lack in found.lacks]
    if found.stops_looking:
        alone = f"{_mean(found, 'neglect'):.0%}"
        findings[0] = f"never looks again (it leaves a machine alone for {alone} of a game)"
    elif "investigation" in found.lacks and _mean(found, "looking") > _mean(found, "staying"):
        findings[found.lacks.index("investigation")] = "pays too much to look at other machines"
    if len(found.runs) < MIN_SEEDS:
        findings = [f"has {len(found.runs)} of the {MIN_SEEDS} seeds that a finding needs"]
    elif found.doubtful and not findings:
        titles = COLUMNS | SHARES
        weak = listed([titles[lack].lower() for lack in found.doubtful])
        findings = [f"looks weak under {weak}, but has too few seeds to tell"]
    elif not (findings or found.rules_out_a_lack):
        findings = ["has too few seeds to tell whether it lacks anything"]
    offered = run.player.takes_tools and run.setup.sandbox
    unused = ["never used the sandbox"] if offered and not found.measures["tool"] else []
    return listed((findings or ["shows no lack"]) + unused)


def _mean(found: Capabilities, figure: str) -> float:
    """The mean of the named measure, or 0 if it was not measured."""
    return measure.mean if (measure := found.measures[figure]) else 0


def _follows_changes(found: Capabilities, figure: str) -> bool:
    """Whether it looks and follows changes as often as chance, or the figure shows a lack."""
    as_often = _mean(found, "followed") >= _mean(found, "followed_by_chance")
    return (as_often and not found.stops_looking) or figure in found.lacks


def _cell(found: Capabilities, figure: str, style: str = "z.1f") -> str:
    # With changes left unfollowed, these would reward an agent for never looking.
    if figure in ("change", "lag") and not _follows_changes(found, figure):
        return "n/a"
    measure = found.measures[figure]
    return mean_text(measure.mean, measure.interval, style) if measure else "n/a"


def _row(name: str, found: Capabilities, columns: Mapping[str, str]) -> dict[str, str]:
    cells = {title: _cell(found, figure) for figure, title in columns.items()}
    shares = {"Changes followed": "followed", "Code that ran": "tool"}
    cells |= {title: _cell(found, figure, ".0%") for title, figure in shares.items()}
    return {"Agent": name, "Seeds": str(len(found.runs)), **cells}


def _detail_row(name: str, found: Capabilities) -> dict[str, str]:
    return {
        "Agent": name,
        "Changes followed by chance": _cell(found, "followed_by_chance", ".0%"),
        "Rounds late": _cell(found, "lag"),
        "Regret of looking": _cell(found, "looking"),
        "Of staying": _cell(found, "staying"),
    }
