"""How a player decides, as tables and sentences."""

import math
from collections.abc import Mapping, Sequence

from bandit_core.analysis.behaviour.candidates import DESCRIPTIONS
from bandit_core.analysis.behaviour.claims import Claim
from bandit_core.analysis.behaviour.delay_effect import DelayEffect
from bandit_core.analysis.behaviour.exploration import Exploration
from bandit_core.analysis.behaviour.held_out import MIN_CHOICES
from bandit_core.analysis.behaviour.likeness import Likeness
from bandit_core.analysis.capabilities.tracking import Change
from bandit_core.analysis.twins.choice_model import ChoiceModel
from bandit_core.analysis.verdicts.probe_effects import MIN_PAIRS, Effect
from bandit_core.prompts.battery import Battery
from bandit_core.report.text.numbers import interval_text
from bandit_core.wording import counted
from bandit_core.worlds.streams import Floats

# What each cue's weight means, once it is divided by that of the arm's rate.
WORTH = {
    "uncertain": "Bonus for an arm with no report (it shrinks as reports come)",
    "untried": "Bonus for an untried arm",
    "last": "Stickiness: bonus for the arm that it pulled last",
}


def candidate_name(id_: str) -> str:
    """The display name of a candidate: a known policy that a player's choices may resemble."""
    return DESCRIPTIONS[id_].name


def candidate_about(id_: str) -> str:
    """The description of a candidate policy."""
    return DESCRIPTIONS[id_].about


def likeness_rows(found: Likeness) -> list[dict[str, str]]:
    """A row for each candidate policy: how well it predicts the player's held-out choices."""
    return [
        {
            "Candidate": candidate_name(fit.candidate),
            "Held-out fit": f"{fit.held_out:z.1f}",
            "Lapses": f"{fit.lapse:.0%}",
        }
        for fit in found.ranking
    ]


def likeness_sentence(found: Likeness) -> str:
    """Say which known policy the player behaves most like, if any."""
    if not found.ranking:
        return f"It made fewer than {MIN_CHOICES} choices of its own, too few to judge."
    best = (found.tied_fits or found.nameable)[0]
    names = list(map(candidate_name, found.tied))
    if found.tied == ["uniform"]:
        return "No candidate explains its choices clearly better than random play does."
    if not names:
        return (
            f"No candidate fits. The nearest, {candidate_name(best.candidate)}, needs "
            f"{best.lapse:.0%} of the choices to be random lapses."
        )
    lapses = f"with {best.lapse:.0%} random lapses"
    if len(names) > 1:
        return f"It behaves like {' or '.join(names)}, {lapses}. This run cannot tell them apart."
    also = ", which is epsilon-greedy" if best.candidate == "greedy" and best.lapse >= 0.03 else ""
    return f"Of the known ways to play, it behaves most like {names[0]}, {lapses}{also}."


def delay_sentence(found: DelayEffect | None) -> str:
    """Say whether there is evidence that the player's choices depend on its pending pulls."""
    if not found:
        return "Too few of its choices were made with a pull pending to say anything about delay."
    over = f"Over {counted(found.seeds, 'seed')}"
    if not found.claim:
        # No effect is quoted: in a fit that does not hold, it is an artefact.
        return (
            f"{over}, there is no evidence that it reads its pending pulls: a fit that reads them "
            "does not predict its held-out choices clearly better."
        )
    how = ""
    if found.interval.high < 0 or found.interval.low > 0:
        how = ", and avoids an arm that has many" if found.effect < 0 else ", and follows them"
    return (
        f"{over}, there is evidence that it reads its pending pulls{how}. Pending pulls on its "
        "first choice, in place of its second, change the chance that it takes that arm by "
        f"{found.effect:+z.2f} {interval_text(found.interval, '+z.2f')}."
    )


def segment_sentence(found: Claim) -> str:
    """Say whether there is evidence that the player's choices depend on the reader's segment."""
    return (
        f"Over {counted(found.seeds, 'seed')}, there is {'' if found.claim else 'no '}"
        "evidence that it uses the reader's segment: a fit that reads each segment's own counts "
        f"{'predicts' if found.claim else 'does not predict'} its held-out choices clearly better."
    )


