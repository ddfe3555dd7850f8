"""Made-up files of many tests, and scripted guessers of their rates."""

import io
import json
import random
import re

import numpy as np

from bandit_core.worlds.log_files.log_setup import setup_from_log
from tests.loopback import Say


def made_up_tests(count, arms=(2, 6), spread=0.3, readers=4_000, seed=0):
    """Rows of test, headline, impressions, clicks, and the true rate, which no file holds."""
    chance, rows = np.random.default_rng(seed), []
    for test in range(count):
        usual = chance.uniform(0.01, 0.04)
        for _ in range(chance.integers(arms[0], arms[1] + 1)):
            rate, shown = usual * chance.lognormal(0, spread), readers + int(chance.integers(500))
            words = "".join(chance.choice(list("abcdefghij  "), 40))
            rows.append((f"t{test}", f"Story {words}.", shown, chance.binomial(shown, rate), rate))
    return rows


def file_text(rows):
    lines = (",".join(map(str, row[:4])) for row in rows)
    return "\n".join(["test_id,headline,impressions,clicks", *lines]) + "\n"


def archive_of(rows, **fields):
    return setup_from_log(io.BytesIO(file_text(rows).encode()), "tests.csv", fields)[0]


def guesser(rows, guess):
    """A script that answers `guess` of each listed headline's measured rate."""
    rates = {" ".join(row[1].split()): row[3] / row[2] for row in rows}

    def script(seen):
        listed = map(json.loads, re.findall(r'^\d+ \| (".*")$', seen.prompt, re.M))
        return Say(
            json.dumps(
                {"rates": [guess(rates[headline]) for headline in listed], "reason": "A hunch."}
            )
        )

    return script


def at_random(rate):
    return random.Random(rate).uniform(0.01, 0.03)
