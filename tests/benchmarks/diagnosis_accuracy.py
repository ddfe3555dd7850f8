"""The figures in docs/diagnosis.md: the tests' own checks, on more seeds."""

import numpy as np

from bandit_core.policies.chances import candidates
from tests.analysis.test_diagnosis import BUILT, DEFAULT, NEAR_UNIFORM, diagnosed, rate, signs

if __name__ == "__main__":
    for id_ in (id_ for id_ in candidates(DEFAULT) if id_ not in NEAR_UNIFORM):
        for lapse in (0, 0.1):
            first = [diagnosed(id_, seed, lapse).ranking[0].candidate for seed in range(50)]
            print(f"{id_}, lapses {lapse}: first in {first.count(id_)} of 50 runs", flush=True)
    for id_, score in BUILT.items():
        found = np.mean(np.array(signs(score, 0.2, 200)[id_]) == 1)
        print(f"{id_}: detected in {found:.1%} of 200 batteries")
    for lapse in (0, 0.2, 0.6):
        found = signs(rate, lapse, 1000)
        for id_ in ("pending-as-miss", "in-flight"):
            print(f"{id_}, lapses {lapse}: flagged in {np.mean(np.abs(found[id_])):.1%} of 1,000")
