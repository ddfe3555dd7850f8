"""Which comparisons a study makes."""

import pytest

from bandit_core.analysis.verdicts.planned import pairings
from bandit_core.analysis.verdicts.rules import RULES
from bandit_core.bundle.verify import verify
from bandit_core.errors import InputError
from bandit_core.studies.plan import extended
from tests.bundles import exported
from tests.playing import plan_for, player_table, run_plan

pytestmark = pytest.mark.usefixtures("undrawn_charts")

TRAIN = {"world": "restless", "task": "train"}
TWO_SANDBOXES = [TRAIN | {"name": "with"}, TRAIN | {"name": "without", "sandbox": "none"}]


def plan_of(server, **fields):
    players = [player_table(server, model=name.lower(), name=name) for name in "AB"]
    return plan_for(server, players=players, **fields)


def compared(plan, rule=None):
    def name(side):
        design = plan.design
        if isinstance(side, str):
            return side
        return design.names[side[0]] + f" {design.setup_names[side[1]]}" * bool(side[1].tools)

    return [
        tuple(map(name, pairing)) for pairing in pairings(plan.design, RULES[rule or plan.rule])
    ]


def test_a_new_study_compares_only_groups_that_differ_in_one_thing(server):
    plan = plan_of(server, prompts=[{"name": "1"}, {"name": "2", "reason_first": True}])
    duels = [("A, 1", "A, 2"), ("A, 1", "B, 1"), ("A, 2", "B, 2"), ("B, 1", "B, 2")]
    assert compared(plan)[4:] == duels
    assert len(compared(plan, rule=3)) == 4 + 6
    plan = plan_of(server, setups=[*TWO_SANDBOXES, TRAIN | {"name": "blank", "no_notes": True}])
    own = [pair for pair in compared(plan) if pair[0][0] == pair[1][0] == "A"]
    assert own == [("A with", "A without"), ("A with", "A blank")]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["a", "B"], [("A with", "B with"), ("A without", "B without")]),
        (["A on with", "A on without"], [("A with", "A without")]),
        (["Greedy", "B on with"], [("B with", "greedy")]),
    ],
)
def test_a_plan_names_its_own_contrasts(server, names, expected):
    assert compared(plan_of(server, setups=TWO_SANDBOXES, contrasts=[names, names])) == expected


@pytest.mark.parametrize(
    "names", [["A", "C"], ["A"], ["A", "A"], ["ucb1", "greedy"], ["A", "linucb"]]
)
def test_a_contrast_that_cannot_be_made_is_refused(server, names):
    with pytest.raises(InputError, match=r"^contrasts: "):
        plan_of(server, contrasts=[names])


def test_named_contrasts_are_the_whole_family_and_naming_them_later_is_a_second_look(store, server):
    first = plan_of(server, analysis="paired")
    assert len(run_plan(store, first).result().family) == 3
    later = extended(first, {"contrasts": [["A", "greedy"]], "reuse": True})
    [only] = run_plan(store, later).result().family
    assert (only.name, only.holm_p, only.second_look) == ("A against Greedy", only.p_value, True)
    assert verify(exported(store)).runs == 10
