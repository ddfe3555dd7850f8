"""What kind of pull each was, by what the run's own samples showed at the time."""

from collections.abc import Iterator, Sequence
from typing import Literal

NOISE = 0.25  # the variance of a sample
DRIFT = 4.0  # the variance that a machine's mean gains over a whole episode
PRIOR_MEAN, PRIOR_VARIANCE = 0.3, 1.0
LATELY = 2  # rounds for each machine, within which another look at one tells little

Kind = Literal[
    "change",  # against its recent samples, but of the best machine over all its samples
    "belief",  # against its recent samples, and against all of them too
    "looking",  # of a machine that it knew less about than the filter's favourite
    "staying",  # of that favourite, or of a machine that it knew better still
]


def kinds_of_pull(
    choices: Sequence[int], samples: Sequence[float], machines: int, horizon: int
) -> Iterator[Kind]:
    """Classify each pull as a reference filter sees it, from the earlier samples alone.

    The filter is a Kalman filter that takes each machine's mean for a random walk. A pull is
    against the samples if its machine was sampled lately, and the filter puts it more than one
    standard deviation below its favourite.
    """
    mean, variance = [PRIOR_MEAN] * machines, [PRIOR_VARIANCE] * machines
    overall = [PRIOR_MEAN] * machines
    pulls = [0] * machines
    for t, (own, sample) in enumerate(zip(choices, samples, strict=True)):
        favourite = mean.index(max(mean))
        gap = mean[favourite] - mean[own]
        doubt = variance[favourite] + variance[own]
        if gap**2 > doubt and own in choices[max(0, t - LATELY * machines) : t]:
            yield "change" if overall[own] == max(overall) else "belief"
        else:
            yield "looking" if variance[own] > variance[favourite] else "staying"

        gain = variance[own] / (variance[own] + NOISE)
        mean[own] += gain * (sample - mean[own])
        variance[own] *= 1 - gain
        variance = [machine_variance + DRIFT / horizon for machine_variance in variance]
        pulls[own] += 1
        overall[own] += (sample - overall[own]) / (pulls[own] + 1)
