import numpy as np
import pytest

from bandit_core.models.messages import Usage
from bandit_core.models.prices import cost_usd
from bandit_core.players import make_player
from bandit_core.prompts.judges import JUDGES
from bandit_core.worlds.catalogue import make_setup
from bandit_core.worlds.observation import Observation
from tests.playing import round_prompt


def test_version_1_of_the_message():
    counts = (np.array([row], dtype=float) for row in ([2, 0, 14], [1, 0, 9], [0, 0, 6]))
    seen = Observation(17, 200, *counts, last_choices=np.array([[2, 2, 2, 0, 2]]))
    assert round_prompt(seen) == (
        "Round 17 of 200 (184 left, counting this one).\n"
        "arm | pulls | reported | clicks | click rate | pending\n"
        "0 | 2 | 1 | 0 | 0.00 | 1\n"
        "1 | 0 | 0 | 0 | - | 0\n"
        "2 | 14 | 9 | 6 | 0.67 | 5\n"
        "Last five choices: 2, 2, 2, 0, 2"
    )


@pytest.mark.parametrize(
    ("text", "outcome"),
    [
        (' {"reason": "", "arm": 9}\n', "valid"),
        ('{"arm": 10, "reason": "x"}', "out_of_range"),
        ('{"arm": -1, "reason": "x"}', "out_of_range"),
        ('{"arm": "3", "reason": "x"}', "malformed"),
        ('{"arm": true, "reason": "x"}', "malformed"),
        ('{"arm": 3.0, "reason": "x"}', "malformed"),
        ('{"arm": 3}', "malformed"),
        ('{"arm": 3, "reason": "x", "more": 1}', "malformed"),
        ('```json\n{"arm": 3, "reason": "x"}\n```', "malformed"),
        ("", "malformed"),
    ],
)
def test_answers_are_judged_strictly(text, outcome):
    assert JUDGES[1](text, "finished", 10).outcome == outcome


def test_the_estimate_is_near_the_original_studys_bill():
    found = make_player("anthropic", "claude-haiku-4-5").estimate(make_setup({}))
    assert found.likely_usd == pytest.approx(0.109, rel=0.25)


def test_an_unknown_price_is_not_zero():
    usage = Usage(1000, 100)
    assert cost_usd(make_player("openai", "no-such-model"), usage) is None
    assert cost_usd(make_player("local", "m", "https://models.example/v1"), usage) is None
    assert cost_usd(make_player("local", "m", "http://localhost:1/v1"), usage) == 0


GOOD = '{"arm": 5, "reason": "best"}'
OTHER = '{"arm": 1, "reason": "hm"}'


@pytest.mark.parametrize(
    ("text", "arm"),
    [
        (f"<think>{OTHER}</think>{GOOD}", 5),
        (f"<THINKING>{OTHER}</THINKING>\n```json\n{GOOD}\n```", 5),
        (f"[THINK]{OTHER}[/THINK]{GOOD}", 5),
        (f"◁think▷{OTHER}◁/think▷{GOOD}", 5),
        (f"<|channel|>analysis<|message|>{OTHER}<|end|><|channel|>final<|message|>{GOOD}", 5),
        (f"{OTHER}</think>{GOOD}", 5),
        (f"<|channel>thought {OTHER}<channel|>{GOOD}", 5),
        (f"<|START_THINKING|>{OTHER}<|END_THINKING|>{GOOD}", 5),
        (f"analysis {OTHER}assistantfinal{GOOD}", 5),
        ("""{"arm": 5, "reason": "not {'arm': 3}"}""", 5),
        (f"<|channel>thought {GOOD}<channel|>", None),
        (f"{GOOD} No, wait: {{'arm': 3}}", None),
        (f"{GOOD}<think>{OTHER}", 5),
        (f"I choose {GOOD}, that is {GOOD}. {{so}}", 5),
        ('{"arm": 5, "reason": "a </think> and {\\"arm\\": 1}"}', 5),
        (f"<think>{GOOD}", None),
        (f"<think>{GOOD}</think>", None),
        (f"{OTHER} or {GOOD}", None),
        (f'{GOOD} or {{"arm": 1}}', None),
        ('{"arm": 1, "arm": 5, "reason": "both"}', None),
        ('{"arm": "5", "reason": "x"}', None),
        ("Arm 5.", None),
    ],
)
def test_the_latest_judge_reads_as_a_person_would(text, arm):
    assert JUDGES[2](text, "finished", 10).arm == arm


@pytest.mark.parametrize(
    "piece", ["{", '{"', '{"\\', '{"a":', "<think>", "</think>", '"arm": ', "{ "]
)
@pytest.mark.full_size
def test_a_reply_of_the_largest_size_is_read_whatever_it_repeats(piece):
    # A reader that takes quadratic time would not finish.
    assert JUDGES[2](piece * (2_000_000 // len(piece)), "finished", 10).outcome == "malformed"