def model_rows(model: ChoiceModel) -> list[dict[str, str]]:
    """A row for each fitted parameter of a model of the player's choices.

    They are in units of an arm's mean reward, or in log-odds if the player hardly follows that.
    """
    weights = dict(model.weights)
    rows = {"Lapses: choices made at random": f"{model.lapse:.0%}"}
    if (rate := weights["rate"]) < 1:
        rows["Noise"] = "it hardly follows the observed rates"
        rows |= {name: f"{weights[cue]:+z.1f} in log-odds" for cue, name in WORTH.items()}
    else:
        prior = f"{weights['prior'] / rate:z.2f}, worth {model.prior_weight:g} reports"
        rows["Prior: what it expects of a new arm"] = prior if model.prior_weight else "none"
        rows["Noise: the gap in rate that it follows 3 times in 4"] = f"{math.log(3) / rate:.3f}"
        rows |= {name: f"{weights[cue] / rate:+z.2f}" for cue, name in WORTH.items()}
        if "pending_as_miss" in weights:
            rows["A pending pull counts as"] = f"{weights['pending_as_miss'] / rate:z.2f} of a miss"
    return [{"Parameter": name, "Fitted": value} for name, value in rows.items()]


def exploration_rows(measured: Mapping[str, Exploration]) -> list[dict[str, str]]:
    """A row for each player, with the measures of how much it explores."""
    return [
        {
            "Player": name,
            "Suffix failure": f"{figures.suffix_failure:.2f}",
            "K·MinFrac": f"{figures.k_min_frac:.2f}",
            "Greedy fraction": "n/a"
            if figures.greedy_fraction is None
            else f"{figures.greedy_fraction:.2f}",
            "Arms tried": f"{figures.arms_tried:.1f}",
        }
        for name, figures in measured.items()
    ]


def alternative_rows(by_candidate: Mapping[str, Floats], played: int) -> list[dict[str, str]]:
    """A row for each candidate policy: its likeliest arm, and its chance of the arm `played`.

    `by_candidate` holds each candidate's chance of pulling each arm.
    """
    rows = []
    for id_, chances in by_candidate.items():
        likeliest = (chances == chances.max()).nonzero()[0]
        arms = ", ".join(map(str, likeliest)) if len(likeliest) <= 3 else f"any of {len(likeliest)}"
        rows.append(
            {
                "Candidate": candidate_name(id_),
                "Likeliest arm": f"{arms} ({chances.max():.0%})",
                f"Chance of arm {played}": f"{chances[played]:.0%}",
            }
        )
    return rows


def change_rows(changes: Sequence[Change]) -> list[dict[str, str]]:
    """A row for each change of the best arm, with how soon the player followed it."""
    return [
        {
            "From round": str(change.round),
            "Best arm": str(change.arm),
            "For rounds": str(change.lasted),
            "Followed after": followed_after(change),
            "By chance": f"{change.chance:.0%}",
        }
        for change in changes
    ]


def followed_after(change: Change) -> str:
    """Say how long the player took to move to the new best arm, such as "3 rounds" or "never"."""
    if change.already_there:
        return "already there"
    return "never" if change.lag is None else f"{counted(change.lag, 'round')}"


def conclusion(battery: Battery, found: dict[str, Effect]) -> str:
    """Sum up what the probes show of a player, claiming only what the intervals support."""
    measured = {id_: effect for id_, effect in found.items() if effect.pairs >= MIN_PAIRS}
    shown = [
        battery.probes[id_].positive if effect.sign > 0 else battery.probes[id_].negative
        for id_, effect in measured.items()
        if effect.sign
    ]
    sentences = [f"There is evidence that this player {'; and '.join(shown)}."] if shown else []
    silent = [id_ for id_, effect in measured.items() if not effect.sign]
    if {"pending-as-miss", "in-flight"} <= set(silent):
        sentences.append("There is no evidence that pending feedback changes its choices.")
        silent = [id_ for id_ in silent if id_ not in ("pending-as-miss", "in-flight")]
    if silent:
        sentences.append(f"There is no evidence of an effect of {' or '.join(silent)}.")
    if found["in-flight"].sign > 0 and not battery.states_rules:  # version 1 has unpulled arms
        sentences.append("Trying unpulled arms first would give the in-flight effect too.")
    if unmeasured := [id_ for id_ in found if id_ not in measured]:
        sentences.append(f"Too few pairs have valid answers to measure {', '.join(unmeasured)}.")
    return " ".join(sentences)


def effect_rows(battery: Battery, found: dict[str, Effect]) -> list[dict[str, str]]:
    """A row for each probe: its effect on the player's choice, and what that means."""
    return [
        {
            "Probe": id_,
            "Pairs": str(effect.pairs),
            "Effect": "" if effect.effect is None else f"{effect.effect:+z.2f}",
            "95% interval": interval_text(effect.interval, "+.2f"),
            "A positive effect means that it": battery.probes[id_].positive,
        }
        for id_, effect in found.items()
    ]
