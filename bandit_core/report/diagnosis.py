"""How a player decides, as tables and sentences."""

from collections.abc import Mapping, Sequence

from bandit_core.analysis.effects import MIN_PAIRS, Effect
from bandit_core.analysis.exploration import Exploration
from bandit_core.analysis.likeness import MIN_CHOICES, Likeness
from bandit_core.analysis.tracking import Change
from bandit_core.policies.chances import KNOWN
from bandit_core.prompts.probes import PROBES
from bandit_core.report.figures import interval_text
from bandit_core.worlds.streams import Floats


def likeness_rows(found: Likeness) -> list[dict[str, str]]:
    return [
        {
            "Candidate": KNOWN[it.candidate].name,
            "Fit": f"{it.gain:z.1f}",
            "Lapses": f"{it.lapse:.0%}",
        }
        for it in found.ranking
    ]


def likeness_sentence(found: Likeness) -> str:
    if not found.ranking:
        return f"It made fewer than {MIN_CHOICES} choices of its own, too few to judge."
    best, names = found.ranking[0], [KNOWN[id_].name for id_ in found.tied]
    if found.tied == ["uniform"]:
        return "No candidate explains its choices better than uniformly random play does."
    if not names:
        return (
            f"No candidate fits. The nearest, {KNOWN[best.candidate].name}, needs "
            f"{best.lapse:.0%} of the choices to be random lapses."
        )
    lapses = f"with {best.lapse:.0%} random lapses"
    if len(names) > 1:
        return f"It behaves like {' or '.join(names)}, {lapses}. This run cannot tell them apart."
    return f"Of these candidates it behaves most like {names[0]}, {lapses}."


def exploration_rows(measured: Mapping[str, Exploration]) -> list[dict[str, str]]:
    return [
        {
            "Player": name,
            "Suffix failure": f"{it.suffix_failure:.2f}",
            "K·MinFrac": f"{it.k_min_frac:.2f}",
            "Greedy fraction": "n/a" if it.greedy_fraction is None else f"{it.greedy_fraction:.2f}",
            "Arms tried": f"{it.arms_tried:.1f}",
        }
        for name, it in measured.items()
    ]


def alternative_rows(by_candidate: Mapping[str, Floats], played: int) -> list[dict[str, str]]:
    """From each candidate's chances by arm."""
    rows = []
    for id_, chances in by_candidate.items():
        likeliest = (chances == chances.max()).nonzero()[0]
        arms = ", ".join(map(str, likeliest)) if len(likeliest) <= 3 else f"any of {len(likeliest)}"
        rows.append(
            {
                "Candidate": KNOWN[id_].name,
                "Likeliest arm": f"{arms} ({chances.max():.0%})",
                f"Chance of arm {played}": f"{chances[played]:.0%}",
            }
        )
    return rows


def change_rows(changes: Sequence[Change]) -> list[dict[str, str]]:
    return [
        {
            "From round": str(change.round),
            "Best arm": str(change.arm),
            "For rounds": str(change.lasted),
            "Followed after": followed_after(change),
        }
        for change in changes
    ]


def followed_after(change: Change) -> str:
    if change.already_there:
        return "already there"
    return "never" if change.lag is None else f"{change.lag} round{'s' * (change.lag != 1)}"


def conclusion(found: dict[str, Effect]) -> str:
    """Only what the intervals support."""
    measured = {id_: effect for id_, effect in found.items() if effect.pairs >= MIN_PAIRS}
    shown = [
        PROBES[id_].positive if effect.sign > 0 else PROBES[id_].negative
        for id_, effect in measured.items()
        if effect.sign
    ]
    sentences = [f"There is evidence that this player {'; and '.join(shown)}."] if shown else []
    silent = [id_ for id_, effect in measured.items() if not effect.sign]
    if silent[:2] == ["pending-as-miss", "in-flight"]:
        sentences.append("There is no evidence that pending feedback changes its choices.")
        silent = silent[2:]
    if silent:
        sentences.append(f"There is no evidence of an effect of {' or '.join(silent)}.")
    if found["in-flight"].sign > 0:
        sentences.append("Trying unpulled arms first would give the in-flight effect too.")
    if unmeasured := [id_ for id_ in found if id_ not in measured]:
        sentences.append(f"Too few pairs have valid answers to measure {', '.join(unmeasured)}.")
    return " ".join(sentences)


def effect_rows(found: dict[str, Effect]) -> list[dict[str, str]]:
    return [
        {
            "Probe": id_,
            "Pairs": str(effect.pairs),
            "Effect": "" if effect.effect is None else f"{effect.effect:+.2f}",
            "95% interval": interval_text(effect.interval, "+.2f"),
            "A positive effect means that it": PROBES[id_].positive,
        }
        for id_, effect in found.items()
    ]
