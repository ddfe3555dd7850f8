"""How the rates were drawn and how feedback arrives, where a prompt states them."""

from bandit_core.worlds.parts.delays import Delay
from bandit_core.worlds.parts.drawn_rates import UNIFORM


def prior_text(prior: tuple[float, float]) -> str:
    """Say in a sentence which Beta distribution the click rates were drawn from."""
    a, b = prior
    drawn = "uniformly between 0 and 1" if prior == UNIFORM else f"from Beta({a:g}, {b:g})"
    return f"Each arm's click rate was drawn {drawn}, independently of the others."


def feedback_text(delay: Delay) -> str:
    """Tell a player when feedback arrives, and which pulls the click rates count."""
    if delay.feedback == "clicks":
        return (
            f"{click_delay_text(delay)} A pull with no click so far is silent, and its age is how "
            "many rounds ago it was made. Click rates count every pull, silent ones too."
        )
    said = [_result_delay_text(delay)]
    if lost := delay.lost_on_every_arm:
        said.append(
            f"But {100 * lost:g}% of results are lost at random, and stay pending for ever."
        )
    return " ".join([*said, "Clicks and click rates count reported pulls only."])


def _result_delay_text(delay: Delay) -> str:
    """Say when a result shows, where both clicks and misses are reported."""
    result = "A pull's result, click or miss,"
    if not (mean := delay.mean_delay):
        return f"{result} shows in the next round."
    if delay.is_fixed:
        return f"{result} shows when the pull is {mean + 1:.0f} rounds old."
    return (
        f"{result} has a geometric delay with a mean of {mean:g} rounds: one that is still to come "
        f"shows in any round with a chance of 1 in {mean + 1:g}."
    )


def click_delay_text(delays: Delay) -> str:
    """Say when a click shows, where misses are never reported."""
    if not (mean := delays.mean_delay):
        return "A click shows in the next round. A miss is never reported."
    if delays.delay == "fixed":
        return (
            f"A click shows when its pull is {mean + 1:.0f} rounds old. A miss is never reported."
        )
    return (
        f"A click's delay is geometric with a mean of {mean:g} rounds: one that is still to come "
        f"shows in any round with a chance of 1 in {mean + 1:g}. A miss is never reported."
    )
